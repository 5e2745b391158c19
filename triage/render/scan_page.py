"""A scan as one HTML page, with no script and nothing to fetch. The markup is in `data/scan.html.jinja`."""

from collections import Counter
from math import log

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from triage.data import DATA
from triage.group.hosts import natural
from triage.read.clock import DAY
from triage.render.safe import printable
from triage.render.scan_text import harmless_text, headline, overview, plural, problem_rows
from triage.scan.result import BINS, Scan, ScanRow
from triage.scan.times import clock_text

_COLOURS = 8  # the problems on most hosts get one each; the rest are grey
_MOST_PROBLEM_LANES = 40
_MOST_HOST_LANES = 400
_Run = tuple[int, int, list[int]]  # the first bin, the number of bins, and the problems in them


def scan_page(scan: Scan) -> str:
    templates = Environment(
        loader=FileSystemLoader(DATA),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"clock": clock_text, "plural": plural}
    templates.globals |= {"BINS": BINS, "DAY": DAY, "MOST_HOST_LANES": _MOST_HOST_LANES}
    templates.globals |= {"log": log, "rows": _rows, "harmless_text": harmless_text}
    widest = sorted(range(len(scan.problems)), key=lambda n: -len(scan.problems[n].finding.hosts))
    lanes = {number: _counts(scan.problems[number]) for number in sorted(widest[:_MOST_PROBLEM_LANES])}
    silent = {host.host: host.last for host in scan.silent}
    start, end = scan.span or (0, 0)
    return templates.get_template("scan.html.jinja").render(
        scan=scan,
        headline=headline(scan),
        overview=list(overview(scan)),
        start=start,
        end=end,
        coloured=sorted(widest[:_COLOURS]),
        problem_lanes=lanes,
        most_incidents=max([2, *(count for lane in lanes.values() for count in lane.values())]),
        silent=silent,
        host_lanes=_host_lanes(scan, silent),
    )


def _counts(problem: ScanRow) -> Counter[int]:
    """Counts a problem's incidents in each bin of time."""
    counts: Counter[int] = Counter()
    for (_, at), count in problem.timeline.items():
        counts[at] += count
    return counts


def _host_lanes(scan: Scan, silent: dict[str, float]) -> list[tuple[str, list[_Run]]]:
    """Lists the silent hosts, then the others by their first incident."""
    lanes: dict[str, dict[int, list[int]]] = {host: {} for host in silent}
    for number, problem in enumerate(scan.problems):
        for host, at in problem.timeline:
            if host:
                lanes.setdefault(host, {}).setdefault(at, []).append(number)
    hosts = sorted(lanes, key=lambda host: (host not in silent, min(lanes[host], default=0), natural(host)))
    return [(host, _runs(lanes[host])) for host in hosts]


def _runs(bins: dict[int, list[int]]) -> list[_Run]:
    """Joins neighbouring bins that have the same problems, keeping three problems at most."""
    runs: list[_Run] = []
    for at, numbers in sorted(bins.items()):
        if runs and runs[-1][0] + runs[-1][1] == at and runs[-1][2] == numbers[:3]:
            runs[-1] = (runs[-1][0], runs[-1][1] + 1, numbers[:3])
        else:
            runs.append((at, 1, numbers[:3]))
    return runs


def _rows(problem: ScanRow) -> list[tuple[str, list[str]]]:
    rows = [(row.label, [row.text]) for row in problem_rows(problem)]
    if problem.is_sure:
        entry = problem.finding.matches[0].entry
        advice = (("Entry", entry.id), ("Cause", entry.cause), ("Now", entry.workaround), ("Fix", entry.fix))
        rows += [(label, [text]) for label, text in advice if text]
    return rows
