"""Completes a stack with the functions that the rest of its report names."""

from collections.abc import Mapping, Sequence

from triage.model import Frame
from triage.parse.reports import Draft
from triage.parse.roles import is_informative
from triage.parse.symbols import function_name
from triage.read.regex import regex

_SYMBOL = r"(?:\[<?\w{1,18}>?\] )?\.?([A-Za-z_][\w.]{0,511})\+ ?0x[0-9a-f/x]{1,21}(?: \[([\w-]{1,56})[] ])?"
_OVERRUN = rf"corrupted in: {_SYMBOL}"
_LOCKING = rf"(?:trying to (?:acquire|release) lock|\] takes:).{{1,200}}?at: {_SYMBOL}"
_LINK_REGISTER = rf"\b(?:LR is at|lr ?:|ra ?:|LR:?) (?:[0-9a-f]{{8,16}} )?{_SYMBOL}"
_NEAR_THE_TOP = 4


def frames_of(draft: Draft, groups: Sequence[Mapping[str, str]], flat: str, line: int) -> list[Frame]:
    """Returns the report's frames, top first. `groups` are its headlines' named groups."""
    stack = draft.main_stack()
    frames = list(stack.frames) if stack else []
    if draft.kind == "lockdep" and not (stack and stack.headed) and (locking := _find(_LOCKING, flat, line)):
        if "dependency chain" in flat:  # its stacks are earlier holders', except for the last: #0
            frames = list(draft.stacks[-1].frames) if draft.stacks and "-> #0" in flat else []
        return _with_top(frames, locking)
    if site := draft.site:
        if frames and frames[0].function == site.function and frames[0].reliable:
            site = site._replace(module=site.module or frames[0].module)
            del frames[0]
        frames.insert(0, site)
    if draft.kind != "backtrace" or site:
        frames = _with_link_register(frames, site, bool(stack), flat, line)
    if named := next((name for found in groups if (name := found.get("site") or found.get("site2"))), None):
        module = regex(r"\S* \[([\w-]{1,56})[] ]").match(flat.partition(f"{named}+")[2][:100])
        return _with_top(frames, Frame(function_name(named), module and module[1], True, line))
    overrun = _find(_OVERRUN, flat, line) if "corrupted in" in flat else None
    return _with_top(frames, overrun) if overrun else frames


def _find(pattern: str, flat: str, line: int) -> Frame | None:
    found = regex(pattern).search(flat)
    return Frame(function_name(found[1]), found[2], True, line) if found else None


def _with_top(frames: list[Frame], top: Frame) -> list[Frame]:
    """Prepends a function, unless the stack already starts there: it may be cut, or have stale frames."""
    counted = (frame.function for frame in frames if frame.reliable and not frame.at_entry)
    first = next((name for name in counted if name == top.function or is_informative(name)), None)
    return frames if first == top.function else [top, *frames]


def _with_link_register(
    frames: list[Frame], site: Frame | None, has_stack: bool, flat: str, line: int
) -> list[Frame]:
    """Adds the caller where there is no stack, or where a leaf such as memcpy() kept it in a register."""
    if has_stack and (not site or is_informative(site.function)):
        return frames
    caller = _find(_LINK_REGISTER, flat, line)
    if not caller or any(f.reliable and f.function == caller.function for f in frames[:_NEAR_THE_TOP]):
        return frames
    return [*frames[: bool(site)], caller, *frames[bool(site) :]]
