"""Recognises a word that a line break has cut in two: by a spliced message, by mail or by a console."""

from functools import cached_property

from triage.read.regex import regex
from triage.read.syntax import CLOCK, SECONDS

_STAMP = rf"(?:<\d>)?\[ {{0,12}}{SECONDS}\]"
_PREFIXED = rf"[ >]{{0,12}}(?:{_STAMP}|\S.{{0,20}}{CLOCK}\S{{0,8}} )"
_OFFSET = r"\+0x[0-9a-f]{1,8}/0x[0-9a-f]{1,8}\b"
_BEFORE_SYMBOL = r"(?:\[<?[0-9a-f]{1,16}>?\] |\? |RIP: 0010:|pc : |lr : ){0,3}"
_MOST_SPLICED_LINES = 8
_CONSOLE_WIDTHS = (80, 132)


def ends_cut_word(before: str, after: str) -> bool:
    """Whether the first word of one message is the rest of a release or a frame that ends another."""
    head, tail = before[-200:].rpartition(" ")[2], after[:200].partition(" ")[0]
    if "." in head[:3] and regex(r"\(?[2-9]\.[\w.+~-]{0,80}").fullmatch(head):
        # A release runs to its build number, or to its closing bracket.
        end = r"\)" if head.startswith("(") else r" #\d"
        return bool(regex(rf"(?![2-9]\.\d{{1,2}}\.\d)[\w.+~-]{{1,80}}{end}").match(after))
    offset = regex(_OFFSET).search(head + tail) if "+" in head or "+" in tail else None
    if not offset or regex(_OFFSET).search(head):
        return False
    if offset.start() <= len(head):
        return True
    # Any word may stand before a wrapped frame, so a cut name is taken only where nothing else can.
    name = rf"{_BEFORE_SYMBOL}(?![0-9a-f]{{8,16}}$)\.?[a-z_][\w.]{{0,120}}"
    return bool(regex(name).fullmatch(before) and regex(rf"[\w.]{{1,120}}{_OFFSET}").match(tail))


class Lines:
    """The lines of one stretch of a log, as they stand in the file."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")

    def unspliced(self, index: int) -> str:
        """Returns a line. If a message was printed inside its frame, the frame's rest is moved back."""
        line = self._lines[index]
        inner = regex(rf"(?<=[\w.+/]){_STAMP}").search(line, 0, 400) if line.count("[") > 1 else None
        if not inner:
            return line
        head = line[: inner.start()]
        for later in range(index + 1, min(index + 1 + _MOST_SPLICED_LINES, len(self._lines))):
            if not regex(_PREFIXED).match(self._lines[later]):
                rest = self._lines[later].lstrip("> ")
                if not ends_cut_word(head.rpartition("] ")[2].strip(), rest):
                    break
                self._lines[later] = ""
                return f"{head}{rest} {line[inner.start() :]}"
        return line

    def console_joint(self, index: int) -> str | None:
        """If a console's right edge broke the line before, returns what joins this to it: a space or not."""
        before, line = self._lines[index - 1] if index else "", self._lines[index]
        if len(before) not in _CONSOLE_WIDTHS or len(before) != self._console_width:
            return None
        if regex(_PREFIXED).match(line):
            return None
        return " " if before.endswith(" ") or line.startswith(" ") else ""

    @cached_property
    def _console_width(self) -> int:
        """Returns the column at which lines were broken, or 0. Mail breaks at spaces, in many columns."""
        prefixed = [bool(regex(_PREFIXED).match(line)) for line in self._lines]
        width = max((len(line) for line, own in zip(self._lines, prefixed, strict=True) if own), default=0)
        broken = [
            len(self._lines[index - 1])
            for index in range(1, len(self._lines))
            if prefixed[index - 1] and not prefixed[index] and self._lines[index].strip()
        ]
        full, short = broken.count(width), sum(length < width - 1 for length in broken)
        return width if full >= 2 and short <= full // 3 else 0
