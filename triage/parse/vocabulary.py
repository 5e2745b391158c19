"""The patterns that the parser looks for, each found by a literal phrase: its anchor."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from kb.index import LEADING
from kb.template import anchor_phrases
from triage.data import sections
from triage.parse.components import ASIDES, BANNERS
from triage.parse.headlines import MARKERS
from triage.parse.markers import Marker
from triage.read.scanner import make_scanner


class Template(NamedTuple):
    text: str
    weight: int  # see `kb.index`
    alarm: bool = False


Sought = Marker | Template | str  # a string is the pattern of a version banner


@cache
def _built_in() -> list[tuple[str, Sought]]:
    texts = sections("alarms.txt")["alarms"]
    alarms = [(phrase, Template(text, LEADING, True)) for text in texts for phrase in anchor_phrases(text)]
    return [*((marker.anchor, marker) for marker in MARKERS), *BANNERS, *ASIDES, *alarms]


class Vocabulary:
    def __init__(self, anchors: Iterable[tuple[str, str, int]], long_input: bool) -> None:
        by_weight = sorted(anchors, key=lambda anchor: anchor[2])
        templates = {text: (phrases, Template(text, weight)) for text, phrases, weight in by_weight}
        known = [
            (phrase, template) for phrases, template in templates.values() for phrase in phrases.split("\n")
        ]
        self.rows: list[tuple[str, Sought]] = [*_built_in(), *known]
        self._scan = make_scanner([_ascii(phrase) for phrase, _ in self.rows], long_input)

    def places(self, flat: str) -> list[tuple[int, int, int]]:
        """Finds the anchors in cleaned text, each as its index in `rows`, its start and its end."""
        return self._scan(_ascii(flat))


def _ascii(text: str) -> bytes:
    """Encodes one byte for each character, so that offsets carry over."""
    return text.encode("ascii", "replace")
