"""Finds what two reports' stacks say for and against their being one bug."""

from collections.abc import Iterator, Mapping, Sequence
from math import hypot, log1p

from triage.match.align import Alignment, bare
from triage.match.clues import Clue
from triage.match.kinds import FAULTS
from triage.match.rarity import Rarity
from triage.parse.profile import Profile
from triage.parse.signature import LOCKUPS

_DECAY = 0.6  # weight kept at each step away from the culprit
_SAMPLED_DECAY = 0.9  # a stuck CPU is caught in another leaf each time, so deeper frames say as much
_SUBSYSTEM_RARITY = 0.6  # commoner functions belong to the core kernel, whatever their prefix
_NAMED = 3


def stack_clues(ours: Profile, theirs: Profile, alignment: Alignment, rarity: Rarity) -> Iterator[Clue]:
    """`alignment` is that of the two profiles' functions."""
    visible = _visible(ours, theirs, alignment)
    yield from _overall(ours, theirs, visible, rarity)
    if not ours.functions or not theirs.functions:
        return
    yield from _agreement(ours, theirs, visible, rarity)
    yield from _culprits(ours, theirs, visible, rarity)
    if not ours.guessed and not theirs.guessed:
        yield from _differences(visible, rarity)
    yield from _subsystems(ours, theirs, visible, rarity)


def _visible(ours: Profile, theirs: Profile, alignment: Alignment) -> Alignment:
    """Drops the frames that lie where the other stack was cut off: missing is not different."""
    if not alignment.pairs:
        return alignment
    top, *middle, bottom = alignment.gaps
    if (not ours.has_top and not top.ours) or (not theirs.has_top and not top.theirs):
        top = top._replace(ours=(), theirs=())
    if (not ours.whole and not bottom.ours) or (not theirs.whole and not bottom.theirs):
        bottom = bottom._replace(ours=(), theirs=())
    return alignment._replace(gaps=(top, *middle, bottom))


def _sides(alignment: Alignment) -> tuple[list[str], list[str]]:
    """Returns both stacks, with each renamed function under one name."""
    rows = alignment.rows()
    return [ours for ours, _ in rows if ours], [ours or theirs for ours, theirs in rows if theirs]


def _weighted(functions: Sequence[str], rarity: Rarity, decay: float = 1) -> dict[str, float]:
    weights: dict[str, float] = {}
    for depth, function in enumerate(functions):
        weights.setdefault(bare(function), rarity.of(function) * decay**depth)
    return weights


def _cosine(first: Mapping[str, float], second: Mapping[str, float]) -> float:
    product = sum(weight * second.get(function, 0) for function, weight in first.items())
    return product and product / hypot(*first.values()) / hypot(*second.values())


def _overall(ours: Profile, theirs: Profile, alignment: Alignment, rarity: Rarity) -> Iterator[Clue]:
    """Compares all the functions that the reports name, such as those of lockdep's chain."""
    mine, other = _sides(alignment)
    mine, other = [*mine, *ours.others], [*other, *theirs.others]
    if mine and other:
        alike = _cosine(_weighted(mine, rarity), _weighted(other, rarity))
        yield Clue("all_agrees", alike, f"the reports' functions are {alike:.0%} alike overall")


def _agreement(ours: Profile, theirs: Profile, alignment: Alignment, rarity: Rarity) -> Iterator[Clue]:
    mine, other = _sides(alignment)
    decay = _SAMPLED_DECAY if ours.kind in LOCKUPS or theirs.kind in LOCKUPS else _DECAY
    top = _cosine(_weighted(mine, rarity, decay), _weighted(other, rarity, decay))
    yield Clue("top_agrees", top, f"the tops of the stacks are {top:.0%} alike")
    shared = [function for function, _ in alignment.pairs]
    rarest = ", ".join(sorted(shared, key=rarity.of, reverse=True)[:_NAMED])
    rare = log1p(sum(rarity.of(function) ** 3 for function in shared))
    yield Clue("rare_shared", rare, f"both run through {rarest}")
    parted = (number for number, gap in enumerate(alignment.gaps) if gap.ours and gap.theirs)
    run = shared if ours.guessed or theirs.guessed else shared[: next(parted, None)]
    count = f"{len(run)} frames agree, in order" if len(run) > 1 else "one frame agrees"
    yield Clue("run", log1p(sum(map(rarity.of, run))), count)


def _culprits(ours: Profile, theirs: Profile, alignment: Alignment, rarity: Rarity) -> Iterator[Clue]:
    top, mine, other = alignment.gaps[0], ours.functions[0], theirs.functions[0]
    kinds = (ours.kind, theirs.kind)
    if alignment.pairs[:1] == ((mine, other),):
        if any(kind in FAULTS for kind in kinds):
            yield Clue("same_fault_site", rarity.of(mine), f"both fail in {mine}")
    elif (top.ours or top.theirs) and not (ours.guessed or theirs.guessed or set(kinds) & set(LOCKUPS)):
        # Where only one stack has more on top, inlining may have hidden it in the other.
        value = 1 if top.ours and top.theirs else 0.5
        yield Clue("other_culprit", value, f"the culprit is {mine} here, {other} there")


def _differences(alignment: Alignment, rarity: Rarity) -> Iterator[Clue]:
    if forks := [gap for gap in alignment.gaps if gap.ours and gap.theirs]:
        size = sum(min(sum(map(rarity.of, side)) for side in gap) for gap in forks)
        text = f"the stacks part: {forks[0].ours[0]} here, {forks[0].theirs[0]} there"
        yield Clue("paths_part", log1p(size), text)
    inner = (gap for gap in alignment.gaps[1:-1] if not (gap.ours and gap.theirs))
    if extra := [function for gap in inner for function in (*gap.ours, *gap.theirs)]:
        text = f"only one stack has {', '.join(extra[:_NAMED])}, perhaps inlined in the other"
        yield Clue("extra_frames", log1p(sum(map(rarity.of, extra))), text)


def _subsystems(ours: Profile, theirs: Profile, alignment: Alignment, rarity: Rarity) -> Iterator[Clue]:
    """Compares the prefixes of rare functions, which name a driver whether or not it is a module."""
    foreign: set[str] = set()
    for stack, own, other in zip(_sides(alignment), (ours, theirs), (theirs, ours), strict=True):
        if not own.guessed:
            rare = {_prefix(function) for function in stack if rarity.of(function) > _SUBSYSTEM_RARITY}
            foreign |= rare - set(map(_prefix, (*other.functions, *other.others)))
    named = ", ".join(f"{prefix}*" for prefix in sorted(foreign)[:_NAMED])
    yield Clue("other_subsystem", log1p(len(foreign)), f"only one of the two runs through {named}")


def _prefix(function: str) -> str:
    return bare(function).partition("_")[0]
