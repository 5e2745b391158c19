"""Says how rare a function or a detail is among real traces."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from math import log

from triage.data import DATA
from triage.match.align import bare
from triage.parse.profile import Profile

FREQUENCIES = DATA / "frequencies.txt"
_RARE = 4  # traces. One bug can be reported this often, so a smaller count is not kept
_HEADING = "# In how many real traces each function or detail occurs. Made by `python -m tools.training`."
_ALL = "(all)"


class Rarity:
    def __init__(self, counts: Mapping[str, int]) -> None:
        self._counts = counts
        self.traces = counts[_ALL]

    @classmethod
    def counted(cls, profiles: Iterable[Profile]) -> "Rarity":
        counts = Counter(term for profile in profiles for term in {_ALL, *_terms(profile)})
        return cls({term: count for term, count in counts.items() if count > _RARE})

    @classmethod
    def parse(cls, text: str) -> "Rarity":
        rows = (line.split("\t") for line in text.splitlines()[1:])
        return cls({term: int(count) for count, *terms in rows for term in terms})

    def text(self) -> str:
        rows = sorted(self._counts.items(), key=lambda row: (-row[1], row[0]))
        return "".join((f"{_HEADING}\n", *(f"{count}\t{term}\n" for term, count in rows)))

    def of(self, term: str) -> float:
        """Returns 1 for what few traces have, down to 0 for what all have. A detail is `role=value`."""
        count = self._counts.get(bare(term))
        return log(self.traces / count) / log(self.traces / _RARE) if count else 1.0


def _terms(profile: Profile) -> Iterator[str]:
    yield from map(bare, (*profile.functions, *profile.freed, *profile.others))
    yield from profile.names
    yield from (f"lock={lock}" for lock in profile.locks)
    details = {"task": profile.task, "address": profile.address, "access": profile.access}
    yield from (f"{role}={value}" for role, value in details.items() if value)


@cache
def shipped_rarity() -> Rarity:
    return Rarity.parse(FREQUENCIES.read_text(encoding="utf-8"))
