"""The whole path of a scan."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from kb.base import KnowledgeBase
from kb.errors import TriageError
from triage.analysis import make_parser
from triage.errors import InputError
from triage.group.repeats import MOST_GROUPS
from triage.scan.copies import drop_copies
from triage.scan.fallout import causes_first
from triage.scan.hosts import find_skews, quiet_hosts, silent_hosts
from triage.scan.ledger import Ledger, printable_name
from triage.scan.plan import find_sources, make_tasks
from triage.scan.result import Scan
from triage.scan.runners import Runner
from triage.scan.summary import Summary, named_hosts
from triage.scan.times import Bound, clock_text
from triage.scan.work import Job, Outcome, Setup, run_job

EXACT_BYTES = 16 << 20  # up to this much input, every line's stamp is read at once
SHARED_BYTES = 64 << 10  # less than this is not worth starting processes for
_ALWAYS = (-1e18, 1e18)

Progress = Callable[[int, int], None]  # bytes done, and in all


class Request(NamedTuple):
    paths: Sequence[Path]
    since: Bound | None = None
    until: Bound | None = None
    have: Mapping[str, str] = {}


def scan_logs(
    request: Request, base: KnowledgeBase, runner: Runner, progress: Progress | None = None
) -> Scan:
    """Raises `InputError` if nothing could be read."""
    ledger = Ledger()
    with closing(ledger.db):
        try:
            return _Scanner(ledger, base, runner, progress).scan(request)
        except sqlite3.OperationalError as error:
            raise TriageError(
                f"cannot write a temporary file ({error}); set TMPDIR to a place with room"
            ) from error


class _Scanner(NamedTuple):
    ledger: Ledger
    base: KnowledgeBase
    runner: Runner
    progress: Progress | None

    def scan(self, request: Request) -> Scan:
        ledger = self.ledger
        sources, missing = find_sources(request.paths)
        ledger.unread.update(missing)
        size = sum(source.size for source in sources)
        tasks = make_tasks(sources, self.runner.workers)
        self._read([Job(task, size <= EXACT_BYTES or task[0].source.piped) for task in tasks])
        unread = tuple(item._replace(file=printable_name(item.file)) for item in sorted(ledger.unread))
        if not ledger.logs:
            reasons = [
                f"{item.file}: {item.reason}" for item in sorted(unread, key=lambda item: not item.damaged)
            ]
            more = f" (and {len(reasons) - 1} more)" if len(reasons) > 1 else ""
            raise InputError(
                f"no log could be read: {reasons[0]}{more}" if reasons else "found no logs to read"
            )
        ledger.settle()
        window = self._window(request)
        self._check_silence(window[1])
        copies = drop_copies(ledger)
        summary = Summary(ledger, self.base, request.have, window)
        skews = find_skews(ledger, summary.onsets())
        problems = causes_first(summary.problems(skews))
        return Scan(
            problems=tuple(problem for problem in problems if not problem.finding.is_harmless),
            harmless=tuple(problem for problem in problems if problem.finding.is_harmless),
            blamed=summary.blamed(),
            silent=silent_hosts(ledger, window, summary.crashes, skews),
            skews=skews,
            hosts=named_hosts(
                node for (node,) in ledger.query("SELECT node FROM stamps UNION SELECT node FROM events")
            ),
            logs=len(ledger.logs),
            size=size,
            copies=copies,
            span=summary.span,
            zone=ledger.zone,
            unread=unread,
            warnings=tuple(self._warnings(window)),
            corpus_date=self.base.corpus_date,
        )

    def _read(self, jobs: Sequence[Job]) -> None:
        done, total = 0, sum(part.size for job in jobs for part in job.task)
        for outcome in self._outcomes(jobs, total):
            self.ledger.add(outcome)
            done += sum(part.size for part in outcome.job.task)
            if self.progress:
                self.progress(done, total)

    def _outcomes(self, jobs: Sequence[Job], size: int) -> Iterator[Outcome]:
        alone = self.runner.local and (self.runner.workers == 1 or len(jobs) == 1 or size < SHARED_BYTES)
        if self.progress:
            self.progress(0, size)
        parser = make_parser(self.base)
        yield from (run_job(parser, job) for job in jobs if alone or job.task[0].source.piped)
        if not alone and (shared := [job for job in jobs if not job.task[0].source.piped]):
            yield from self.runner.run(Setup.of(self.base), shared)

    def _check_silence(self, until: float) -> None:
        """A sample may have missed a host's last lines, so shared logs that could hold them are reread."""
        ledger = self.ledger
        if not any(log.sampled for log in ledger.logs) or not (quiet := quiet_hosts(ledger, until)):
            return
        sql = "SELECT log FROM stamps GROUP BY log HAVING min(node) != max(node) AND max(wall) >= ?"
        logs = ledger.query(sql, min(host.last for host, _ in quiet))
        if tasks := {task for (log,) in logs for task in ledger.logs[log].sampled}:
            self._read([Job(task, exact=True, parse=False) for task in tasks])
            ledger.settle()

    def _window(self, request: Request) -> tuple[float, float]:
        if not request.since and not request.until:
            return _ALWAYS
        latest, zone = self._times()[1] or 1e9, self.ledger.zone
        since = request.since.resolve(latest, zone, upper=False) if request.since else _ALWAYS[0]
        until = request.until.resolve(latest, zone, upper=True) if request.until else _ALWAYS[1]
        if since > until:
            raise TriageError(f"--since ({clock_text(since)}) is later than --until ({clock_text(until)})")
        return since, until

    def _times(self) -> tuple[float | None, float | None]:
        sql = "SELECT min(wall), max(wall) FROM (SELECT wall FROM stamps UNION ALL SELECT wall FROM events)"
        [(first, last)] = self.ledger.query(sql)
        return first, last

    def _warnings(self, window: tuple[float, float]) -> Iterator[str]:
        if dropped := self.ledger.dropped:
            yield f"{dropped} incidents are left out: only {MOST_GROUPS} distinct ones are kept"
        if self.ledger.uses_dmesg_times():
            yield "some times come from `dmesg -T`, which can be minutes off"
        if window == _ALWAYS:
            return
        [(untimed,)] = self.ledger.query("SELECT count(*) FROM events WHERE wall IS NULL")
        if untimed:
            yield f"incidents with no wall-clock time ({untimed}) are kept despite --since and --until"
        first, last = self._times()
        if first is not None and last is not None and (last < window[0] or first > window[1]):
            yield f"the logs run from {clock_text(first)} to {clock_text(last)}, outside the times asked for"
