"""A scan as one HTML page, with no script and nothing to fetch."""

import html
from collections import Counter
from collections.abc import Iterator, Sequence
from math import log

from triage.data import DATA
from triage.render.safe import printable
from triage.render.scan_text import harmless_text, headline, overview, plural, problem_rows
from triage.scan.naming import natural
from triage.scan.result import BINS, Problem, Scan
from triage.scan.times import DAY, clock_text

_COLOURS = 8  # the problems on most hosts get one each; the rest are grey
_MOST_PROBLEM_LANES = 40
_MOST_HOST_LANES = 400
_MOST_TEXT = 6_000
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def _safe(text: str) -> str:
    return html.escape(printable(text))


def scan_page(scan: Scan) -> str:
    widest = sorted(range(len(scan.problems)), key=lambda n: -len(scan.problems[n].finding.hosts))
    colours = {number: f"c{rank}" for rank, number in enumerate(sorted(widest[:_COLOURS]))}
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>Kernel log scan</title><style>{(DATA / 'scan.css').read_text(encoding='utf-8')}</style>",
        f"<h1>{_safe(headline(scan))}</h1>",
        _facts([*overview(scan), ("Warning", list(scan.warnings))]),
    ]
    if scan.span:
        parts += _by_problem(scan, scan.span, sorted(widest[:_MOST_PROBLEM_LANES]), colours)
        parts += _by_host(scan, scan.span, colours)
    if scan.problems:
        parts.append("<h2>Problems, in order of onset</h2>")
        parts += (_problem(number, problem, colours) for number, problem in enumerate(scan.problems))
    if scan.harmless:
        parts.append(f"<h2>Harmless messages</h2><p>{_safe(harmless_text(scan))}</p>")
    if unread := [f"<li>{_safe(item.file)}: {_safe(item.reason)}" for item in scan.unread if item.damaged]:
        parts += ["<h2>Not read in full</h2><ul>", *unread, "</ul>"]
    return "\n".join([*parts, "</html>\n"])


def _facts(rows: Sequence[tuple[str, list[str]]]) -> str:
    items = (
        f"<dt>{label}</dt>" + "".join(f"<dd>{_safe(x)}</dd>" for x in lines) for label, lines in rows if lines
    )
    return f"<dl>{''.join(items)}</dl>"


def _axis(span: tuple[float, float]) -> str:
    start, end = span
    form = "%b %d %H:%M" if end - start > DAY / 2 else "%H:%M:%S"
    ticks = "".join(f"<span>{clock_text(start + (end - start) * step / 4, form)}</span>" for step in range(5))
    return f'<div class="lane axis"><span>{clock_text(start, "%Y-%m-%d")}</span><div>{ticks}</div></div>'


def _lane(label: str, cells: str) -> str:
    shape = f'viewBox="0 0 {BINS} 10" preserveAspectRatio="none"'
    return f'<div class="lane"><span>{label}</span><svg {shape}>{cells}</svg></div>'


def _cell(colour: str, x: float, width: float, top: float, height: float, tip: str) -> str:
    place = f'x="{x:g}" width="{width:g}" y="{top:.3g}" height="{height:.3g}"'
    return f'<rect class="{colour}" {place}><title>{_safe(tip)}</title></rect>'


def _bin_time(span: tuple[float, float], number: int) -> str:
    return clock_text(span[0] + (span[1] - span[0]) * number / BINS)


