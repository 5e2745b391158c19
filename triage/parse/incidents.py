"""Turns a gathered report into an incident."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from triage.model import Frame, Incident
from triage.parse.facts import find_facts, release_of
from triage.parse.frames import count_unresolved, function_name
from triage.parse.messages import Matched, as_hit, overlaps
from triage.parse.names import find_names
from triage.parse.reports import Draft
from triage.parse.roles import is_informative, role_of
from triage.parse.spans import STACKLESS_REACH, Span, remark_spans, report_span, whole_lines
from triage.read.passages import GAP, Passage
from triage.read.regex import regex

_MAX_FRAMES = 256
_FEW_FRAMES = 2
_MAX_TEXT = 32_000


class Built(NamedTuple):
    incident: Incident
    span: Span
    own_lines: list[Span]  # the headlines and the message printed with them


def build_incident(passage: Passage, draft: Draft, matched: Sequence[Matched], limits: Span) -> Built | None:
    """Builds the incident, or returns None for a false match. `limits` are the adjacent reports' edges."""
    frames = _frames(draft)
    start, end = report_span(passage, draft, limits, bool(frames))
    flat = passage.flat[start:end]
    unresolved = 0 if len(frames) > _FEW_FRAMES else _unresolved(passage, draft, frames, end, limits[1])
    if not _is_report(draft, frames, unresolved):
        return None
    kind = "bug" if draft.kind == "unsure" else draft.kind
    if kind == "backtrace" and draft.panicked:  # the last screen of a crash: its headline has scrolled away
        kind = (
            "assertion"
            if any(frame.function in ("lbug_with_loc", "spl_panic") for frame in frames)
            else "oops"
        )
    groups = [found.match.groupdict() for found in draft.headlines]
    frames = _with_named_site(frames, groups, passage.line(draft.start))
    kernel = release_of(flat)
    facts = find_facts("oom" if _in_oom_killer(frames) else kind, groups, flat, kernel)
    if unresolved:
        facts["unresolved_frames"] = unresolved
    if draft.panicked:
        facts["panicked"] = True
    if kind == "oops" and regex(r"IP: (?:0010:)?(?:0x0\b|\(null\)|\[< ?\(null\))").search(flat):
        facts["null_call"] = True
    remark = remark_spans(passage, draft, kind, limits[0])
    own_lines = [whole_lines(passage, found.start, found.end) for found in draft.headlines] + remark
    inside = matched[bisect_left(matched, (start,)) : bisect_left(matched, (end,))]
    headline = passage.flat[slice(*own_lines[0])] if draft.headlines else ""
    printed = " ".join(passage.flat[slice(*span)] for span in remark)
    incident = Incident(
        kind=kind,
        headline=headline or printed or passage.flat[slice(*whole_lines(passage, draft.start, draft.start))],
        line=passage.line(draft.start),
        last_line=passage.line(max(end - 1, start)),
        text=passage.text[start : min(end, start + _MAX_TEXT)].partition(GAP)[0],
        stamp=passage.stamp(draft.start),
        kernel=kernel,
        frames=tuple(frames[:_MAX_FRAMES]),
        names=find_names(kind, groups, flat, facts),
        message=_panic_reason(passage, own_lines) or headline if kind == "panic" else printed,
        facts=facts,
        hits=tuple(as_hit(passage, found, overlaps(found, own_lines)) for found in inside),
    )
    return Built(incident, (start, end), own_lines)


def _panic_reason(passage: Passage, own_lines: Sequence[Span]) -> str:
    reasons = (passage.flat[start:end].partition("not syncing:")[2].strip() for start, end in own_lines)
    return next(filter(None, reasons), "")


def _frames(draft: Draft) -> list[Frame]:
    stack = draft.main_stack()
    frames = list(stack.frames) if stack else []
    if site := draft.site:
        if frames and frames[0].function == site.function and frames[0].reliable:
            site = site._replace(module=site.module or frames[0].module)
            del frames[0]
        frames.insert(0, site)
    return frames


def _in_oom_killer(frames: list[Frame]) -> bool:
    """Detects an OOM from the stack: a paste may lack the headline, and a panic may replace the kill."""
    return any(frame.function in ("oom_kill_process", "check_panic_on_oom") for frame in frames[:6])


def _with_named_site(frames: list[Frame], groups: Sequence[dict[str, str]], line: int) -> list[Frame]:
    """Prepends the function that a WARN's headline names, in case the stack is cut or has stale frames."""
    named = next((site for found in groups if (site := found.get("site") or found.get("site2"))), None)
    site = function_name(named or "")
    counted = (frame.function for frame in frames if frame.reliable)
    if not site or next((name for name in counted if name == site or is_informative(name)), None) == site:
        return frames
    return [Frame(site, None, True, line), *frames]


def _unresolved(passage: Passage, draft: Draft, frames: list[Frame], end: int, limit: int) -> int:
    headed = next((stack for stack in draft.stacks if stack.headed), None)
    if not headed:
        return 0
    return count_unresolved(passage.flat[headed.start : end if frames else min(limit, end + STACKLESS_REACH)])


def _is_report(draft: Draft, frames: list[Frame], unresolved: int) -> bool:
    if draft.kind == "backtrace" and draft.panicked:
        return True
    if draft.headlines and draft.kind != "unsure":  # but prose may speak of an ASSERTION(...)
        named = any(value for found in draft.headlines for value in found.match.groupdict().values())
        return draft.kind != "assertion" or named or bool(frames)
    stack = draft.main_stack()
    if not stack:
        return unresolved >= 2 or bool(draft.site and draft.task) or bool(draft.headlines and draft.task)
    if stack.headed or draft.task or draft.site:
        return True
    if stack.certain < 2 and len({frame.function for frame in frames}) < 3:
        return False
    known = any(role_of(frame.function) != "ordinary" or frame.module for frame in frames)
    return known or stack.certain >= 2 or stack.end - stack.start < 70 * len(frames)
