"""Lists the members of a tar or zip archive as streams. Nothing is unpacked to disk."""

import calendar
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any, Self, cast

from triage.errors import InputError
from triage.read.files import File
from triage.read.source import TruncatedInputError

_LONGEST_HEADER = 1 << 20
_READ_BYTES = 256 << 10
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ValueError,
    OSError,
    NotImplementedError,
    OverflowError,
)


def tar_members(source: Any, prefix: str) -> Iterator[File]:
    """Yields every member. One that is not a regular file has no size. Raises `TruncatedInputError`."""
    stream = _Forgiving(source)
    try:
        with tarfile.open(fileobj=cast(IO[bytes], stream), mode="r|", tarinfo=_StrictHeader) as archive:
            while member := archive.next():
                cast(Any, archive).members.clear()  # tarfile would remember every one
                size = member.size * member.isreg()
                # A sparse member's data comes without its holes, which no log needs.
                stored = sum(length for _, length in cast(Any, member.sparse)) if member.issparse() else size
                content = _TarMember(archive.fileobj, min(stored, archive.offset - member.offset_data))
                yield File(_name(prefix, member.name), "", size, member.mtime, content=content)
    except (tarfile.TarError, ValueError, IndexError, RecursionError) as error:
        raise stream.failure or TruncatedInputError("the archive is cut short or damaged") from error
    while stream.read(_READ_BYTES):  # a compressor's checksum comes last
        pass
    if stream.failure:
        raise stream.failure


def zip_members(stream: IO[bytes], prefix: str) -> Iterator[File]:
    """Yields every member of a seekable stream, as `tar_members` does."""
    try:
        archive = zipfile.ZipFile(stream)
    except _ZIP_ERRORS as error:
        raise TruncatedInputError("the zip archive is cut short or damaged") from error
    if "[Content_Types].xml" in archive.NameToInfo or "mimetype" in archive.NameToInfo:
        raise InputError("the input is an office document, not a log. Save it as text")
    for member in archive.infolist():
        size = 0 if stat.S_ISLNK(member.external_attr >> 16) else member.file_size
        year, month, *rest = member.date_time
        modified = calendar.timegm((year, min(max(month, 1), 12), *rest))
        yield File(_name(prefix, member.filename), "", size, modified, content=_ZipMember(archive, member))


def _name(prefix: str, path: str) -> str:
    return prefix + path.replace("\\", "/").removeprefix("./").lstrip("/")


class _Forgiving:
    """Damage reads as the end, since tarfile drops what it holds on an error."""

    def __init__(self, source: Any) -> None:
        self._source = source
        self.failure: TruncatedInputError | None = None

    def read(self, size: int) -> bytes:
        try:
            return b"" if self.failure else cast(bytes, self._source.read(size))
        except TruncatedInputError as error:
            self.failure = error
            return b""


class _TarMember:
    """Unlike `extractfile`, gives what there is of a member that is cut short."""

    def __init__(self, archive: Any, size: int) -> None:
        self._archive, self._left = archive, max(size, 0)

    def read(self, size: int) -> bytes:
        data: bytes = self._archive.read(min(size, self._left, _READ_BYTES))
        if self._left and not data:
            raise TruncatedInputError("the archive ends inside this file")
        self._left -= len(data)
        return data


class _ZipMember:
    """Opens at the first read, so that a member that nobody wants costs nothing and cannot fail."""

    def __init__(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
        self._archive, self._member = archive, member
        self._stream: IO[bytes] | None = None

    def read(self, size: int) -> bytes:
        if self._member.flag_bits & 1:
            raise TruncatedInputError("it is encrypted; unpack the archive with its password")
        # zipfile inflates the other methods with no bound on memory.
        if self._member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise TruncatedInputError(
                "it is compressed with something other than deflate; unpack the archive"
            )
        try:
            self._stream = self._stream or self._archive.open(self._member)
            return self._stream.read(min(size, _READ_BYTES))
        except _ZIP_ERRORS as error:
            raise TruncatedInputError("its data in the zip archive is damaged") from error


class _StrictHeader(tarfile.TarInfo):
    """tarfile takes a damaged or missing header for the archive's end, and says nothing."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        try:
            header = super().frombuf(buf, encoding, errors)
        except tarfile.HeaderError as error:
            if buf == bytes(tarfile.BLOCKSIZE):
                raise
            raise tarfile.ReadError(str(error)) from error
        if header.size < 0 or (header.type in b"LKxgX" and header.size > _LONGEST_HEADER):
            raise tarfile.ReadError("a header of impossible size")
        return header
