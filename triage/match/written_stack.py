"""Judges an incident's stack by the functions that a pattern lists."""

from kb.entry import Pattern
from triage.match.align import Alignment, align, bare
from triage.match.judged import KNOWN, LIKELY, RELATED, Judged
from triage.match.kinds import FAULTS
from triage.model import Evidence, Incident, Signature
from triage.parse.roles import distinctive, is_informative
from triage.parse.signature import LOCKUPS

_NEAR_THE_TOP = 6  # informative frames, for a condition
_MAX_FRAMES = 64
_FRAME_SCORE = 14  # in characters of template text, to rank patterns that all hold


def judge_stack(pattern: Pattern, is_bug: bool, incident: Incident, signature: Signature) -> Judged | None:
    if not pattern.stack:
        return Judged(KNOWN, 0, ())
    # An author may name a lock or an allocator, which signatures leave out.
    wanted = {bare(function) for function in pattern.stack}
    counted = [frame for frame in incident.frames[:_MAX_FRAMES] if frame.reliable or signature.guessed]
    ours = [
        frame.stable_name
        for frame in counted
        if frame.stable_name in signature.functions
        or (bare(frame.stable_name) in wanted and not is_informative(frame.stable_name))
    ]
    alignment = align(ours, pattern.stack)
    if not alignment.pairs:
        message_only = pattern.messages and not signature.functions
        return (
            Judged(RELATED, 0, (Evidence("the paste lacks the stack that would confirm it", None),))
            if message_only
            else None
        )
    level, against = _stack_level(alignment, is_bug, signature)
    shared, total = len(alignment.pairs), len(pattern.stack)
    if level == KNOWN and is_bug and total < 2 and not pattern.messages and not pattern.requires:
        level = LIKELY
    if level == RELATED and not (is_bug and _is_a_lead(alignment)):
        return None
    agreed = {ours for ours, _ in alignment.pairs}
    lines = tuple(frame.line for frame in counted if frame.stable_name in agreed)
    count = f"all {total}" if shared == total else f"{shared} of {total}"
    text = (
        f"{count} distinctive frames agree, in order"
        if total > 1
        else f"the stack runs through {pattern.stack[0]}"
    )
    return Judged(level, _FRAME_SCORE * shared, (Evidence(text, True, lines), *against), alignment.rows())


def _is_a_lead(alignment: Alignment) -> bool:
    top = alignment.gaps[0]
    shared = distinctive([ours for ours, _ in alignment.pairs])
    return len(shared) >= 3 or (bool(shared) and not top.theirs and len(distinctive(top.ours)) <= 1)


def _stack_level(alignment: Alignment, is_bug: bool, signature: Signature) -> tuple[int, list[Evidence]]:
    """Returns the level, which each difference between the stacks caps, and evidence naming them."""
    top, *middle, bottom = alignment.gaps
    shared = len(alignment.pairs)
    total = shared + sum(len(gap.theirs) for gap in alignment.gaps)
    enough = LIKELY if shared >= 3 or (shared >= 2 and 3 * shared >= 2 * total) else RELATED
    if signature.guessed:
        return (enough if shared < total else LIKELY), [
            Evidence("the stack has only unreliable frames", None)
        ]
    caps: list[tuple[int, str, bool | None]] = []

    above = list(top.ours) if signature.inferred_kind in FAULTS and is_bug else distinctive(top.ours)
    if above and (is_bug or top.theirs or len(top.ours) >= _NEAR_THE_TOP):
        caps.append((RELATED, f"the stack's top is {above[0]}, which this entry does not have", False))
    elif above and signature.inferred_kind in LOCKUPS:
        caps.append((LIKELY, f"the CPU is running in {above[0]}, deeper than this entry says", False))
    elif top.theirs:
        why = "is not in the stack, perhaps inlined" if signature.has_top else "would be in the part cut off"
        caps.append((enough, f"{top.theirs[0]} {why}", None))
    for gap in (*middle, bottom):
        others = distinctive(gap.ours)
        if distinctive(gap.theirs) and others:
            caps.append((RELATED, f"{others[0]} is where this entry has {distinctive(gap.theirs)[0]}", False))
        elif gap is not bottom and len(others) > 2 and is_bug:
            caps.append(
                (LIKELY if len(others) < 6 else RELATED, f"{len(others)} other functions lie between", False)
            )
    if bottom.theirs and not distinctive(bottom.ours):
        if signature.whole or bottom.ours:
            level = KNOWN if shared >= 3 and len(bottom.theirs) == 1 else LIKELY if shared >= 2 else RELATED
            caps.append((level, f"{bottom.theirs[0]} is not in the stack, perhaps inlined", None))
        else:
            caps.append((enough, f"the paste ends before {bottom.theirs[0]}", None))
    if 2 * shared <= total:
        caps.append((LIKELY if 2 * shared == total else enough, "", None))
    for ours, theirs in alignment.pairs:
        if bare(ours) != bare(theirs):
            caps.append((KNOWN if shared > 3 else LIKELY, f"{ours} is taken as {theirs}, renamed", None))
    level = min((cap for cap, _, _ in caps), default=KNOWN)
    return level, [Evidence(text, favours) for _, text, favours in caps if text]
