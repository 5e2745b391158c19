"""Computes the evidence for and against two signatures being one bug, as features and as text."""

from collections.abc import Sequence
from typing import NamedTuple

from triage.match.align import Alignment, align, bare, rarity
from triage.match.kinds import DIFFERENT, FAULTS, SAME, compare_kinds
from triage.model import Evidence, Signature
from triage.parse.roles import ORDINARY, distinctive, role_of

_DECAY = 0.88  # weight kept at each step away from the culprit
_RENAMED = 0.6
_ONE_FRAME_LOST = 0.4  # a paste that starts at the culprit's caller
# The weight of an equal name. A different one always counts against.
_NAME_WEIGHTS = {
    "expr": 1.5,
    "function": 1.0,
    "driver": 1.5,
    "owner": 1.5,
    "cache": 0.8,
    "work": 1.0,
    "flushed": 1.0,
    "handler": 1.5,
    "array": 1.7,
    "lock": 1.0,
    "code": 1.0,
    "file": 0.4,
    "what": 0.3,
    "reason": 0.3,
    "result": 0.3,
}
_SOFT_NAMES = ("file", "result", "function", "address_class", "order")  # one bug can vary in these
_NAME_LABELS = {
    "expr": "assertion",
    "what": "complaint",
    "owner": "object's slab cache",
    "cache": "slab cache",
    "address_class": "kind of address",
    "result": "error code",
    "flushed": "flushed work item",
    "work": "work item",
}


class Features(NamedTuple):
    """The model's inputs. Each is 0 where there is no evidence either way."""

    agreed: float  # shared frames, by rarity and nearness to the culprit
    agreed_before_fork: float  # the same without decay, down to where the stacks diverge
    fork: float  # the stacks diverge; the nearer the culprit, the larger
    unshared: float  # frames that one side lacks where the other has the stack
    same_fault_site: float
    same_culprit: float
    other_culprit: float
    names_agree: float
    names_differ: float
    soft_names_differ: float
    words_agree: float
    words_differ: float
    same_kind: float
    other_kind: float
    same_task: float
    guessed: float


class Comparison(NamedTuple):
    features: Features
    alignment: Alignment
    evidence: tuple[Evidence, ...]


def compare_signatures(ours: Signature, theirs: Signature) -> Comparison:
    notes: list[Evidence] = []
    alignment = align(ours.functions, theirs.functions)
    kinds = compare_kinds(ours.inferred_kind, theirs.inferred_kind)
    stack = _compare_stacks(alignment, ours, theirs, notes)
    names = _compare_names(ours, theirs, notes)
    words = _compare_words(ours, theirs, notes)
    if kinds == DIFFERENT:
        notes.append(
            Evidence(f"this is a {ours.inferred_kind}, and that was a {theirs.inferred_kind}", False)
        )
    same_task = bool(ours.task) and ours.task == theirs.task and ours.task not in ("kworker", "swapper")
    if same_task:
        notes.append(Evidence(f"the task is {ours.task} in both"))
    guessed = ours.guessed or theirs.guessed
    if guessed:
        notes.append(Evidence("one stack has only unreliable frames", None))
    features = Features(*stack, *names, *words, kinds == SAME, kinds == DIFFERENT, same_task, guessed)
    return Comparison(features, alignment, tuple(notes))


def _compare_stacks(
    alignment: Alignment, ours: Signature, theirs: Signature, notes: list[Evidence]
) -> tuple[float, float, float, float, float, float, float]:
    if not ours.functions or not theirs.functions:
        if ours.functions or theirs.functions:
            notes.append(Evidence("only one of the two has a stack", None))
        return 0, 0, 0, 0, 0, 0, 0
    guessed = ours.guessed or theirs.guessed
    if guessed and not alignment.pairs:  # a few stale addresses are no evidence either way
        return 0, 0, 0, 0, 0, 0, 0
    agreed = before_fork = fork = unshared = 0.0
    for number, gap in enumerate(alignment.gaps):
        mine, other = distinctive(gap.ours), distinctive(gap.theirs)
        inner = 0 < number < len(alignment.pairs)
        if mine and other and not fork and not (guessed and inner):
            fork = 1 / (1 + before_fork)
            if number:
                notes.append(Evidence(f"the stacks part: {mine[0]} here, {other[0]} there", False))
        elif inner and not fork and not guessed:
            unshared += 0.25 * (len(mine) + len(other))
        if number < len(alignment.pairs):
            first, second = alignment.pairs[number]
            weight = rarity(first) * (1 if bare(first) == bare(second) else _RENAMED)
            agreed += weight * _DECAY**number
            # Generic layers are often five frames deep, and are no better evidence for that.
            before_fork += 0 if fork else weight if role_of(first) == ORDINARY else weight / 2
    same, other_culprit = _compare_culprits(alignment, ours, theirs, notes)
    if alignment.pairs:
        shorter = min(len(ours.functions), len(theirs.functions))
        notes.insert(0, Evidence(f"{len(alignment.pairs)} of {shorter} informative frames agree, in order"))
    at_fault = same * (ours.inferred_kind in FAULTS or theirs.inferred_kind in FAULTS)
    return min(agreed, 5), min(before_fork, 6), fork, min(unshared, 2), at_fault, same, other_culprit


