"""Separates a mail's words from its diffs, whose code is full of messages that nobody saw in a log."""

import re

_START = r"(?:diff --git |--- \S.*\n[> ]*\+\+\+ \S|@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@)"
_HEADER = (
    r"(?:diff |index [0-9a-f]|(?:new|deleted|old) (?:file )?mode |(?:dis)?similarity |rename |copy |Binary )"
)
# Mail programs strip the space from an empty line of context, so an empty line need not end a diff.
_DIFF = re.compile(
    rf"\n(?={_START})((?:(?!-- \n)(?!-+\[ )(?:[-+ \t@\\]|{_HEADER}).*+\n"
    r"|\n++(?=[+\t]|-(?!-)| \t| [{}#]|@@ | [a-z].*[;,({)]\n|diff --git ))++)"
)
_QUOTED_START = re.compile(rf"\n((?:> ?){{1,8}}+){_START}")
_QUOTED_LINE = re.compile(r"((?:> ?)*+)(.*)")
_CODE = re.compile(rf"(?!-+\[ )(?:[-+\s@\\]|{_HEADER}|$)(?!.*\w\+0x[0-9a-f]+/0x)")


def split_diffs(text: str) -> tuple[str, str]:
    """Returns the text without diffs, quoted or not, and the diffs that are not quoted."""
    parts = _DIFF.split(f"\n{text}\n")
    return _without_quoted_diffs("\n".join(parts[::2])), "".join(parts[1::2])


def _without_quoted_diffs(text: str) -> str:
    """A review cuts a quoted diff into pieces, so all later code at its depth of quoting is dropped."""
    first = _QUOTED_START.search(text)
    if not first:
        return text
    depths = {marks.count(">") for marks in _QUOTED_START.findall(text, first.start())}
    lines = _QUOTED_LINE.finditer(text, first.start() + 1)
    kept = (it[0] for it in lines if it[0] or text[it.start() - 1] == "\n" if not _is_code(it, depths))
    return "\n".join((text[: first.start()], *kept))


def _is_code(line: re.Match[str], depths: set[int]) -> bool:
    return line[1].count(">") in depths and bool(_CODE.match(line[2]))
