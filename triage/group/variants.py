"""Tells the variants of one unknown problem from its look-alikes."""

from collections.abc import Hashable

from triage.match.align import align
from triage.match.kinds import FAULTS
from triage.match.wording import word_similarity
from triage.model import Finding
from triage.parse.signature import culprit_of

_LEAST_SHARED = 0.6  # of the frames
_LEAST_ALIKE = 0.8  # of the words
_FRAMES_COMPARED = 12


def family_of(finding: Finding) -> Hashable:
    """Returns what all the variants of one problem must agree on."""
    signature = finding.signature
    names = tuple(name for name in signature.names if not name.startswith("file="))
    if signature.functions and signature.kind != "oom":
        return signature.inferred_kind, names, culprit_of(signature)
    if signature.kind == "message" and signature.words:  # its source, and the functions and errnos it names
        named = (word for word in signature.words if "_" in word or word.startswith("-"))
        return signature.kind, names, signature.words[0], frozenset(named)
    return finding.fingerprint


def are_variants(first: Finding, second: Finding) -> bool:
    """Compares two findings of one family."""
    if first.fingerprint == second.fingerprint:
        return True
    if not first.signature.functions:
        return word_similarity(first.signature.words, second.signature.words) >= _LEAST_ALIKE
    ours, theirs = _modules(first), _modules(second)
    pairs, gaps = align(list(ours), list(theirs))
    # A fault can be reached by several paths, but tasks that wait on different paths tell different things.
    if first.signature.inferred_kind not in FAULTS and any(gap.ours and gap.theirs for gap in gaps):
        return False
    shared = len(pairs)
    if not any(gap.ours or gap.theirs for gap in gaps[:-1]) and not (gaps[-1].ours and gaps[-1].theirs):
        return True  # one is the other, cut short
    return shared >= _LEAST_SHARED * (len(ours) * len(theirs)) ** 0.5 and not _other_driver(ours, theirs)


def _modules(finding: Finding) -> dict[str, str | None]:
    """Maps each informative function to its module, culprit first."""
    modules = {frame.stable_name: frame.module for frame in finding.incident.frames if frame.module}
    return {function: modules.get(function) for function in finding.signature.functions[:_FRAMES_COMPARED]}


def _other_driver(one: dict[str, str | None], other: dict[str, str | None]) -> bool:
    """Returns whether different drivers stand at or beneath the shared culprit."""
    drivers = [set(filter(None, modules.values())) for modules in (one, other)]
    if drivers[0] - drivers[1] and drivers[1] - drivers[0]:
        return True
    first, second = (next((f for f in a if f not in b), None) for a, b in ((one, other), (other, one)))
    if not first or not second:  # inlining or a cut left frames out, which is no contradiction
        return False
    if one[first] or other[second]:
        return one[first] != other[second]
    # A driver that is built in has no module, but its functions start with its name.
    return first.lstrip("_").partition("_")[0] != second.lstrip("_").partition("_")[0]
