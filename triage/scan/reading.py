"""The blocks of a task: a slice of a plain file, or the logs in a stream. Nothing is unpacked to disk."""

import os
import sys
import tarfile
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import count
from pathlib import Path
from typing import IO, Any, NamedTuple, Self, cast

from kb.streams import Peeked, decompressed
from triage.errors import EmptyInputError, InputError
from triage.group.hosts import is_worth_reading
from triage.read.blocks import LOOK_AHEAD, LOOK_BEHIND, Block, count_breaks, make_block, read_blocks
from triage.read.markup import unpack
from triage.read.source import FREE_EXPANSION, MAX_RATIO, TruncatedInputError, read_chunks
from triage.scan.plan import STDIN, Slice, Stripe, Unread

MOST_NESTED = 3  # archives within archives; `sos collect` makes two
_LONGEST_LINE = 64 << 10  # a slice's edge falls inside a line longer than this
_LONGEST_HEADER = 1 << 20
_READ_BYTES = 256 << 10


class Piece(NamedTuple):
    log: str
    modified: float
    offset: int  # lines are numbered from this byte of the file
    block: Block
    lines: int = 0  # to add to the line numbers of the slices after it


def read_pieces(part: Slice | Stripe, report: Callable[[Unread], None]) -> Iterator[Piece]:
    source = part.source
    try:
        with nullcontext(sys.stdin.buffer) if source.path == STDIN else Path(source.path).open("rb") as file:
            if isinstance(part, Slice):
                yield _read_slice(file, part)
                return
            turns = count()
            reader = _StreamReader(file, report if part.number == 0 else lambda unread: None)
            pieces = reader.pieces(reader.outer, source.name, source.modified, 0, source.named)
            yield from (piece for piece in pieces if next(turns) % part.of == part.number)
    except OSError as error:
        report(Unread(source.name, error.strerror or str(error)))
    except InputError as error:
        report(Unread(source.name, str(error)))


def _read_slice(file: IO[bytes], part: Slice) -> Piece:
    low = max(part.start - LOOK_BEHIND, 0)
    start, end = (_edge(file, at, part.source.size) - low for at in (part.start, part.end))
    data = os.pread(file.fileno(), min(end + LOOK_AHEAD, part.source.size - low), low)
    if len(data) < end:
        raise InputError("the file shrank while it was being read")
    if data[end - 1 : end] != b"\n":  # an edge inside a line is a break in it, so no margin crosses that
        data = data[:end]
    if start and data[start - 1 : start] != b"\n":
        data, start, end = data[start:], 0, end - start
    if unpack(data) is data:
        breaks, before_start = count_breaks(data), data.count(b"\n", 0, start)
        lines = breaks[-1] - before_start - data.count(b"\n", end)
        owned = range(1, 1 + lines + (data[end - 1 : end] != b"\n"))
        block = Block(data, 1 - before_start, owned, breaks=breaks)
    else:  # repairs may add or remove lines, so each side of an edge gets its own
        before, body, after = map(unpack, (data[:start], data[start:end], data[end:]))
        block, lines = make_block(before, body, after, 1), body.count(b"\n")
        block = block if body else block._replace(owned=range(0))
    return Piece(part.source.name, part.source.modified, part.start, block, lines)


def _edge(file: IO[bytes], offset: int, size: int) -> int:
    """The start of the first line at or after `offset`. The slices on both sides find the same."""
    if offset in (0, size):
        return offset
    ahead = os.pread(file.fileno(), min(_LONGEST_LINE, size - offset + 1), offset - 1)
    return offset + max(ahead.find(b"\n"), 0)


class _ExpandsTooMuchError(Exception):
    """Ends the whole file, where an `InputError` ends one member."""


class _StreamReader:
    def __init__(self, file: IO[bytes], report: Callable[[Unread], None]) -> None:
        self.outer = Peeked(file)
        self._report = report
        self._expanded = 0

    def pieces(self, stream: Any, name: str, modified: float, depth: int, named: bool) -> Iterator[Piece]:
        started = False
        try:
            source = decompressed(Peeked(stream))
            if source.head.startswith(b"ustar", 257):
                started = True
                yield from self._members(source, name, depth)
                return
            for block in read_blocks(read_chunks(cast(IO[bytes], _Metered(source, self._meter)))):
                started = True
                yield Piece(name, modified, 0, block)
        except EmptyInputError as error:
            self._report(Unread(name, str(error), damaged=False))
        except InputError as error:
            self._report(Unread(name, str(error), named or started or isinstance(error, TruncatedInputError)))
        except _ExpandsTooMuchError:
            if depth:
                raise
            self._report(Unread(name, f"the input expands more than {MAX_RATIO} times; decompress it first"))

    def _meter(self, size: int) -> None:
        self._expanded += size
        if self._expanded > max(FREE_EXPANSION, MAX_RATIO * self.outer.total):
            raise _ExpandsTooMuchError

    def _members(self, source: Peeked, name: str, depth: int) -> Iterator[Piece]:
        if depth == MOST_NESTED:
            raise TruncatedInputError(f"archives are nested more than {MOST_NESTED} deep")
        stream = _Metered(source, self._meter, forgiving=True)
        try:
            with tarfile.open(fileobj=cast(IO[bytes], stream), mode="r|", tarinfo=_StrictHeader) as archive:
                while member := archive.next():
                    cast(Any, archive).members.clear()  # tarfile would remember every one
                    path = f"{name}/{member.name.removeprefix('./').lstrip('/')}"
                    if member.isreg() and member.size and not member.issparse() and is_worth_reading(path):
                        content = _Member(archive.fileobj, member.size)
                        yield from self.pieces(content, path, member.mtime, depth + 1, False)
        except (tarfile.TarError, ValueError, RecursionError) as error:
            raise stream.failure or TruncatedInputError("the archive is cut short or damaged") from error
        while stream.read(_READ_BYTES):  # a compressor's checksum comes last
            pass
        if stream.failure:
            raise stream.failure


class _Metered:
    """With `forgiving`, damage reads as the end, since tarfile drops what it holds on an error."""

    def __init__(self, source: Peeked, meter: Callable[[int], None], forgiving: bool = False) -> None:
        self._source, self._meter, self._forgiving = source, meter, forgiving
        self.failure: TruncatedInputError | None = None

    def read(self, size: int) -> bytes:
        try:
            data = b"" if self.failure else self._source.read(size)
        except TruncatedInputError as error:
            if not self._forgiving:
                raise
            self.failure, data = error, b""
        self._meter(len(data))
        return data


class _Member:
    """Unlike `extractfile`, gives what there is of a member that is cut short."""

    def __init__(self, archive: Any, size: int) -> None:
        self._archive, self._left = archive, size

    def read(self, size: int) -> bytes:
        data: bytes = self._archive.read(min(size, self._left, _READ_BYTES))
        if self._left and not data:
            raise TruncatedInputError("the archive ends inside this file")
        self._left -= len(data)
        return data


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
