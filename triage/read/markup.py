"""Undoes what mail, chat, forums, terminals and log shippers do to text."""

import re
from collections.abc import Callable

from triage.read.regex import regex
from triage.read.source import decode
from triage.read.syntax import CONTINUATION

_SAMPLE_BYTES = 4 << 10
WHOLE_BYTES = 256 << 10  # text up to this size is searched for damage throughout

_SPACES = dict.fromkeys([0xA0, 0x1680, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], " ")
_CHARACTERS = str.maketrans(
    _SPACES
    | dict.fromkeys([0xAD, 0x200B, 0x200C, 0x200D, 0x2060, 0xFEFF], "")
    | dict.fromkeys([0x2010, 0x2011, 0x2013, 0x2212], "-")
    | {0x85: "\n", 0x2028: "\n", 0x2029: "\n", 0x2018: "'", 0x2019: "'", 0x201C: '"', 0x201D: '"'}
)
_TAGS = "p|div|pre|code|span|a|b|i|u|em|strong|font|tt|td|tr|li|ul|ol|table|tbody|blockquote|html|body"


def _json(text: str) -> str:
    from triage.read.records import json_to_lines

    return json_to_lines(text)


def _escapes(text: str) -> str:
    """Decodes the escapes, chiefly line breaks, that a log shipper, /dev/kmsg or rsyslog wrote."""
    text = regex(r"(?:\\r)?\\n|\\x0a").sub("\n", text).replace("#012", f"\n{CONTINUATION}")
    text = regex(r"\\t|\\x09|#011").sub(" ", text)
    text = regex(r"\\u00([2-7a][0-9a-fA-F])").sub(lambda found: chr(int(found[1], 16)), text)
    return text.replace('\\"', '"').replace("\\/", "/")


def _terminal(text: str) -> str:
    escape = r"(?:\x1b|\^\[|#033|\\x1b|\\u001b)"
    text = regex(escape + r"\[[0-9;?]{0,32}[A-Za-z]|\x1b\][^\a\x1b\n]{0,512}(?:\a|\x1b\\)?|\x1b").sub(
        "", text
    )
    return text.replace("\0", "").replace("\x7f", "")


def _line_ends(text: str) -> str:
    text = text.replace("^M\n", "\n").replace("#015\n", "\n").replace("\r\r\n", "\n")
    return text.replace("\r\n", "\n").replace("\n\r", "\n").replace("\r", "\n")


def _quoted_printable(text: str) -> str:
    codes = len(regex(r"=(?:[0-9A-F]{2}|\n)").findall(text))
    encoded = codes > 0.8 * text.count("=") and ("=3D" in text or "=20\n" in text or "=\n" in text)
    lines, pending = [], list[str]()
    for line in text.split("\n"):
        if line.endswith("=") and not line.endswith("==") and (encoded or 73 <= len(line) <= 76):
            pending.append(line[:-1])
        else:  # blank lines stand in for the joined ones, so that line numbers hold
            lines += ["".join(pending) + line, *[""] * len(pending)]
            pending = []
    text = "\n".join([*lines, "".join(pending)] if pending else lines)
    if not encoded:
        return text
    return regex(r"(?:=[0-9A-F]{2}){1,3000}").sub(
        lambda run: decode(bytes.fromhex(run[0].replace("=", ""))), text
    )


def _html(text: str) -> str:
    """Strips only known HTML tags, since the kernel prints `<TASK>` and `<IRQ>`."""
    text = regex(r"(?i)(?:<br ?/?>|</(?:p|div|tr|li)>)\n?").sub("\n", text)
    return regex(rf"(?i)</?(?:{_TAGS})(?: [^<>]{{0,500}})?>").sub("", text)


def _slack_links(text: str) -> str:
    link = r"<(?:https?://|mailto:|tel:)([^<>|\s]{1,500})(?:\|([^<>\n]{1,500}))?>"
    return regex(link).sub(lambda found: found[2] or found[1], text)


def _entities(text: str) -> str:
    from html import unescape

    for _ in range(2):  # a tracker's export escapes its own HTML again
        text = regex(r"&(?:[a-z]{2,6}|#\d{1,6}|#[xX][0-9a-fA-F]{1,5});").sub(lambda e: unescape(e[0]), text)
    return text


