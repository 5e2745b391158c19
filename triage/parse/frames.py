"""Finds stack frames in every syntax, and skips mere mentions of a symbol."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from triage.model import Frame
from triage.parse.symbols import function_name
from triage.read.passages import Passage
from triage.read.regex import regex

_NAME = r"(?<![\w.$])([\w.$]{1,200}+)"
_MODULE = r"(?: ?\[([A-Za-z0-9_-]{1,56})(?: [0-9a-f]{8,40})?\])?"
_SOURCE = r"[\w./+-]{1,200}\.(?:[chS]|rs):(?:\d+(?::\d+)?|\?)"
_OFFSET = r"\+ ?0x[0-9a-f]{1,8}(?:/0x[0-9a-f]{1,8})?" + _MODULE
STACK_ENDS = ("ret_from", "entry_", "system_call")
_RUN = rf"(?: ?(?:\[<\w{{1,16}}>\] )?(?:\? )?(?!{'|'.join(STACK_ENDS)})[\w.$]{{0,511}}+{_OFFSET})*+"
_DECODED = _NAME + rf" \((?:{_SOURCE}|\?\?:\?)(?: (?:{_SOURCE}|\(discriminator \d+\))){{0,40}}\)"
_INLINED = _NAME + rf" {_SOURCE} \[inline\]"
_CRASH_STACK = r"\[ ?[0-9a-f]{4,16}\] (?:\[[0-9a-f]{8,16}\] )?"
# People trim the frame's number, or its address, but seldom both.
_CRASH = (
    rf"(?:#(\d{{1,3}}) )?{_CRASH_STACK}([\w.$]{{1,200}}+)"
    rf"(?: at [0-9a-f]{{4,16}}|(?(1)(?![+(])|(?!)))" + _MODULE
)
# Separate patterns, because `re` is fast only with a pattern that starts with a literal.
_CRASH_SIGNS = (r"\] [\w.$]{1,200}+ at [0-9a-f]{4}", r"#\d \[[0-9a-f]{8}", r"\[exception")
_CRASH_SITE = r"\[(?:exception (?:RIP|EIP)|PC|NIP +): ([\w.$]{1,200})\+\d+\]"
_UNRESOLVED = r"\[<[0-9a-f]{8,16}>\] (?:\? )?(?:0x[0-9a-f]{6,16}|(?=\[<))"

_ADDRESSES = r"(?:[ (]?(?:\[<?[0-9a-f(ptrval)_]{1,18}>?\]|[0-9a-f]{16}\b)){0,3}"
_SITE_LEAD = (
    r"(?:\b[RE]?IP ?:?(?: (?:00[16]0|e030):)?|\b(?:EIP|PC) is at|\b(?:e?pc) ?:|\bNIP:?|PSW ?:"
    r"|--- (?:interrupt|Exception): \w{1,4} at)"
)
_MENTION_LEAD = (
    r"(?:\b(?:at|in|is|by|to|for|from|LR|lr|ra|calling|initcall|caller|func|function|callback|handler|hint|"
    r"GPRS|created|ip|PSW|wchan)(?: ?:)?|[=,]|\bat \S+\.[chS]:\d+|\):)"
)
_MENTION_TAILS = ("()", ", CPU#", " returned", " @ ", " took ", ") [0x")  # the last is glibc's backtrace()
_LEAD_REACH = 72
_NAME_REACH = 520  # Rust's symbols have up to 511 characters
_SHORTEST_FRAME = 10  # characters
_RUN_CHECKED_EVERY = 1024  # symbols
_LONGEST_RUN = 64 << 10  # characters of frames with no other line between; the rest of the run is skipped

FRAME, SITE, FIRST = range(3)
_new = tuple.__new__  # a third of the time of calling a NamedTuple, in the parser's hottest loop


class Symbol(NamedTuple):
    start: int
    end: int
    role: int  # a plain FRAME, the SITE of a fault or interrupt, or the FIRST of a numbered stack
    frame: Frame
    certain: bool  # its own syntax shows that it is a frame


def find_symbols(passage: Passage) -> list[Symbol]:
    """Returns the passage's frames and fault sites in order of position."""
    flat = passage.flat
    symbols = _offset_symbols(passage) if "0x" in flat else []
    plain = len(symbols)
    if any(regex(sign).search(flat) for sign in _CRASH_SIGNS):
        symbols += _crash_symbols(passage)
    if regex(r"\.(?:[chS]|rs):[\d?:]+(?:\)| \(disc| \[inline)").search(flat):
        symbols += _decoded_symbols(passage)
    return sorted(symbols) if len(symbols) > plain else symbols


def count_unresolved(text: str) -> int:
    """Counts the frames that are bare addresses, as from a kernel without kallsyms."""
    return len(regex(_UNRESOLVED + r"|(?<!\S)0xffff[0-9a-f]{12}(?!\S)").findall(text))


