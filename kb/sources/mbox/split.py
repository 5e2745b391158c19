"""The raw messages in mbox files, single messages and folders of either, such as a Maildir."""

import mailbox
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, dropwhile, pairwise
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from kb.errors import InputError, TriageError
from kb.sources.ticket import Skipped
from kb.streams import bounded_lines, open_text

MAX_MESSAGE_BYTES = 64 << 20
_MAIL_HEADER = (
    r"(?i:from|subject|message-id|received|return-path|delivered-to|date|to|mime-version|x-[\w-]+):"
)
_ENVELOPE = re.compile(rf"From (?:(?=.*\d:\d\d).*\n[A-Za-z][\w-]*:|.*\n{_MAIL_HEADER})")
_ESCAPED_FROM = re.compile(rb"^>(?=>*From )", re.M)


def raw_messages(path: Path) -> Iterator[tuple[str, bytes] | Skipped]:
    """Yields each message with a name that says where it is."""
    if not path.is_dir():
        yield from _file_messages(path)
        return
    for file in sorted(path.rglob("*")):
        if file.is_file() and not file.name.startswith("."):
            try:
                yield from _file_messages(file)
            except TriageError as error:
                yield Skipped(str(file.relative_to(path)), str(error).removeprefix(f"{file}: "))


def _file_messages(path: Path) -> Iterator[tuple[str, bytes] | Skipped]:
    # Each message names its own charset, so bytes that are not UTF-8 pass through as they are.
    with (
        open_text(path, errors="surrogateescape") as stream,
        NamedTemporaryFile("w", encoding="utf-8", errors="surrogateescape") as copy,
    ):
        copy.writelines(_strict_mbox(stream))
        copy.flush()
        with closing(mailbox.mbox(copy.name)) as box:
            for number, key in enumerate(box.iterkeys(), 1):
                name, message = f"{path.name} message {number}", box.get_file(key).read(MAX_MESSAGE_BYTES + 1)
                if len(message) > MAX_MESSAGE_BYTES:
                    yield Skipped(name, f"a message larger than {MAX_MESSAGE_BYTES >> 20} MiB")
                else:
                    yield name, _ESCAPED_FROM.sub(b"", message)


def _strict_mbox(stream: IO[str]) -> Iterator[str]:
    """Escapes the "From " lines that list archives leave in bodies, since `mailbox` splits at every one."""
    lines: Iterator[str] = dropwhile(str.isspace, bounded_lines(stream, MAX_MESSAGE_BYTES))
    first = next(lines, "")
    if re.match(_MAIL_HEADER, first):
        lines = chain([first], lines)
    elif not first.startswith("From "):
        raise InputError(
            "is not an mbox file, which begins with 'From ', nor a mail" if first else "is empty"
        )
    yield "From -\n"
    for line, following in pairwise(chain(lines, [""])):
        escape = ">" if line.startswith("From ") and not _ENVELOPE.match(line + following) else ""
        yield escape + line.removesuffix("\n") + "\n"
