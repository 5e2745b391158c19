"""Variants of one unknown bug, put together; and look-alikes, kept apart.

What the matcher takes as contrary evidence is never averaged away here. Findings are first sorted
by what must be equal, and only then clustered by how alike the rest is.
"""

from collections.abc import Hashable, Sequence

from triage.model import Finding
from triage.parse.signature import culprit_of

_FARTHEST = {"stack": 0.4, "words": 0.2}  # cosine distance, between any two in a cluster
_MAY_VARY = ("file=",)
_FRAMES_COMPARED = 12


def cluster(findings: Sequence[Finding]) -> list[list[int]]:
    """Indexes into `findings`, each in exactly one list."""
    families: dict[Hashable, list[int]] = {}
    for number, finding in enumerate(findings):
        families.setdefault(_must_agree(finding), []).append(number)
    clusters: dict[Hashable, list[int]] = {}
    for family, members in families.items():
        labels = _labels([findings[number] for number in members]) if len(members) > 1 else [0]
        for number, label in zip(members, labels, strict=True):
            clusters.setdefault((family, label), []).append(number)
    return list(clusters.values())


def _must_agree(finding: Finding) -> Hashable:
    signature = finding.signature
    names = tuple(name for name in signature.names if not name.startswith(_MAY_VARY))
    if signature.functions and signature.kind != "oom":
        return signature.inferred_kind, names, culprit_of(signature)
    if signature.kind == "message" and signature.words:  # the speaker, and the functions and errnos it names
        telling = (word for word in signature.words if "_" in word or word.startswith("-"))
        return signature.kind, names, signature.words[0], frozenset(telling)
    return finding.fingerprint


def _features(finding: Finding) -> dict[str, float]:
    """The nearer a frame is to the culprit, the more it counts."""
    signature = finding.signature
    if not signature.functions:
        return dict.fromkeys(signature.words or ("",), 1.0)
    nearest_last = reversed(list(enumerate(signature.functions[:_FRAMES_COMPARED])))
    return {function: (depth + 1) ** -0.5 for depth, function in nearest_last}


def _labels(family: list[Finding]) -> list[int]:
    from sklearn.cluster import AgglomerativeClustering  # two seconds, so only when there is a choice to make
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.metrics.pairwise import cosine_distances

    has_stack = bool(family[0].signature.functions)
    farthest = _FARTHEST["stack" if has_stack else "words"]
    vectors = DictVectorizer().fit_transform(map(_features, family))
    distances = cosine_distances(vectors.astype("float32"))
    if has_stack:
        owners = [_owners(finding) for finding in family]
        for one, near in enumerate(distances <= farthest):
            for other in near[:one].nonzero()[0]:
                if _contradict(owners[one], owners[other]):
                    distances[one, other] = distances[other, one] = 1.0
    model = AgglomerativeClustering(
        None, metric="precomputed", linkage="complete", distance_threshold=farthest
    )
    return [int(label) for label in model.fit_predict(distances)]


def _owners(finding: Finding) -> dict[str, str | None]:
    """Each informative function's module, culprit first."""
    modules = {frame.function: frame.module for frame in finding.incident.frames if frame.module}
    return {function: modules.get(function) for function in finding.signature.functions[:_FRAMES_COMPARED]}


def _contradict(one: dict[str, str | None], other: dict[str, str | None]) -> bool:
    """Whether different drivers stand at or beneath the shared culprit."""
    drivers = [set(filter(None, owners.values())) for owners in (one, other)]
    if drivers[0] - drivers[1] and drivers[1] - drivers[0]:
        return True
    first, second = (next((f for f in a if f not in b), None) for a, b in ((one, other), (other, one)))
    if not first or not second:  # inlining or a cut left frames out, which is no contradiction
        return False
    if one[first] or other[second]:
        return one[first] != other[second]
    # A driver that is built in has no module, but its functions start with its name.
    return first.lstrip("_").partition("_")[0] != second.lstrip("_").partition("_")[0]
