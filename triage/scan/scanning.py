"""The whole path of a scan."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from kb.base import KnowledgeBase
from kb.errors import TriageError
from triage.analysis import make_parser, nothing_read
from triage.group.events import Example
from triage.group.grouping import Grouping
from triage.group.store import ALWAYS, EventStore, printable_name
from triage.read.clock import DERIVED
from triage.read.files import Unread
from triage.read.folders import find_files
from triage.scan.hosts import find_skews, quiet_hosts, silent_hosts
from triage.scan.plan import Task, make_tasks
from triage.scan.result import Scan
from triage.scan.runners import Runner
from triage.scan.summary import Summary, named_hosts
from triage.scan.times import Bound, clock_text
from triage.scan.work import Job, Outcome, Setup, run_job

EXACT_BYTES = 16 << 20  # up to this much input, every line's stamp is read at once
SHARED_BYTES = 64 << 10  # less than this is not worth starting processes for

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
    with EventStore(one_case=False) as store:
        return _Scanner(store, base, runner, progress, set(), {}).scan(request)


class _Scanner(NamedTuple):
    store: EventStore
    base: KnowledgeBase
    runner: Runner
    progress: Progress | None
    unread: set[Unread]
    sampled: dict[int, set[Task]]  # by log: the tasks that did not read every stamp

    def scan(self, request: Request) -> Scan:
        store = self.store
        sources, missing = find_files(request.paths)
        self.unread.update(missing)
        size = sum(source.size for source in sources)
        tasks = make_tasks(sources, self.runner.workers)
        self._read([Job(task, size <= EXACT_BYTES or task[0].source.piped) for task in tasks])
        unread = tuple(item._replace(file=printable_name(item.file)) for item in sorted(self.unread))
        if not store.logs:
            raise nothing_read(unread)
        store.settle()
        window = self._window(request)
        self._check_silence(window[1])
        grouping = Grouping(store, self.base, request.have, window)
        summary = Summary(store, grouping, window)
        skews = find_skews(store, summary.onsets())
        problems, harmless = summary.problems(skews)
        return Scan(
            problems=problems,
            harmless=harmless,
            blamed=summary.blamed(),
            silent=silent_hosts(store, window, summary.crashes, skews),
            skews=skews,
            hosts=named_hosts(
                node for (node,) in store.query("SELECT host FROM stamps UNION SELECT host FROM events")
            ),
            logs=len(store.logs),
            size=size,
            copies=grouping.copies,
            span=summary.span,
            zone=store.zone,
            unread=unread,
            warnings=(*self._warnings(window), *grouping.timeline.warnings),
            corpus_date=self.base.corpus_date,
            recognised=store.recognised,
        )

    def _read(self, jobs: Sequence[Job]) -> None:
        done, total = 0, sum(part.size for job in jobs for part in job.task)
        for outcome in self._outcomes(jobs, total):
            self._add(outcome)
            done += sum(part.size for part in outcome.job.task)
            if self.progress:
                self.progress(done, total)

    def _add(self, outcome: Outcome) -> None:
        self.unread.update(outcome.unread)
        self.store.facts.update(outcome.facts)
        self.store.hand_picked &= outcome.hand_picked
        self.store.recognised |= outcome.recognised
        examples, numbers = self.store.examples, {}
        for key, theirs in outcome.examples.numbers.items():
            example = outcome.examples.items[theirs]
            if (number := examples.number(key, example)) is not None:  # jobs end in any order
                examples.items[number] = min(examples.items[number], example, key=_position)
                numbers[theirs] = number
        for read in outcome.reads:
            rows = read.rows()
            events = [event._replace(example=numbers.get(event.example)) for event in rows.events]
            log = self.store.add_rows(rows._replace(events=events), *read[:4])
            if not read.exact:
                self.sampled.setdefault(log, set()).add(outcome.job.task)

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
        store = self.store
        if not self.sampled or not (quiet := quiet_hosts(store, until)):
            return
        sql = "SELECT log FROM stamps GROUP BY log HAVING min(host) != max(host) AND max(wall) >= ?"
        logs = store.query(sql, min(host.last for host, _ in quiet))
        if tasks := {task for (log,) in logs for task in self.sampled.get(log, ())}:
            self._read([Job(task, exact=True, parse=False) for task in tasks])
            store.settle()

    def _window(self, request: Request) -> tuple[float, float]:
        if not request.since and not request.until:
            return ALWAYS
        latest, zone = self._times()[1] or 1e9, self.store.zone
        since = request.since.resolve(latest, zone, upper=False) if request.since else ALWAYS[0]
        until = request.until.resolve(latest, zone, upper=True) if request.until else ALWAYS[1]
        if since > until:
            raise TriageError(f"--since ({clock_text(since)}) is later than --until ({clock_text(until)})")
        return since, until

    def _times(self) -> tuple[float | None, float | None]:
        sql = "SELECT min(wall), max(wall) FROM (SELECT wall FROM stamps UNION ALL SELECT wall FROM events)"
        [(first, last)] = self.store.query(sql)
        return first, last

    def _warnings(self, window: tuple[float, float]) -> Iterator[str]:
        yield from self.store.warnings()
        if self.store.query("SELECT 1 FROM events WHERE style = ? LIMIT 1", DERIVED).fetchall():
            yield "some times come from `dmesg -T`, which can be minutes off"
        if window == ALWAYS:
            return
        [(untimed,)] = self.store.query("SELECT count(*) FROM events WHERE wall IS NULL")
        if untimed:
            yield f"incidents with no wall-clock time ({untimed}) are kept despite --since and --until"
        first, last = self._times()
        if first is not None and last is not None and (last < window[0] or first > window[1]):
            yield f"the logs run from {clock_text(first)} to {clock_text(last)}, outside the times asked for"


def _position(example: Example) -> tuple[str, int, int]:
    return example.log, example.offset, example.incident.line
