"""Runs `triage bot` as a user would, beside mock services on loopback."""

import asyncio
import itertools
import os
import re
import subprocess
import sys
import threading
import time
from pathlib import Path

_numbers = itertools.count(1)


def fresh(prefix):
    return f"{prefix}{next(_numbers):07d}"


def wait_for(condition, what, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result


def environment(folder, cache):
    names = r"(?i)SLACK_|MATRIX_|MATTERMOST_|TRIAGE_|.*_proxy$"
    kept = {name: value for name, value in os.environ.items() if not re.match(names, name)}
    return kept | {"TRIAGE_HISTORY": "", "XDG_DATA_HOME": str(folder), "XDG_CACHE_HOME": str(cache)}


class BotProcess:
    def __init__(self, arguments, env, ready):
        self.lines = []
        self.process = subprocess.Popen(
            [sys.executable, "-m", "triage", "bot", *map(str, arguments)],
            env=env,
            cwd=Path(__file__).parents[2],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        try:
            wait_for(lambda: ready in self.log or not self._reader.is_alive(), ready)
            assert ready in self.log, self.log
        except BaseException:
            self.process.kill()
            raise

    def _read(self):
        with self.process.stdout as output:
            for line in output:
                self.lines.append(line)

    @property
    def log(self):
        return "".join(self.lines)

    @property
    def url(self):
        return re.search(r"listening on (\S+)", self.log)[1]

    def wait(self):
        try:
            status = self.process.wait(20)
        finally:
            self.process.kill()
        self._reader.join()
        return status

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.terminate()
        self.wait()


class MockServer:
    """Gives every request to `handle`, on a thread of its own, and keeps a record of them."""

    def __init__(self):
        self.requests = []  # path and Authorization header
        self.port = 0
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self.up()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(20)

    def up(self):
        from aiohttp import web

        async def recorded(request):
            self.requests.append((request.path, request.headers.get("Authorization")))
            return await self.handle(request)

        async def start():
            self._runner = web.ServerRunner(web.Server(recorded), shutdown_timeout=0.05)
            await self._runner.setup()
            await web.TCPSite(self._runner, "127.0.0.1", self.port).start()
            self.port = self._runner.addresses[0][1]

        self.call(start())

    def down(self):
        self.call(self._runner.cleanup())

    async def handle(self, request):
        from aiohttp import web

        return web.Response(text="another server")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.down()
        self._loop.call_soon_threadsafe(self._loop.stop)
