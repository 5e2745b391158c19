"""Gathers markers and frames into reports: one for each event, however many headlines it prints."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from triage.model import Frame
from triage.parse import markers
from triage.parse.frames import FIRST, SITE, Symbol
from triage.parse.markers import Marker
from triage.parse.roles import is_informative, role_of
from triage.read.passages import Passage
from triage.read.regex import regex

# Distances are in characters, so that they hold when line breaks are lost.
_HEADLINE_TO_STACK = 12_000
_LOCKDEP_TO_STACK = 80_000
_TASK_TO_STACK = 5_000
_HEADLINE_TO_HEADLINE = 5_000
_STACK_TO_VICTIM = 1_000_000
_WITHIN_STACK = 1_600  # room for a dump of registers
_WITHIN_BARE_STACK = 260
_CUT_TO_HEADLINE = 600
_LONGEST_PAUSE = 300  # seconds of uptime; a slow console can stretch one report over minutes

_MAY_FOLLOW = {  # a second headline's kind, and the kinds of report that it can be part of
    "oops": ("oops", "bug", "assertion", "unsure"),
    "bug": ("bug", "assertion", "unsure"),
    "warning": ("assertion", "hard-lockup", "unsure"),
    "assertion": ("assertion",),
    "hard-lockup": ("warning", "hard-lockup"),
    "rcu-stall": ("rcu-stall",),
}
_ENDS_IN_PANIC = {  # the start of a panic's reason, and the kinds of report that it ends
    r"Fatal exception|Oops|BRK handler|Kernel Fault": ("oops", "bug", "assertion", "backtrace"),
    r"Attempted to kill|Aiee": ("oops", "bug", "assertion"),
    r"[Kk]ernel stack overflow|Corrupt kernel stack|\w{1,10} stack guard hit": ("oops",),
    r"bad mode|Unhandled exception|Machine halted|System Reset": ("oops",),
    r"Asynchronous SError": ("panic",),
    r"LBUG|VERIFY|ASSERT": ("assertion", "backtrace"),
    r"(?:\w+: )?panic_on_warn": ("warning", "bug"),
    r"softlockup": ("soft-lockup", "backtrace"),
    r"Hard LOCKUP": ("hard-lockup", "backtrace"),
    r"RCU Stall": ("rcu-stall",),
    r"Out of memory|System is deadlocked": ("oom",),
}
_TRAPS = ("oops", "bug", "warning")
_AT_ONCE = 0.1  # seconds
_SHOWS_OTHER_CPUS = ("rcu-stall", "soft-lockup", "hard-lockup", "hung-task", "panic")


class Found(NamedTuple):
    start: int
    end: int
    marker: Marker
    match: re.Match[str]


class Stack:
    def __init__(self, start: int, headed: bool, aside: bool = False) -> None:
        self.start = self.end = start
        self.headed = headed
        self.aside = aside
        self.frames: list[Frame] = []
        self.certain = 0
        self.finished = False


class Draft:
    """A report while it is being gathered."""

    def __init__(self, kind: str, start: int) -> None:
        self.kind = kind
        self.start = self.end = self.preamble = start
        self.headlines: list[Found] = []
        self.task: Found | None = None
        self.site: Frame | None = None
        self.stacks: list[Stack] = []
        self.panicked = False
        self.ended = False
        self.expects_stack = True
        self.repeats_site = False  # after its stack, as only a task that dies does
        self.group_kill = False
        self.owner: Found | None = None
        self.mixed = False  # another CPU's report was printed at the same time

    def has_stack(self) -> bool:
        """Returns whether the failing stack was seen. Lockdep and the slab debugger print others first."""
        needs_heading = self.kind == "lockdep"
        return any(s.frames and not s.aside and (s.headed or not needs_heading) for s in self.stacks)

    def main_stack(self) -> Stack | None:
        # A leak has no stack but the one that allocated it.
        leak = any("unreferenced object" in found.match[0] for found in self.headlines)
        stacks = [stack for stack in self.stacks if stack.frames and (leak or not stack.aside)]
        stacks = [stack for stack in stacks if stack.headed] or stacks
        if self.kind == "rcu-stall":  # the CPU that noticed may come first
            stacks = [s for s in stacks if any(is_informative(f.function) for f in s.frames)] or stacks
        return stacks[0] if stacks else None


def gather(passage: Passage, tokens: Iterable[Found | Symbol]) -> list[Draft]:
    gatherer = _Gatherer(passage)
    for token in tokens:
        if isinstance(token, Symbol):
            gatherer.add_symbol(token)
        else:
            gatherer.add_marker(token)
    return _with_late_headlines(passage, gatherer.drafts)


def _with_late_headlines(passage: Passage, drafts: list[Draft]) -> list[Draft]:
    """Gives a bare stack the headline that someone put below it, if no times say otherwise."""
    if len(drafts) < 2:
        return drafts
    *earlier, stack, last = drafts
    lone = last.kind in ("oops", "bug", "hard-lockup") and not (last.stacks or last.site or last.task)
    if (
        lone
        and stack.kind == "backtrace"
        and stack.has_stack()
        and last.start - stack.end <= _WITHIN_BARE_STACK
    ):
        stamp = passage.stamp(last.start)
        if stamp.uptime is None and not stamp.wall and not stack.ended:
            stack.kind, stack.headlines, stack.end = last.kind, last.headlines, last.end
            return [*earlier, stack]
    return drafts


def only_logs(draft: Draft) -> bool:
    """Returns whether the report is one of DRBD's assertions, after which the code carries on."""
    return bool(draft.headlines) and draft.headlines[0].marker.anchor in ("FAILED in", "ASSERT( ")