def _offsets(flat: str) -> Iterator[re.Match[str]]:
    """Finds each `+0x10/0x80`, but not all through a run of frames that is deeper than any kernel's stack."""
    if len(flat) > _LONGEST_RUN and flat.count("+0x") * _SHORTEST_FRAME > len(flat):
        flat = flat[: _LONGEST_RUN // _SHORTEST_FRAME]
    position = 0
    while batch := list(islice(regex(_OFFSET).finditer(flat, position), _RUN_CHECKED_EVERY)):
        yield from batch
        position = batch[-1].end()
        run = regex(_RUN).match(flat, position) if len(batch) == _RUN_CHECKED_EVERY else None
        position = run.end() if run and run.end() - position > _LONGEST_RUN else position


def _offset_symbols(passage: Passage) -> list[Symbol]:
    flat, starts, numbers = passage.flat, passage.starts, passage.numbers
    symbols: list[Symbol] = []
    last_end, last_name = 0, ""
    for found in _offsets(flat):
        plus, end = found.span()
        before = flat[last_end if plus - last_end < _NAME_REACH else plus - _NAME_REACH : plus]
        last_end = end
        parsed = _read_symbol(before, found[0], flat[end : end + 14])
        if not parsed:
            continue
        back, role, name, module, reliable, at_entry, certain, callee, is_callee = parsed
        if is_callee and name == last_name:
            continue
        start = plus - back
        line = numbers[bisect_right(starts, start) - 1]
        if callee and callee != last_name:
            symbols.append(Symbol(start, start, FRAME, Frame(callee, None, True, line), True))
        last_name = name if role == FRAME else ""
        frame = _new(Frame, (name, module, reliable, line, False, at_entry))
        symbols.append(_new(Symbol, (start, end, role, frame, certain)))
    return symbols


class _ParsedSymbol(NamedTuple):
    back: int  # from the `+` to the start of the name
    role: int
    name: str
    module: str | None
    reliable: bool
    at_entry: bool
    certain: bool
    callee: str | None  # arm's `callee from caller`
    is_callee: bool  # old arm gives the callee an offset too


@lru_cache(maxsize=8192)  # in a storm, the same frames come again and again
def _read_symbol(before: str, offset: str, after: str) -> _ParsedSymbol | None:
    backwards = regex(r" ?([\w.$]{1,511})").match(before[::-1])
    name = function_name(backwards[1][::-1]) if backwards else ""
    if not backwards or not name or name[0].isdigit() or after.startswith(_MENTION_TAILS):
        return None
    lead = before[: -backwards.end()][-_LEAD_REACH:]
    role, reliable, certain, callee = _read_lead(lead)
    if role is None:
        return None
    if after.startswith(" (unreliable)") or (lead.endswith(">] ") and after.startswith(")")):
        reliable = False  # powerpc says so; s390 puts the frame in parentheses
    is_callee = after.startswith((") from", " from"))
    at_entry = offset.startswith("+0x0/") and role == FRAME and callee is None and not is_callee
    module = offset.partition("[")[2].rstrip("]").partition(" ")[0] or _old_module(lead)
    return _ParsedSymbol(backwards.end(), role, name, module, reliable, at_entry, certain, callee, is_callee)


def _read_lead(lead: str) -> tuple[int | None, bool, bool, str | None]:
    """Returns (role, reliable, certain, arm's callee) from the text before a symbol."""
    if lead == " ":
        return FRAME, True, False, None
    if lead.endswith((" ? ", "]? ")) or lead == "? ":
        return FRAME, False, True, None
    tail = regex(_ADDRESSES + r" ?\(?(?::[\w-]{1,40}:)?$").search(lead)
    words, addressed = (lead[: tail.start()], "[" in tail[0]) if tail else (lead, False)
    if words.endswith("from") and not words.endswith("called from"):
        callee = regex(r"([A-Za-z_][\w.]*)(?: \[[\w-]+\])?\)? from$").search(words)
        return FRAME, True, True, function_name(callee[1]) if callee else ""
    if regex(_SITE_LEAD + "$").search(words[-28:]):
        return SITE, True, True, None
    if regex(_MENTION_LEAD + "$").search(words) and not (words.endswith(",") and "[<0>]" in lead[-7:]):
        return None, False, False, None
    return FRAME, True, addressed, None


def _old_module(lead: str) -> str | None:
    """Returns the module from `:module:function`, which x86_64 printed before 2.6.27."""
    found = regex(r" :([\w-]{1,40}):$").search(lead) if lead.endswith(":") else None
    return found[1] if found else None


def _crash_symbols(passage: Passage) -> Iterator[Symbol]:
    for found in regex(_CRASH).finditer(passage.flat):
        frame = Frame(function_name(found[2]), found[3], True, passage.line(found.start()))
        yield Symbol(*found.span(), FIRST if found[1] == "0" else FRAME, frame, True)
    for found in regex(_CRASH_SITE).finditer(passage.flat):
        frame = Frame(function_name(found[1]), None, True, passage.line(found.start()))
        yield Symbol(*found.span(), SITE, frame, True)


def _decoded_symbols(passage: Passage) -> Iterator[Symbol]:
    """Yields decode_stacktrace.sh's `name (file:line) module` frames and symbolizers' `[inline]` frames."""
    flat = passage.flat
    for found in regex(f"{_DECODED}|{_INLINED}").finditer(flat):
        start, end = found.span()
        name, lead = function_name(found[1] or found[2]), flat[max(0, start - _LEAD_REACH) : start]
        role, reliable, _, _ = _read_lead(lead)
        if role is None or not name or name[0].isdigit():
            continue
        rest = passage.text[end : passage.line_end(end - 1, 60)]
        module = regex(r" \[?(\w{1,56})\]?").fullmatch(rest)
        frame = Frame(name, module[1] if module else None, reliable, passage.line(start))
        yield Symbol(start, end, role, frame, False)
