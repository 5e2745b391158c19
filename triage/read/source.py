"""A stream of any compression and encoding, as UTF-8 chunks. Binary files are refused here."""

import codecs
import io
from collections.abc import Iterator
from typing import IO

from kb.errors import TruncatedInputError as TruncatedInputError
from kb.streams import Peeked, compression_of, decompressed, wide_encoding
from kb.streams import decode as decode
from triage.errors import EmptyInputError, InputError

MAX_BYTES = 16 << 30
MAX_RATIO = 1000  # of decompressed to compressed size, once past FREE_EXPANSION
FREE_EXPANSION = 256 << 20
MAX_NUL_RUN = 1 << 30  # a crash leaves megabytes of them in a log; /dev/zero never ends
CHUNK_BYTES = 2 << 20

_VMCORE = (
    "a kernel dump, not a log. Get its log with `vmcore-dmesg VMCORE`, `makedumpfile --dump-dmesg"
    " VMCORE dmesg.txt`, or `log` in crash(8); kdump often saves vmcore-dmesg.txt beside it"
)
_PICTURE = "a picture, not a log. Type or OCR the text in it, or get it with `journalctl -k -b -1`"
_BINARY = (
    (0, b"\x7fELF", f"an ELF file. If it is a vmcore, it is {_VMCORE}"),
    (0, b"KDUMP   ", _VMCORE),
    (0, b"DISKDUMP", _VMCORE),
    (0, b"makedumpfile\0", _VMCORE),
    (0, b"LPKSHHRH", "a binary journal. Get its text with `journalctl --file=FILE _TRANSPORT=kernel`"),
    (0, b"PK\x03\x04", "a zip archive or office document. Give one log from it, as text"),
    (0, b"%PDF-", "a PDF. Get its text with `pdftotext -layout FILE -`"),
    (0, b"\x89PNG", _PICTURE),
    (0, b"\xff\xd8\xff", _PICTURE),
    (257, b"ustar", "a tar archive. Give one log from it, or give it to `triage paste`"),
)
_CONTROL = bytes(set(range(1, 32)) - set(b"\a\b\t\n\v\f\r\x1b\x1e"))


def read_text(data: bytes) -> str:
    """Returns the whole text of a small file, decompressed and decoded."""
    return decode(b"".join(read_chunks(io.BytesIO(data))))


def is_plain_text(head: bytes) -> bool:
    """Whether a file that starts so can be read from any offset. Raises `InputError` for a binary."""
    return not compression_of(head) and not _checked_encoding(head)


def read_chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """Yields the text as UTF-8, in chunks that may end anywhere. Raises `InputError`."""
    counted = Peeked(stream)
    source = decompressed(counted)
    wide = _checked_encoding(source.head)
    decoder = codecs.getincrementaldecoder(wide)("replace") if wide else None
    blank, nuls = True, 0
    while chunk := source.read(CHUNK_BYTES):
        if source.total > MAX_BYTES:
            raise InputError(f"the input is larger than the limit of {MAX_BYTES >> 30} GiB")
        if source.total > max(FREE_EXPANSION, MAX_RATIO * counted.total):
            raise InputError(f"the input expands more than {MAX_RATIO} times; decompress it first")
        if decoder:
            chunk = decoder.decode(chunk).encode()
        nuls = nuls + len(chunk) if chunk.endswith(b"\0") and chunk == bytes(len(chunk)) else 0
        if nuls > MAX_NUL_RUN:
            raise InputError(f"the input has more than {MAX_NUL_RUN >> 20:,} MiB of NUL bytes in a row")
        if nuls:
            continue
        if blank:
            chunk = chunk.removeprefix(codecs.BOM_UTF8)
            blank = not chunk.strip(b" \t\r\n\0")
        yield chunk
    if blank:
        raise EmptyInputError("the input is empty")


def _checked_encoding(head: bytes) -> str | None:
    """Refuses a binary file. Returns the encoding of a text file if it is UTF-16 or UTF-32."""
    for offset, magic, what in _BINARY:
        if head.startswith(magic, offset):
            raise InputError(f"the input is {what}")
    if wide := wide_encoding(head):
        return wide
    sample = head.replace(b"\0", b"")
    controls = len(sample) - len(sample.translate(None, _CONTROL))
    if controls > max(0.06 * len(sample), 2):
        raise InputError(
            "the input is binary, not a log. Save one with `dmesg` or `journalctl -k`;"
            " for a vmcore, use `vmcore-dmesg VMCORE`"
        )
    return None