def _is_other_cpu(draft: Draft, task: Found) -> bool:
    """Returns whether a trap's report names a second CPU before it has printed its stack."""
    if draft.kind not in _TRAPS or not draft.task or draft.stacks or draft.task.marker is not task.marker:
        return False
    return task.match[0].startswith("CPU") and task.match[0].split()[1] != draft.task.match[0].split()[1]


class _Gatherer:
    def __init__(self, passage: Passage) -> None:
        self.passage = passage
        self.flat = passage.flat
        self.drafts: list[Draft] = []
        self.draft: Draft | None = None
        self.stack: Stack | None = None
        self.cut = -_CUT_TO_HEADLINE - 1
        self.in_helper = False

    def _open(self, kind: str, start: int) -> Draft:
        self.draft = draft = Draft(kind, start)
        if start - self.cut <= _CUT_TO_HEADLINE and (not self.drafts or self.cut >= self.drafts[-1].end):
            draft.preamble = self.cut
        self.drafts.append(draft)
        return draft

    def _awaiting_stack(self, position: int) -> Draft | None:
        """Returns the open report if a stack at this position would belong to it."""
        draft = self.draft
        if not draft or not draft.expects_stack:
            return None
        reach = _HEADLINE_TO_STACK if draft.headlines else _TASK_TO_STACK
        if draft.kind == "lockdep":
            reach = _LOCKDEP_TO_STACK
        return draft if position - draft.end <= reach and not self._paused(draft, position) else None

    def _paused(self, draft: Draft, position: int) -> bool:
        """Checks for a long gap in uptime. Wall time is not used: a logger may stamp lines hours late."""
        then, now = self.passage.uptime(draft.end - 1), self.passage.uptime(position)
        return then is not None and now is not None and abs(now - then) > _LONGEST_PAUSE

    def add_marker(self, found: Found) -> None:
        role, draft = found.marker.role, self.draft
        if (
            self.in_helper
            and self.stack
            and not self.stack.frames
            and role in (markers.HEADING, markers.TASK)
        ):
            self.stack.end = found.end
            return
        self.in_helper = role == markers.HELPER
        if role == markers.HEADING:
            if self.stack and self.stack.headed and not self.stack.frames and draft and not draft.ended:
                self.stack.end = draft.end = found.end  # `stack backtrace:` and then `Call Trace:`
            else:
                if (
                    draft
                    and draft.kind == "soft-lockup"
                    and not draft.ended
                    and found.start - draft.end < 400
                ):
                    draft.expects_stack = True  # RHEL 6 prints the trace again, after `Code:`
                self._start_stack(found.start, headed=True).end = found.end
            return
        if role == markers.TASK and self.stack and not self.stack.frames and draft and not draft.task:
            draft.task, draft.end = found, found.end
            return
        self.stack = None
        if found.marker.kind:
            self._add_headline(found)
        elif role == markers.TASK:
            draft = self._awaiting_stack(found.start)
            if not draft or self._names_another_task(draft, found):
                draft = self._open("backtrace", found.start)
            draft.mixed |= _is_other_cpu(draft, found)
            draft.task, draft.end = draft.task or found, found.end
        elif role == markers.OTHER_CPU and draft and (draft.kind in _SHOWS_OTHER_CPUS or draft.panicked):
            draft.expects_stack = found.start - draft.end <= _HEADLINE_TO_STACK
        elif role in (markers.ASIDE, markers.HELPER):
            self.stack = Stack(found.end, headed=False, aside=True)
            if draft and found.start - draft.end <= _TASK_TO_STACK and _takes_aside(draft, found):
                draft.stacks.append(self.stack)
        elif role == markers.OWNER and draft and found.start - draft.end <= _TASK_TO_STACK:
            draft.owner, draft.end, draft.expects_stack = found, found.end, False
        elif role == markers.GROUP_KILL and draft:
            draft.group_kill = True
        elif role == markers.CUT:
            self.cut = found.end
        elif role in (markers.BOOT, markers.REBOOT) or found.marker.anchor == "\f":
            self.draft = None
        elif role == markers.END and draft and not draft.ended and found.start - draft.end <= _TASK_TO_STACK:
            draft.end, draft.ended, draft.expects_stack = found.end, True, False

    def _names_another_task(self, draft: Draft, found: Found) -> bool:
        if draft.headlines:  # syslog often keeps a blocked task's headline and drops its stack
            last, name = draft.headlines[-1], self.flat[found.end + 1 : found.end + 4]
            blocked = last.marker.anchor.startswith("blocked") and not draft.has_stack()
            return blocked and found.match[0].endswith("Comm:") and name not in last.match[0]
        twice = draft.task and draft.task.marker is not found.marker and found.start - draft.end < 400
        return bool(draft.task) and not twice

    def _add_headline(self, found: Found) -> None:
        draft, kind = self.draft, found.marker.kind
        if not draft or not self._continues(draft, found):
            earlier, draft = draft, self._open(kind, found.start)
            if earlier and self._collide(earlier, draft):
                earlier.mixed = draft.mixed = True
            draft.expects_stack = found.marker.role != markers.VICTIM
        elif found.marker.role == markers.PANIC:
            draft.expects_stack = not found.match[0].startswith("end")
            draft.ended = False
        elif (
            kind in ("hard-lockup", "oom")
            or draft.kind == "unsure"
            or (draft.kind, kind) == ("panic", "assertion")
        ):
            draft.kind = kind
        draft.panicked |= "not syncing" in found.match[0]
        draft.headlines.append(found)
        draft.end = found.end

    def _collide(self, earlier: Draft, later: Draft) -> bool:
        """Returns whether a report begins while another CPU's is still being printed."""
        if not {earlier.kind, later.kind} <= {*_TRAPS, "soft-lockup"} or earlier.ended:
            return False
        then, now = self.passage.uptime(earlier.end - 1), self.passage.uptime(later.start)
        if then is None or now is None or abs(now - then) > _AT_ONCE:
            return False
        stack = earlier.main_stack()
        if stack and (stack.finished or any(is_informative(frame.function) for frame in stack.frames)):
            return False
        if not earlier.task:  # many BUG lines come with no stack at all
            return earlier.kind == later.kind != "bug"
        cpu = regex(r"CPU: \d+ ").search(self.flat, later.start, later.start + _TASK_TO_STACK)
        return not cpu or not earlier.task.match[0].startswith(cpu[0])

    def _continues(self, draft: Draft, found: Found) -> bool:
        role, distance = found.marker.role, found.start - draft.end
        repeated = any(earlier.marker is found.marker for earlier in draft.headlines)
        if self._paused(draft, found.start):
            return False
        if found.marker.kind == "assertion" and distance < 2 and draft.panicked:  # it is the panic's reason
            return True
        if found.marker.kind == "warning" and "slub.c" in found.match[0] and draft.kind == "bug":
            return not draft.has_stack() and distance <= _LOCKDEP_TO_STACK  # the slab debugger's own stack
        if role == markers.VICTIM:
            if draft.group_kill and distance <= _CUT_TO_HEADLINE:
                return True
            in_killer = any(f.function == "out_of_memory" for stack in draft.stacks for f in stack.frames)
            finished = any(earlier.marker.anchor == "Killed process" for earlier in draft.headlines)
            near = distance <= (_STACK_TO_VICTIM if draft.stacks or draft.task else _HEADLINE_TO_STACK)
            return (draft.kind == "oom" or in_killer) and near and not repeated and not finished
        if distance > _HEADLINE_TO_HEADLINE * (8 if draft.kind == "oom" or draft.panicked else 1):
            return False
        if role == markers.PANIC:
            if found.match[0].startswith("end") and draft.panicked:
                return True
            reason = self.flat[found.end : found.end + 60].lstrip()
            ends = (kinds for start, kinds in _ENDS_IN_PANIC.items() if regex(start).match(reason))
            is_tail = draft.kind != "backtrace" or draft.repeats_site
            is_tail = is_tail or (draft.has_stack() and distance <= _WITHIN_STACK)
            return not draft.panicked and is_tail and draft.kind in next(ends, ())
        if (
            role == markers.OPENS
            and found.marker.kind == draft.kind == "oops"
            and not (draft.site or draft.stacks)
        ):
            return all(earlier.marker.role == markers.SECOND for earlier in draft.headlines)  # out of order
        if role != markers.SECOND or draft.kind not in _MAY_FOLLOW[found.marker.kind]:
            return False
        if found.marker.kind == "rcu-stall":
            return not repeated
        if draft.kind == "assertion" != found.marker.kind and only_logs(draft):
            return False
        if draft.headlines and self.flat.startswith(" on other CPUs", draft.headlines[-1].end):
            return not draft.has_stack()  # powerpc: the stuck CPU answers the one that noticed
        if "LBUG" in found.match[0] and draft.headlines and distance > _CUT_TO_HEADLINE * 2:
            return False
        return not repeated and not draft.has_stack() and not draft.ended and not (draft.task and draft.site)

    def _start_stack(self, start: int, headed: bool) -> Stack:
        draft = self._awaiting_stack(start)
        if not draft or (headed and not draft.headlines and any(stack.headed for stack in draft.stacks)):
            draft = self._open("backtrace", start)
        self.stack = Stack(start, headed)
        draft.stacks.append(self.stack)
        draft.end = max(draft.end, start)
        return self.stack

    def add_symbol(self, symbol: Symbol) -> None:
        stack, frame = self.stack, symbol.frame
        if stack and not self._extends(stack, symbol):
            stack = self.stack = None
        if symbol.role == SITE:
            if not stack or not stack.frames or stack.aside:
                self._add_site(symbol)
                return
            frame = frame._replace(interrupted=True)
        stack = stack or self._start_stack(symbol.start, headed=symbol.role == FIRST)
        stack.end = symbol.end
        last = stack.frames[-1] if stack.frames else None
        if last and last.interrupted and last.function == frame.function:
            stack.frames[-1] = last._replace(module=last.module or frame.module)  # crash(8) names it twice
        else:
            stack.frames.append(frame)
        stack.certain += symbol.certain
        if stack.aside:
            if self.draft and stack in self.draft.stacks[-1:]:
                self.draft.end = symbol.end
            return
        if frame.reliable:
            stack.finished = frame.function.startswith(("ret_from_fork", "entry_SYSCALL", "system_call_fast"))
        if draft := self.draft:
            draft.end = symbol.end
            if draft.expects_stack and (stack.headed or draft.kind != "lockdep"):
                draft.expects_stack = not stack.headed and len(stack.frames) < 3

    def _extends(self, stack: Stack, symbol: Symbol) -> bool:
        gap = symbol.start - stack.end
        if symbol.role == FIRST:
            return not stack.frames and not stack.aside and gap <= _WITHIN_STACK
        if stack.finished and symbol.frame.reliable and role_of(symbol.frame.function) != "entry":
            return False
        if symbol.role == SITE:  # an oops repeats its site after `Code:`
            between = self.flat[stack.end : symbol.start]
            again = bool(stack.frames) and stack.frames[-1].interrupted  # powerpc, after its registers
            reach = _WITHIN_STACK if again or "--- interrupt: " in between[:40] else _WITHIN_BARE_STACK
            return gap <= reach and "Code:" not in between
        if stack.frames and "Exception stack" in self.flat[stack.end : stack.end + 40]:  # arm's registers
            return gap <= _WITHIN_STACK and role_of(stack.frames[-1].function) != "entry"
        long_gap_ok = (stack.headed or (stack.frames and stack.frames[-1].interrupted)) and not stack.aside
        return gap <= (_WITHIN_STACK if long_gap_ok else _WITHIN_BARE_STACK)

    def _add_site(self, symbol: Symbol) -> None:
        draft = self.draft
        if draft and not draft.expects_stack and symbol.start - draft.end <= _TASK_TO_STACK:
            closing = self.flat[draft.end : symbol.start]
            is_last_word = len(closing) < 24 if draft.ended else "Code:" in closing and len(closing) < 400
            if is_last_word and draft.has_stack() and draft.kind in ("backtrace", "oops", "bug"):
                draft.site, draft.repeats_site = draft.site or symbol.frame, True
                draft.end = symbol.end
            if draft.repeats_site or (draft.site and draft.site.function == symbol.frame.function):
                return
            draft = None
        draft = (draft and self._awaiting_stack(symbol.start)) or self._open("backtrace", symbol.start)
        if not draft.has_stack() and (not draft.site or draft.site.function == symbol.frame.function):
            draft.site = symbol.frame if symbol.frame.module or not draft.site else draft.site
        draft.end = symbol.end


def _takes_aside(draft: Draft, found: Found) -> bool:
    """A sanitizer prints where the object was allocated and freed after the failing stack."""
    history = found.marker.anchor in ("Allocated ", "Freed ") and draft.kind in ("bug", "backtrace")
    return not draft.has_stack() or (history and not draft.ended)
