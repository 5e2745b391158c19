"""Plain rules over the evidence: the highest verdict that it can bear.

A unit of `agreed_before_fork` is one rare function, and of `names_agree` about one rare name.
"""

from triage.match.evidence import Features
from triage.match.judged import KNOWN, LIKELY, RELATED, UNKNOWN
from triage.model import Signature

_RARE = 0.7
_ASSERTION = 2.3  # an expression and its function, or names that say as much
_LONG_RUN = 4.5


def rule_level(found: Features, ours: Signature, theirs: Signature) -> int:
    signs = (
        found.agreed >= 1.5,
        found.same_culprit >= _RARE,
        found.names_agree >= 1.5,
        found.words_agree >= 0.6,
    )
    floor = RELATED if any(signs) else UNKNOWN
    if found.names_differ or found.other_kind:
        return floor
    if ours.inferred_kind == theirs.inferred_kind == "oom":
        return max(floor, _oom_level(found, ours, theirs))
    level = max(
        floor,
        _by_stack(found, ours.whole and theirs.whole),
        _by_names(found, ours, theirs),
        _by_words(found, ours, theirs),
    )
    return min(level, LIKELY) if found.soft_names_differ or found.words_differ else level


def _by_stack(found: Features, both_whole: bool) -> int:
    run, at_fault = found.agreed_before_fork, found.same_fault_site >= _RARE
    if found.other_culprit:  # a half means that one stack has a frame or two more on top
        return LIKELY if found.other_culprit < 1 and run >= 3.5 and not found.fork else UNKNOWN
    if found.fork or found.guessed:
        if run >= _LONG_RUN and found.same_culprit >= _RARE:
            return KNOWN
        needed = 1 if at_fault and found.same_kind else 1.9 if found.same_culprit >= _RARE else 3
        return LIKELY if run >= needed or (at_fault and not found.fork) else UNKNOWN
    # The same words from the same place say as much as a fault there.
    pinned = at_fault or (found.same_culprit >= _RARE and found.words_agree >= 0.75)
    needed = 3.5 if not pinned else 2 if both_whole else 2.3  # a cut stack may have parted further down
    enough = run >= 1 and run + found.names_agree + found.words_agree >= needed
    if enough and found.same_culprit and found.unshared < 1:
        return KNOWN
    generic_but_alike = found.same_culprit and found.same_task and found.words_agree
    return LIKELY if run >= 1.9 or at_fault or generic_but_alike else UNKNOWN


def _by_names(found: Features, ours: Signature, theirs: Signature) -> int:
    """One assertion can be reached by several bugs, so stacks that part at once leave it in doubt."""
    if found.names_agree < 1.4:
        return UNKNOWN
    parted_at_once = found.fork > 0.45 or found.other_culprit >= 1
    if found.names_agree >= _ASSERTION:
        return LIKELY if parted_at_once else KNOWN
    return LIKELY if not (ours.functions and theirs.functions and parted_at_once) else UNKNOWN


def _by_words(found: Features, ours: Signature, theirs: Signature) -> int:
    if "message" not in (ours.kind, theirs.kind):
        # Every crash can end in the same panic, so a panic's reason names no place.
        stackless = not (ours.functions and theirs.functions) and "panic" not in (ours.kind, theirs.kind)
        same_place = found.same_culprit >= _RARE or stackless
        return LIKELY if found.words_agree >= 0.9 and same_place else UNKNOWN
    if found.words_agree >= 0.96 and (ours.kind == theirs.kind or found.names_agree):
        return KNOWN
    return LIKELY if found.words_agree >= 0.7 else UNKNOWN


def _oom_level(found: Features, ours: Signature, theirs: Signature) -> int:
    """The stack of an OOM kill is a bystander's, unless the request was a large one."""
    if "scope=cgroup" in ours.names and "scope=cgroup" in theirs.names:
        return LIKELY
    large = "order=0" not in (*ours.names, *theirs.names)
    return LIKELY if found.same_task or (large and found.agreed_before_fork >= 2) else RELATED
