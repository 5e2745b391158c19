"""Reads one part of a task: a slice of a plain file, or a share of the blocks of any other."""

import os
from collections.abc import Iterator
from itertools import count
from typing import IO

from triage.errors import InputError
from triage.read.blocks import LOOK_AHEAD, LOOK_BEHIND, Block, count_breaks, make_block
from triage.read.cases import read_file
from triage.read.files import Item, Piece, Unread
from triage.read.markup import unpack
from triage.scan.plan import Slice, Stripe

_LONGEST_LINE = 64 << 10  # a slice's edge falls inside a line longer than this


def read_part(part: Slice | Stripe) -> Iterator[Item]:
    if isinstance(part, Stripe):
        turns = count()
        for item in read_file(part.source):
            if (next(turns) % part.of if isinstance(item, Piece) else 0) == part.number:
                yield item
        return
    try:
        with part.source.open() as file:
            yield _read_slice(file, part)
    except OSError as error:
        yield Unread(part.source.name, error.strerror or str(error))
    except InputError as error:
        yield Unread(part.source.name, str(error))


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