def _compare_culprits(
    alignment: Alignment, ours: Signature, theirs: Signature, notes: list[Evidence]
) -> tuple[float, float]:
    top = alignment.gaps[0]
    exact = ours.inferred_kind in FAULTS or theirs.inferred_kind in FAULTS
    mine, other = (list(side) if exact else distinctive(side) for side in top)
    if ours.guessed != theirs.guessed:  # stale addresses on top hide no culprit
        mine, other = ([], other) if ours.guessed else (mine, [])
    if alignment.pairs and not mine and not other:
        return rarity(alignment.pairs[0][0]), 0
    # Frames above the shared ones prove nothing if they are guesses, or if the other paste lost its top.
    lost = len(mine) + len(other)
    mine = mine if theirs.has_top and not ours.guessed else []
    other = other if ours.has_top and not theirs.guessed else []
    if alignment.pairs and not mine and not other:
        return (_ONE_FRAME_LOST if lost == 1 else 0), 0
    notes.append(Evidence(f"the culprit is {ours.culprit} here, {theirs.culprit} there", False))
    inlined = alignment.pairs and not (mine and other) and len(mine + other) <= 2
    return 0, 0.5 if inlined else 1


def _compare_names(ours: Signature, theirs: Signature, notes: list[Evidence]) -> tuple[float, float, float]:
    mine, other = (dict(name.split("=", 1) for name in side.names) for side in (ours, theirs))
    agree = differ = soft = 0.0
    for role in sorted(mine.keys() & other.keys()):
        label = _NAME_LABELS.get(role, role)
        if mine[role] == other[role]:
            agree += _NAME_WEIGHTS.get(role, 0.2)
            notes.append(Evidence(f"the {label} is the same ({mine[role]})"))
            continue
        notes.append(Evidence(f"the {label} differs: {mine[role]} here, {other[role]} there", False))
        large_orders = role == "order" and min(int(mine[role]), int(other[role])) > 0
        moved = role == "function" and not (
            mine.get("expr") == other.get("expr") and len(mine.get("expr", "")) > 16
        )
        if role not in _SOFT_NAMES or moved or (role == "order" and not large_orders):
            differ = 1
        else:
            soft += 0.5
    return min(agree, 3), differ, soft


def word_similarity(ours: Sequence[str], theirs: Sequence[str]) -> float:
    """Returns 0 to 1, weighting shared words by length and tolerating added words or a cut message."""
    if not ours or not theirs:
        return 0.0
    shared = sum(min(len(word), 10) for word in ours if any(_same_word(word, other) for other in theirs))
    sizes = [sum(min(len(word), 10) for word in words) for words in (ours, theirs)]
    return min(0.6 * shared / min(sizes) + 0.4 * shared / max(sizes), 1.0)


def _same_word(first: str, second: str) -> bool:
    """Matches long plain words by stem: `corrected` and `correctable`, not `uncorrected` or functions."""
    return first == second or (len(first) > 7 and first[:7] == second[:7] and (first + second).isalpha())


def contradicts(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Returns whether messages differ in a word that changes the meaning: a function, driver or severity."""
    only_mine, only_other = set(ours) - set(theirs), set(theirs) - set(ours)
    for group in (("ce", "ue"), ("up", "down"), ("fatal", "corrected"), ("fatal", "correctable")):
        if any(a in only_mine and b in only_other for a in group for b in group):
            return True
    if any(word.startswith("uncorrect") for word in only_mine) != any(
        w.startswith("uncorrect") for w in only_other
    ):
        return True
    return ours[0] in only_mine and theirs[0] in only_other and "#" not in ours[0] + theirs[0]


def _compare_words(ours: Signature, theirs: Signature, notes: list[Evidence]) -> tuple[float, float]:
    if not ours.words or not theirs.words:
        return 0, 0
    similarity = word_similarity(ours.words, theirs.words)
    if similarity < 0.5 or contradicts(ours.words, theirs.words):
        notes.append(Evidence("the messages differ", False))
        return 0, 1 - min(similarity, 0.5)
    alike = "the message is the same" if similarity == 1 else f"the messages are {similarity:.0%} alike"
    notes.append(Evidence(f"{alike}, numbers aside"))
    # A message of two or three words is weak evidence, however well it agrees.
    return similarity * min(min(len(ours.words), len(theirs.words)) / 4, 1), 0
