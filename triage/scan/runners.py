"""Runs scan jobs in this process, on this machine's cores, or on a Dask cluster."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

from kb.errors import TriageError
from triage.scan.work import Job, Outcome, Setup, run_elsewhere

CONNECT_SECONDS = 10
WORKER_SECONDS = 120  # how long a cluster may have no worker at all
_QUEUED = 3  # jobs for each worker; more would only let results pile up


class Runner(NamedTuple):
    workers: int
    run: Callable[[Setup, Sequence[Job]], Iterator[Outcome]]  # each job's outcome once, in any order
    local: bool = True


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _run_bounded(
    jobs: Sequence[Job], limit: int, submit: Callable[[Job], Any], finished: Callable[[set[Any]], set[Any]]
) -> Iterator[Outcome]:
    waiting = iter(jobs)
    running: set[Any] = set()
    while running := running | set(map(submit, islice(waiting, limit - len(running)))):
        for future in finished(running):
            running.remove(future)
            yield future.result()


def _end_with_parent() -> None:
    """Makes a worker exit quietly on Ctrl-C, and when its parent is killed instead of waiting for ever."""
    from multiprocessing import parent_process

    def wait() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=wait, daemon=True).start()


def on_cores(workers: int) -> Runner:
    def run(setup: Setup, jobs: Sequence[Job]) -> Iterator[Outcome]:
        import multiprocessing
        from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, ProcessPoolExecutor, wait

        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        pool = ProcessPoolExecutor(min(workers, len(jobs)), context, _end_with_parent)
        try:
            yield from _run_bounded(
                jobs,
                _QUEUED * workers,
                lambda job: pool.submit(run_elsewhere, setup, job),
                lambda running: wait(running, return_when=FIRST_COMPLETED).done,
            )
        except BrokenExecutor as error:
            raise TriageError("a worker process was killed, perhaps for memory; try fewer --jobs") from error
        finally:
            pool.shutdown(cancel_futures=True)

    return Runner(workers, run)


@contextmanager
def on_cluster(address: str) -> Iterator[Runner]:
    """Yields a runner on a Dask cluster. Dask reruns a lost worker's jobs, which is safe: they only read."""
    import distributed

    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise TriageError(f"cannot reach a Dask scheduler at {address}: {error}") from error

    def threads() -> int:
        deadline = time.monotonic() + WORKER_SECONDS
        while not (count := sum(client.nthreads().values())):
            if time.monotonic() > deadline:
                raise TriageError(f"the Dask cluster at {address} has had no workers for {WORKER_SECONDS} s")
            time.sleep(0.2)
        return int(count)

    def finished(running: set[Any]) -> set[Any]:
        while True:
            try:
                with client.as_current():
                    return set(dask.wait(running, timeout=5, return_when="FIRST_COMPLETED").done)
            except TimeoutError:
                threads()

    def run(setup: Setup, jobs: Sequence[Job]) -> Iterator[Outcome]:
        def submit(job: Job) -> Any:
            return client.submit(run_elsewhere, setup, job, pure=False)

        try:
            yield from _run_bounded(jobs, _QUEUED * threads(), submit, finished)
        except TriageError:
            raise
        except Exception as error:  # whatever a remote machine raised, such as a missing module
            raise TriageError(f"the Dask cluster failed: {type(error).__name__}: {error}") from error

    with client:
        yield Runner(threads(), run, local=False)
