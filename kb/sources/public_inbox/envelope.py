"""A quick look at a raw mail. Most mails need no more, and a full parse takes twenty times as long."""

import binascii
import re
from contextlib import suppress
from typing import NamedTuple

from kb.sources.mbox.mail import decoded_words

_WANTED = (
    b"message-id", b"subject", b"from", b"date", b"references", b"in-reply-to",
    b"content-type", b"content-transfer-encoding",
)  # fmt: skip
_NEEDLES = tuple(b"\n%s:" % name for name in _WANTED)
_FIELD = re.compile(rb".*(?:\n[ \t].*)*")
_ID = re.compile(r"<([^<>\s]{1,500})>")


class Envelope(NamedTuple):
    id: str
    subject: str
    sender: str
    ancestors: list[str]  # the thread's root first, the parent last
    fields: list[bytes]  # the values of the headers in `_WANTED`
    encoded_body: bytes

    @property
    def is_multipart(self) -> bool:
        return b"multipart/" in self.fields[6].lower()

    def body(self) -> bytes:
        """The body without its transfer encoding. The parts of a multipart mail stay encoded."""
        encoding = self.fields[7].lower()
        with suppress(binascii.Error):
            if b"quoted" in encoding:
                return binascii.a2b_qp(self.encoded_body)
            if b"base64" in encoding:
                return binascii.a2b_base64(self.encoded_body)
        return self.encoded_body

    def essentials(self) -> bytes:
        """The mail without the headers that relays add, which are most of the cost of parsing it."""
        headers = (b"%s:%s\n" % it for it in zip(_WANTED, self.fields, strict=True) if it[1])
        return b"".join((*headers, b"\n", self.encoded_body))


def read_envelope(raw: bytes) -> Envelope:
    if raw.find(b"\r\n", 0, 1000) >= 0:
        raw = raw.replace(b"\r\n", b"\n")
    head, _, body = raw.partition(b"\n\n")
    lower = b"\n" + head.lower()
    fields = []
    for needle in _NEEDLES:
        start = lower.rfind(needle)  # relays add their headers at the top
        found = _FIELD.match(head, start + len(needle) - 1) if start >= 0 else None
        fields.append(found[0][:20_000] if found else b"")
    own = fields[0].decode(errors="replace")
    ancestors = _ID.findall(fields[4].decode(errors="replace"))
    ancestors += _ID.findall(fields[5].decode(errors="replace"))[:1]
    return Envelope(
        found_id[1] if (found_id := _ID.search(own)) else own.strip(),
        _words(fields[1]),
        _words(fields[2]),
        ancestors,
        fields,
        body,
    )


def _words(field: bytes) -> str:
    text = field[:2000].decode(errors="replace")
    return " ".join((decoded_words(text) if "=?" in text else text).split())
