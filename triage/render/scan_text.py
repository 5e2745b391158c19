"""Renders a scan for the terminal. The HTML page uses the same wording."""

from collections.abc import Iterator

from triage.render.nodeset import node_set
from triage.render.rows import LINK, PROSE, Row, Section
from triage.render.text import sections_text
from triage.scan.result import Blamed, Scan, ScanRow, Silent, Skew
from triage.scan.times import clock_text, span_text, zone_text

MOST_PROBLEMS = 40
_MAX_LISTED = 8
_MAX_NODE_SET = 400  # characters


def scan_text(scan: Scan, colour: bool = False) -> str:
    sections = [Section("", headline(scan), list(_overview(scan)))]
    shown = set(map(id, sorted(scan.problems, key=_weight)[:MOST_PROBLEMS]))
    sections += [_section(problem) for problem in scan.problems if id(problem) in shown]
    rest = []
    if len(scan.problems) > len(shown):
        rest.append(
            Row("More", f"{len(scan.problems) - len(shown)} smaller problems; --json and --html list all")
        )
    if scan.harmless:
        rest.append(Row("Harmless", harmless_text(scan)))
    if not all(problem.is_sure for problem in scan.problems):
        rest.append(
            Row("Next", "--examples DIR saves a log of each problem, for `triage paste` or `triage add`")
        )
    return sections_text([*sections, Section("", "Also", rest)] if rest else sections, colour)


def _weight(problem: ScanRow) -> tuple[bool, int, int]:
    finding = problem.finding
    return finding.incident.kind == "message" and not problem.is_sure, -len(finding.hosts), -finding.count


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def headline(scan: Scan) -> str:
    read = plural(scan.logs, "log") + (f" of {plural(len(scan.hosts), 'host')}" if scan.hosts else "")
    if not scan.recognised:
        return f"No line in {read} looks like the kernel's. Give it syslog files, journals or dmesg's output."
    if not scan.problems:
        return f"Nothing to report in {read}."
    incidents = sum(problem.finding.count for problem in scan.problems)
    return f"{plural(len(scan.problems), 'problem')}, {plural(incidents, 'incident')}, in {read}."


def _overview(scan: Scan) -> Iterator[Row]:
    for label, lines in overview(scan):
        yield from (Row(label, line) for line in lines[:_MAX_LISTED])
        if len(lines) > _MAX_LISTED:
            yield Row(label, f"and {len(lines) - _MAX_LISTED} more; see --json or --html")


def overview(scan: Scan) -> list[tuple[str, list[str]]]:
    """Returns the summary lines by label. Clocks come first: they decide how far to trust the rest."""
    silent = {host.host for host in scan.silent}
    widespread = [blamed for blamed in scan.blamed if len(blamed.hosts) > 1] or scan.blamed[:3]
    damaged = sum(item.damaged for item in scan.unread)
    parts = [
        ("Clocks", [_skew(skew) for skew in scan.skews]),
        ("Began", [_began(scan.problems[0], scan)] if scan.problems and scan.span else []),
        ("Blamed", [_blamed(blamed, silent) for blamed in widespread]),
        ("Silent", [_silent(host) for host in scan.silent]),
        (
            "Copies",
            [f"{plural(scan.copies, 'incident')} also in another log, counted once"] * bool(scan.copies),
        ),
        ("Unread", [f"{plural(damaged, 'file')}, in whole or in part; counts may be low"] * bool(damaged)),
    ]
    return [(label, lines) for label, lines in parts if lines]


def _began(problem: ScanRow, scan: Scan) -> str:
    where = f" on {problem.first.host}" if problem.first.host else ""
    waited = (problem.first.time or 0) - (problem.onset or 0)
    late = f", reported {span_text(waited)} later" if waited >= 1 else ""
    doubt = problem.doubt or ("clocks disagree" if scan.skews else "")
    caveat = f" (in doubt: {doubt})" if doubt else " (if the hosts' clocks agree)" * (len(scan.hosts) > 1)
    return f"{clock_text(problem.onset or 0)}{zone_text(scan.zone)}{where}{late}{caveat}: {problem.title}"


def _skew(skew: Skew) -> str:
    way = "ahead" if skew.seconds > 0 else "behind"
    return f"{skew.host} seems {span_text(skew.seconds)} {way}: {skew.evidence}"


def _blamed(blamed: Blamed, silent: set[str]) -> str:
    notes = [blamed.owner] * bool(blamed.owner) + ["fell silent"] * bool({blamed.owner, blamed.name} & silent)
    who = f" by {plural(len(blamed.hosts), 'host')}" if len(blamed.hosts) > 1 else ""
    who = who or "".join(f" by {host}" for host in blamed.hosts)
    note = f" ({', '.join(notes)})" if notes else ""
    return f"{blamed.kind} {blamed.name}{note}{who}, {_times(blamed.complaints)}"


def _silent(silent: Silent) -> str:
    after = f", after {silent.after}" if silent.after else ""
    return f"{silent.host} since {clock_text(silent.last)}{after}, for {span_text(silent.quiet)}"


def harmless_text(scan: Scan) -> str:
    return ", ".join(f"{item.finding.matches[0].entry.id} ({item.finding.count:,})" for item in scan.harmless)


def problem_rows(problem: ScanRow) -> Iterator[Row]:
    finding, first = problem.finding, problem.first
    seen = _times(finding.count)
    if problem.is_sure and finding.incident.kind != "message":
        seen = f"{finding.title}, {seen}"
    if problem.skipped:
        seen += f", and {problem.skipped:,} more that the kernel skipped"
    if len(problem.variants) > 1 and not problem.is_sure:
        seen += f", in {len(problem.variants)} variants"
    yield Row("Seen", seen)
    if finding.hosts:
        yield Row("Hosts", node_set(finding.hosts) + f" ({len(finding.hosts):,})" * (len(finding.hosts) > 1))
    if first.time is not None:
        where = f" on {first.host}" if first.host else ""
        yield Row(
            "First", clock_text(first.time) + where + f" (in doubt: {problem.doubt})" * bool(problem.doubt)
        )
    if problem.last is not None and finding.count > 1:
        yield Row("Last", clock_text(problem.last))
    if finding.verdict == "related":
        yield Row("Lead", f"{finding.matches[0].entry.id}: {finding.matches[0].entry.title}")
    if problem.follows:
        yield Row("Follows", f"from {problem.follows}, which is known to cause it")
    elif finding.fallout_reason:
        yield Row("Follows", f"from a problem above: {finding.fallout_reason}")
    yield Row("Example", f"{first.file}:{first.line}", LINK if " " not in first.file else PROSE)


def _section(problem: ScanRow) -> Section:
    rows = [
        row._replace(text=row.text[:_MAX_NODE_SET] + "... (--json has all)")
        if row.label == "Hosts" and len(row.text) > _MAX_NODE_SET
        else row
        for row in problem_rows(problem)
    ]
    entry_id = problem.finding.matches[0].entry.id if problem.is_sure else ""
    return Section(problem.finding.verdict, problem.title, rows, entry_id)
