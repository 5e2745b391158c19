"""Gathers the clues for and against two reports being one bug."""

from collections.abc import Mapping
from math import inf, log1p
from typing import NamedTuple

from triage.match.align import Alignment, align, bare
from triage.match.clues import Clue
from triage.match.detail_clues import contradiction, detail_clues
from triage.match.judged import COMMON_PLACE
from triage.match.rarity import Rarity
from triage.match.stack_clues import stack_clues
from triage.parse.profile import Profile
from triage.parse.roles import distinctive

# Any two reports from one site may share these, so they count only as far as the stacks agree.
_CIRCUMSTANCES = ("near_release", "same_task")
# The least of one of these that makes a lead, and that marks a place rare enough to be one bug's alone.
_LEAD = {"same_name": 0.0, "top_agrees": 0.3, "all_agrees": 0.4, "near_line": 1.0}
_SPECIFIC = {"same_fault_site": 0.9, "rare_shared": log1p(2)}  # a rare fault site, or two rare functions
_FAILS = dict.fromkeys(("same_fault_site", "same_name"), 0.0)
_BEYOND_THE_STACK = dict.fromkeys(("same_name", "same_detail", "near_line", *_CIRCUMSTANCES), 0.0)
_APART = dict.fromkeys(("paths_part", "far_release"), 0.0)


class Comparison(NamedTuple):
    clues: tuple[Clue, ...]
    alignment: Alignment
    contradiction: str | None

    @property
    def is_lead(self) -> bool:
        return self._reaches(_LEAD)

    @property
    def doubt(self) -> str | None:
        """Says why the pair cannot be `known`, however high its chance: look-alikes agree this well too."""
        waits_in_common_code = not self._reaches(_FAILS) and not distinctive(self._top())
        if waits_in_common_code or not self._reaches(_SPECIFIC):
            return COMMON_PLACE
        if not self._reaches(_BEYOND_THE_STACK):
            return "only the stack agrees, and different bugs can share one"
        if self._reaches(_APART):
            return "one place can fail for different reasons, on another path or in another release"
        return None

    def _top(self) -> list[str]:
        return [function for function, _ in self.alignment.pairs[:1]]

    def _reaches(self, least: Mapping[str, float]) -> bool:
        return any(clue.value >= least.get(clue.feature, inf) for clue in self.clues)


def compare_profiles(ours: Profile, theirs: Profile, rarity: Rarity) -> Comparison:
    ours, theirs = _placed(ours), _placed(theirs)
    alignment = align(ours.functions, theirs.functions)
    clues = list(stack_clues(ours, theirs, alignment, rarity))
    agreement = next((clue.value for clue in clues if clue.feature == "all_agrees"), 1.0)
    for clue in detail_clues(ours, theirs, rarity):
        clues.append(clue._replace(value=clue.value * agreement) if clue.feature in _CIRCUMSTANCES else clue)
    return Comparison(tuple(clue for clue in clues if clue.value > 0), alignment, contradiction(ours, theirs))


def _placed(profile: Profile) -> Profile:
    """Tops the stack with the function that an assertion names, which may be inlined or have no stack."""
    function = profile.named().get("function")
    if not function:
        return profile
    stack = () if profile.guessed else profile.functions
    if bare(function) not in map(bare, stack):
        stack = (function, *stack)
    whole = profile.whole and not profile.guessed and bool(profile.functions)
    return profile._replace(functions=stack, guessed=False, has_top=True, whole=whole)