def _forum_tags(text: str) -> str:
    text = regex(
        r"(?i)\[/?(?:b|i|u|i?code|quote|url|color|size|font|spoiler)(?:=[^\]\n]{0,200})?\](?!=)"
    ).sub("", text)
    return regex(
        r"\{(?:noformat|code|quote|panel|color)(?::[^{}\n]{0,200})?\}|```(?:[a-z]{1,20}(?=\n))?"
    ).sub("", text)


def _backslashed(text: str) -> str:
    """Removes the backslashes that Markdown and Jira add: `\\_\\_schedule\\+0x10`."""
    return regex(r"\\([-_+*#\[\]<>?!()])").sub(r"\1", text)


def _journal_fields(text: str) -> str:
    from triage.read.journal import fields_to_lines

    return fields_to_lines(text)


def _netconsole_fragments(text: str) -> str:
    return regex(r"\n[^\n;]{1,160}ncfrag=[1-9]\d{0,5}/\d{1,6};").sub("", text)


def _pstore_parts(text: str) -> str:
    """Sorts the parts of each pstore record in descending order, since Part1 is the newest."""
    before, *rest = regex(r"(?m)^((?:<\d>)?\w{3,12}#\d{1,6}) Part(\d{1,4})$").split(text)
    parts = list(zip(rest[0::3], rest[1::3], rest[2::3], strict=True))
    records = {record: number for number, record in enumerate(dict.fromkeys(rest[0::3]))}
    parts.sort(key=lambda part: (records[part[0]], -int(part[1])))
    return before + "".join(body if body.endswith("\n") else body + "\n" for _, _, body in parts)


# Applied in order. Each repair runs only on text that contains one of its trigger strings.
_REPAIRS: tuple[tuple[tuple[str, ...], Callable[[str], str]], ...] = (
    (("_TRANSPORT=", "__CURSOR=", "    MESSAGE="), _journal_fields),
    (('{"', "{\n", "{\r", '{ "', '["', "[\n", '\\n"'), _json),
    (("\\n", "\\x0a", "\\x09", "#012", "#011"), _escapes),
    (("\x1b", "\0", "\x7f", "^[[", "#033[", "\\x1b[", "\\u001b["), _terminal),
    (("\r", "^M\n", "#015\n"), _line_ends),
    (("=\n", "=3D", "=20\n"), _quoted_printable),
    (("<br", "<BR", "</p", "</P", "</div", "</span", "</code", "</td", "<pre"), _html),
    (("<http", "<mailto:", "<tel:"), _slack_links),
    (("&lt;", "&gt;", "&amp;", "&quot;", "&nbsp;", "&#"), _entities),
    (("[/", "{noformat", "{code", "{quote", "{panel", "```"), _forum_tags),
    (("\\_\\_", "\\+0x", "\\[<", "\\[ "), _backslashed),
    (("ncfrag=",), _netconsole_fragments),
    ((" Part1\n", " Part2\n"), _pstore_parts),
)


def plain_characters(text: str) -> str:
    return text if text.isascii() else text.translate(_CHARACTERS)


def unpack(data: bytes) -> bytes:
    """Restores the text that the kernel and its logger wrote, as far as possible."""
    if b"\0" in data:  # a crash leaves NULs in a file, sometimes by the megabyte
        if b"__CURSOR=" in data:
            from triage.read.journal import binary_fields_to_text

            data = binary_fields_to_text(data)
        data = data.translate(None, b"\0")
    if len(data) > WHOLE_BYTES and not _looks_damaged(data):
        return data
    text = plain_characters(decode(data))
    for triggers, repair in _REPAIRS:
        if any(trigger in text for trigger in triggers):
            text = repair(text)
    return plain_characters(text).encode("utf-8", "replace")


def _looks_damaged(data: bytes) -> bool:
    """Searches all the data for single bytes, which is nearly free, but only its ends for the rest."""
    if any(byte in data for byte in (b"\r", b"\x1b", b"\xa0")):
        return True
    sample = decode(data[:_SAMPLE_BYTES] + data[-_SAMPLE_BYTES:])
    return any(s in sample for triggers, _ in _REPAIRS for s in triggers) or bool(
        re.match(r'\s{0,400}"', sample)
    )