def _by_problem(
    scan: Scan, span: tuple[float, float], shown: list[int], colours: dict[int, str]
) -> Iterator[str]:
    yield "<h2>Timeline by problem</h2><p class=note>Taller is more incidents, on a log scale.</p>"
    yield _axis(span)
    counts: dict[int, Counter[int]] = {number: Counter() for number in shown}
    for number in shown:
        for (_, at), count in scan.problems[number].timeline.items():
            counts[number][at] += count
    most = max((count for same in counts.values() for count in same.values()), default=1)
    for number in shown:
        colour, cells = colours.get(number, "rest"), []
        for at, count in sorted(counts[number].items()):
            height = 4 + 6 * log(count) / log(max(most, 2))
            tip = f"{plural(count, 'incident')} from {_bin_time(span, at)}"
            cells.append(_cell(colour, at, 0.9, 10 - height, height, tip))
        title = _safe(scan.problems[number].title)
        label = f'<i class="{colour}"></i><a href="#p{number + 1}" title="{title}">{number + 1}. {title}</a>'
        yield _lane(label, "".join(cells))
    if len(scan.problems) > len(shown):
        yield f"<p class=note>The {len(shown)} problems on most hosts are drawn.</p>"


def _by_host(scan: Scan, span: tuple[float, float], colours: dict[int, str]) -> Iterator[str]:
    lanes: dict[str, dict[int, list[int]]] = {silent.host: {} for silent in scan.silent}
    for number, problem in enumerate(scan.problems):
        for host, at in problem.timeline:
            if host:
                lanes.setdefault(host, {}).setdefault(at, []).append(number)
    if not lanes:
        return
    silent = {host.host: host.last for host in scan.silent}
    hosts = sorted(lanes, key=lambda host: (host not in silent, min(lanes[host], default=0), natural(host)))
    yield "<h2>Timeline by host</h2><p class=note>Silent hosts, then the earliest. A line is silence.</p>"
    yield _axis(span) + '<div class="hosts">'
    for host in hosts[:_MOST_HOST_LANES]:
        cells = []
        if host in silent:
            start = min(max((silent[host] - span[0]) / (span[1] - span[0] or 1) * BINS, 0), BINS - 1)
            cells.append(
                _cell("quiet", start, BINS - start, 4, 2, f"silent since {clock_text(silent[host])}")
            )
        for at, width, numbers in _runs(lanes[host]):
            for place, number in enumerate(numbers):
                tip, height = f"{number + 1}. {scan.problems[number].title[:60]}", 10 / len(numbers)
                cells.append(_cell(colours.get(number, "rest"), at, width - 0.1, place * height, height, tip))
        yield _lane(_safe(host), "".join(cells))
    yield "</div>"
    if len(hosts) > _MOST_HOST_LANES:
        yield f"<p class=note>{plural(len(hosts) - _MOST_HOST_LANES, 'later host')} not drawn.</p>"


def _runs(bins: dict[int, list[int]]) -> list[tuple[int, int, list[int]]]:
    """Neighbouring bins with the same problems are drawn as one, and three problems at most."""
    runs: list[tuple[int, int, list[int]]] = []
    for at, numbers in sorted(bins.items()):
        if runs and runs[-1][0] + runs[-1][1] == at and runs[-1][2] == numbers[:3]:
            runs[-1] = (runs[-1][0], runs[-1][1] + 1, numbers[:3])
        else:
            runs.append((at, 1, numbers[:3]))
    return runs


def _problem(number: int, problem: Problem, colours: dict[int, str]) -> str:
    finding = problem.finding
    rows = [(row.label, [row.text]) for row in problem_rows(problem)]
    if problem.is_sure:
        entry = finding.matches[0].entry
        told = (("Entry", entry.id), ("Cause", entry.cause), ("Now", entry.workaround), ("Fix", entry.fix))
        rows += [(label, [text]) for label, text in told if text]
    place = _safe(f"{finding.incident.file}:{finding.incident.line}")
    return (
        f'<section id="p{number + 1}"><h3><i class="{colours.get(number, "rest")}"></i>{number + 1}.'
        f' <b class="{finding.verdict}">{finding.verdict}</b> {_safe(problem.title)}</h3>{_facts(rows)}'
        f"<details><summary>The log at {place}</summary>"
        f"<pre>{_safe(finding.incident.text[:_MOST_TEXT])}</pre></details></section>"
    )
