"""Decompression and text decoding, for logs, entry files and exports alike."""

import codecs
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from kb.errors import InputError, TruncatedInputError

MAX_LAYERS = 2
_HEAD_BYTES = 16384
_STRAY_BYTES = "kb-windows-1252"  # an error handler: one log can mix UTF-8 with older programs' bytes
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
# Each format's magic numbers, and the standard module that reads it.
_FORMATS = {
    "gzip": ((b"\x1f\x8b",), "gzip"),
    "xz": ((b"\xfd7zXZ\0",), "lzma"),
    "bzip2": (tuple(b"BZh%d" % level for level in range(1, 10)), "bz2"),
    "zstd": ((b"\x28\xb5\x2f\xfd",), "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"),
}


def _as_windows_1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_STRAY_BYTES, _as_windows_1252)


def decode(data: bytes) -> str:
    """Decodes UTF-8, taking any invalid byte as Windows-1252."""
    return data.decode("utf-8", _STRAY_BYTES)


def wide_encoding(head: bytes) -> str | None:
    """Names the form of UTF-16 or UTF-32 that a file starts in, if any."""
    if b"\0" not in head.strip(b"\0") and not head.startswith((codecs.BOM_LE, codecs.BOM_BE)):
        return None  # spares ordinary files the import
    # The library takes colour codes for noise, so it only sees what is not plainly Latin text.
    for encoding in ("utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"):
        start = head[:512].decode(encoding, "replace")
        if "\0" not in start and sum(letter < "\u0100" for letter in start) > 0.9 * len(start):
            return encoding[:6] if start.startswith("\ufeff") else encoding
    from charset_normalizer import from_bytes

    match = from_bytes(head[: len(head) & ~1], cp_isolation=_WIDE).best()
    return match.encoding if match else None


def compression_of(head: bytes) -> str | None:
    """Names the compression format that a file starts in, if any."""
    return next((name for name, (magic, _) in _FORMATS.items() if head.startswith(magic)), None)


class Peeked(io.BufferedIOBase):
    """A stream that shows its first bytes in `head`, even on a pipe, and counts what is read in `total`."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.total = 0
        self.head = b""
        self._failure: TruncatedInputError | None = None
        try:
            while len(self.head) < _HEAD_BYTES and (more := self._read(_HEAD_BYTES)):
                self.head += more
        except TruncatedInputError as error:
            self._failure = error
        self._unread = self.head

    def _read(self, size: int) -> bytes:
        try:
            data: bytes = self._stream.read(size)
        except OSError as error:
            raise InputError(f"cannot read the input: {error.strerror or error}") from error
        return data

    def read(self, size: Any = _HEAD_BYTES) -> bytes:
        if self._failure and not self._unread:
            raise self._failure
        data, self._unread = self._unread[:size] or self._read(size), self._unread[size:]
        self.total += len(data)
        return data

    read1 = read

    def readable(self) -> bool:
        return True


class _Decompressed(Peeked):
    def __init__(self, source: Peeked, name: str) -> None:
        module = import_module(_FORMATS[name][1])
        own_errors = (getattr(module, error, OSError) for error in ("LZMAError", "ZstdError"))
        self._name = name
        self._errors: tuple[type[Exception], ...] = (EOFError, OSError, zlib.error, *own_errors)
        super().__init__(module.open(source))

    def _read(self, size: int) -> bytes:
        try:
            data: bytes = self._stream.read1(size)  # `read` would drop what it holds on an error
        except self._errors as error:
            raise TruncatedInputError(f"the {self._name} data is cut short or damaged") from error
        return data


def decompressed(source: Peeked) -> Peeked:
    """Removes any compression. Damaged data raises `TruncatedInputError` after what precedes it is read."""
    for _ in range(MAX_LAYERS):
        if name := compression_of(source.head):
            source = _Decompressed(source, name)
    if compression_of(source.head):
        raise TruncatedInputError(f"the input is compressed more than {MAX_LAYERS} times over")
    return source


@contextmanager
def open_text(path: Path, errors: str = _STRAY_BYTES) -> Iterator[IO[str]]:
    """Opens a text file of any compression, encoding and line ends. Its errors name the file."""
    try:
        with path.open("rb") as file:
            source: Any = decompressed(Peeked(file))
            if source.head.startswith(b"PK\x03\x04"):
                raise InputError("is a zip archive or a workbook: unpack it, or save it as CSV")
            yield io.TextIOWrapper(source, wide_encoding(source.head) or "utf-8-sig", errors)
    except (OSError, UnicodeError, InputError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def bounded_lines(stream: IO[str], longest: int) -> Iterator[str]:
    """Yields lines, a longer one in pieces, so that a file without line ends cannot fill the memory."""
    return iter(lambda: stream.readline(longest), "")
