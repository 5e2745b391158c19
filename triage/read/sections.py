"""Splits a file that holds many commands' output, so that only its logs and versions are read."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from triage.read.regex import regex
from triage.read.source import TruncatedInputError, decode


class Format(NamedTuple):
    name: str
    starts: tuple[bytes, ...]  # the file starts with one of these
    sign: bytes  # and has this in its first lines
    header: str  # of a section, with its title as the last group that matches
    logs: str  # the titles of the sections that are the kernel's log
    siblings: str = ""  # the names of files that describe one machine when they share a folder


FORMATS = (
    Format(
        "supportconfig", (b"#==[ ", b"=" * 40), b"#==[ ",
        r"#==\[ [^\]\n]{1,40} \]=+#\r?\n(?:# ([^\r\n]{0,300}).*\n)?",
        r"(?:/\S*/)?(?:dmesg(?: -[\w-]+)*|journalctl(?: (?:--no-pager|-k|--boot|-b|--output|--lines|-?\d)\S*)*"
        r"(?: \| tail [-\w ]+)?)|/var/(?:log/(?:messages|warn|boot\.msg|kern)[^/ ]*|crash/\S+/(?:vmcore-)?dmesg\.txt)",
        r"(?:basic-environment|boot|crash|rpm|messages(?:[-_]\w+)?)\.txt",
    ),
    Format(
        "nvidia-bug-report", (b"_" * 44,), b"\nStart of NVIDIA bug report log file",
        r"_{44}\r?\n\s{0,4}(?:\*\*\* )?([^\r\n]{0,300}).*\n|  (/var/log/[\w.]+|journalctl -b -\d):\r?\n",
        r"dmesg|/var/log/(?:messages|kern(?:el)?\.log|dmesg)|journalctl -b -\d|Scanning kernel log files .*",
    ),
)  # fmt: skip
_LONGEST_HEADER = 1 << 10


class Section(NamedTuple):
    title: str
    lines_before: int
    chunks: Iterator[bytes]


def format_of(head: bytes) -> Format | None:
    head = head.lstrip()
    return next((row for row in FORMATS if head.startswith(row.starts) and row.sign in head[:4096]), None)


def is_log(row: Format, title: str) -> bool:
    return bool(regex(row.logs).fullmatch(title))


def read_sections(chunks: Iterable[bytes], row: Format) -> Iterator[Section]:
    """Yields the sections in order. Each one's chunks must be read before the next is asked for."""
    for (title, lines_before), parts in groupby(_parts(chunks, row), itemgetter(0)):
        yield Section(title, lines_before, map(itemgetter(1), parts))


def _parts(chunks: Iterable[bytes], row: Format) -> Iterator[tuple[tuple[str, int], bytes]]:
    """Yields stretches of the text, each with its section's title and the number of lines before that."""
    section, lines, text = ("", 0), 0, ""
    header = regex(rf"(?m)^(?:{row.header})")

    def take(limit: int) -> Iterator[tuple[tuple[str, int], bytes]]:
        nonlocal section, lines, text
        done = 0
        for found in header.finditer(text):
            if found.start() >= limit:
                break
            yield section, text[done : found.start()].encode("latin-1")
            lines += text.count("\n", done, found.end())
            title = decode((found[found.lastindex] if found.lastindex else "").encode("latin-1"))
            section, done = (regex(r" - Last \d+ Lines$|:$").sub("", title.strip()), lines), found.end()
        cut = max(limit, done)
        yield section, text[done:cut].encode("latin-1")
        lines, text = lines + text.count("\n", done, cut), text[cut:]

    try:
        for chunk in chunks:
            text += chunk.decode("latin-1")  # one character for each byte, so nothing is changed
            end = max(len(text) - _LONGEST_HEADER, 0)  # a header past this may not be whole yet
            yield from take(text.rfind("\n", 0, end) + 1 or end * (end > _LONGEST_HEADER))
    except TruncatedInputError:
        yield from take(len(text))
        raise
    yield from take(len(text))
