"""One mail: its place in a thread, its text and its attachments."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from email import message_from_bytes
from email.errors import MessageError
from email.header import decode_header
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from functools import partial

from kb.sources.attachments import Attachment
from kb.sources.markup import html_text
from kb.sources.mbox.diffs import split_diffs
from kb.streams import decode

_ID = re.compile(r"<([^<>\s]{1,500})>")
_REPLY_PREFIX = re.compile(r"(?:(?:re|fwd?|aw|wg|sv)(?:\[\d+\])?: ?|\[[^\]]{0,80}\] ?)*", re.I)


@dataclass(frozen=True)
class Mail:
    id: str
    ancestors: tuple[str, ...]
    subject: str  # without Re: and list tags
    sent: int
    url: str
    body: str  # without diffs and the signature
    attachments: tuple[Attachment, ...]
    diff: str = ""  # the diffs in the body that are not quoted


def parse_mail(raw: bytes) -> Mail:
    message = message_from_bytes(raw)
    bodies, diffs, attachments = [], [], []
    for part in _leaves(message):
        name, kind = decoded_words(part.get_filename() or ""), part.get_content_type()
        if name:
            attachments.append(Attachment(name, kind, len(_content(part)), partial(_content, part)))
        elif kind in ("text/plain", "text/html") or kind.startswith("multipart/"):  # one that lost its parts
            prose, diff = split_diffs(_text(part))
            bodies.append(prose.partition("\n-- \n")[0].strip())
            diffs.append(diff)
    subject, body = _header(message, "subject"), "\n\n".join(filter(None, bodies))
    own = _header(message, "message-id").strip("<> ")
    archived = _header(message, "archived-at").replace(" ", "").strip("<>")
    return Mail(
        own or hashlib.sha256(ascii((subject, _header(message, "date"), body)).encode()).hexdigest(),
        tuple(_ID.findall(f"{_header(message, 'references')} {_header(message, 'in-reply-to')}")),
        _REPLY_PREFIX.sub("", subject, count=1) or subject,
        _sent(message),
        archived if archived.startswith(("https://", "http://")) else "",
        body,
        tuple(attachments),
        "".join(diffs),
    )


def _leaves(part: Message) -> Iterator[Message]:
    """Of a text that comes in several forms, the plain one."""
    payload = part.get_payload() if part.is_multipart() else None
    if not isinstance(payload, list):
        yield part
        return
    children = [child for child in payload if isinstance(child, Message)]
    if part.get_content_subtype() == "alternative":
        plain = [it for it in children if it.get_content_type() == "text/plain" and _content(it).strip()]
        children = plain[:1] or children[-1:]
    for child in children:
        yield from _leaves(child)


def _content(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _text(part: Message) -> str:
    text = _decoded(_content(part), part.get_content_charset()).replace("\r\n", "\n")
    if part.get_content_subtype() == "html":
        text = html_text(text)
    elif str(part.get_param("format", "")).lower() == "flowed":
        text = _unflowed(text, joint="" if str(part.get_param("delsp", "")).lower() == "yes" else " ")
    return text


def _unflowed(text: str, joint: str) -> str:
    """RFC 3676: a line that ends in a space goes on in the next, and a leading space is padding."""
    return re.sub(r"(?<!\n--) \n(?![>\n])", joint, re.sub(r"(?m)^ ", "", text))


def _header(message: Message, name: str) -> str:
    raw = next((str(value) for key, value in message.raw_items() if key.lower() == name), "")
    return " ".join(decoded_words(raw[:20_000]).split())


def decoded_words(raw: str) -> str:
    """RFC 2047, or the bare UTF-8 that many programs write."""
    if raw.isascii() and "=?" in raw:
        with suppress(MessageError):
            words = decode_header(raw)
            return "".join(it if isinstance(it, str) else _decoded(it, charset) for it, charset in words)
    return _decoded(raw.encode(errors="surrogateescape"), None)


def _decoded(data: bytes, charset: str | None) -> str:
    with suppress(LookupError, ValueError):
        # Mail that claims one of these is often in Windows-1252.
        if charset and charset.lower() not in ("us-ascii", "utf-8"):
            return data.decode(charset, "replace").encode(errors="replace").decode()
    return decode(data)


def _sent(message: Message) -> int:
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(_header(message, "date")):
            return max(0, min(mktime_tz(date), 1 << 40))
    return 0
