"""Live sources of log text. Each yields b"" while idle, so that its reader can run timeouts."""

import io
import os
import select
import subprocess
import time
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import IO

from triage.errors import InputError
from triage.read.source import is_plain_text

POLL_SECONDS = 0.2
BREAK = b"\n"  # between two files, in case the first ends inside a line
_READ_BYTES = 256 << 10
_TAIL_BYTES = 64

Feed = Generator[bytes, None, None]


def check_text(head: bytes) -> None:
    if not is_plain_text(head):
        raise InputError("compressed and UTF-16 logs cannot be followed; `triage scan` reads them")


def follow_stream(stream: IO[bytes]) -> Feed:
    """Yields a stream's data as it arrives, until it ends."""
    try:
        descriptor = stream.fileno()
    except io.UnsupportedOperation:
        yield from iter(lambda: stream.read(_READ_BYTES), b"")
        return
    while True:
        if not select.select([descriptor], [], [], POLL_SECONDS)[0]:
            yield b""
        elif data := os.read(descriptor, _READ_BYTES):
            yield data
        else:
            return


def follow_command(command: Sequence[str]) -> Feed:
    """Yields a command's output. Its errors, such as a lack of permission, go straight to stderr."""
    try:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    except OSError as error:
        raise InputError(f"cannot run {command[0]}: {error.strerror}") from error
    with process:
        assert process.stdout
        try:
            yield from follow_stream(process.stdout)
            if process.wait() > 0:
                raise InputError(f"`{' '.join(command)}` ended with status {process.returncode}")
        finally:
            process.terminate()


class _OpenLog:
    def __init__(self, path: Path, at_end: bool) -> None:
        self.file = path.open("rb", buffering=0)
        try:
            check_text(os.pread(self.file.fileno(), 16384, 0))
        except (InputError, OSError):
            self.file.close()
            raise
        self.status = os.fstat(self.file.fileno())
        self._offset = self.status.st_size if at_end else 0
        self._tail = self._before(self._offset)

    def _before(self, offset: int) -> bytes:
        return os.pread(self.file.fileno(), min(_TAIL_BYTES, offset), max(offset - _TAIL_BYTES, 0))

    def was_truncated(self) -> bool:
        """Detects truncation by content, as the file may have regrown past its old size, and rewinds."""
        if self._before(self._offset) == self._tail:
            return False
        self._offset, self._tail = 0, b""
        return True

    def read(self) -> bytes:
        data = os.pread(self.file.fileno(), _READ_BYTES, self._offset)
        self._offset += len(data)
        self._tail = (self._tail + data[-_TAIL_BYTES:])[-_TAIL_BYTES:]
        return data


def follow_file(path: Path, from_start: bool, notify: Callable[[str], None]) -> Feed:
    """Follows a file indefinitely, across rotation and truncation. A named pipe is read until it ends."""
    try:
        if not path.is_file():
            with path.open("rb") as stream:
                yield from follow_stream(stream)
            return
        log = _OpenLog(path, at_end=not from_start)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    notify(f"Watching {path}.")
    try:
        while True:
            if log.was_truncated():
                notify(f"{path} was truncated; reading it from its start.")
                yield BREAK
            if data := log.read():
                yield data
            elif successor := _successor(path, log):
                old, log = log, successor
                with old.file:
                    yield from iter(old.read, b"")
                notify(f"{path} was rotated; following the new file.")
                yield BREAK
            else:
                yield b""
                time.sleep(POLL_SECONDS)
    finally:
        log.file.close()


def _successor(path: Path, log: _OpenLog) -> _OpenLog | None:
    """Opens the new file after rotation, once it has data: until then, the logger writes to the old one."""
    try:
        status = path.stat()
        return _OpenLog(path, False) if status.st_size and not os.path.samestat(status, log.status) else None
    except FileNotFoundError:
        return None
