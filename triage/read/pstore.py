"""Puts together the logs that pstore saved in parts, one part to a file."""

import zlib
from collections.abc import Iterator, Sequence

from triage.errors import InputError
from triage.read.files import File, Unread
from triage.read.regex import regex

MAX_PSTORE_BYTES = 64 << 20  # of all the parts


def read_pstore(parts: Sequence[File]) -> Iterator[File | Unread]:
    """Yields one log for each record, under the name of its newest part."""
    records: list[dict[int, File]] = []
    room = MAX_PSTORE_BYTES
    latest: dict[str, dict[int, File]] = {}
    for part in sorted(parts, key=lambda part: int(regex(r"-(\d+)").findall(part.name)[-1][:30])):
        try:
            data = _content(part, room)
        except (OSError, InputError) as error:
            yield Unread(part.name, getattr(error, "strerror", None) or str(error))
            continue
        if (room := room - len(data)) < 0:
            yield Unread(part.name, f"the pstore holds more than the limit of {MAX_PSTORE_BYTES >> 20} MiB")
            break
        header = regex(r"(?:<\d>)?(\w{3,12}#\d{1,6}) Part(\d{1,4})\r?\n").match(data[:40].decode("latin-1"))
        record, number = (header[1], int(header[2])) if header else (part.name, 1)
        if record not in latest or number in latest[record]:  # every boot counts its records from 1
            latest[record] = {}
            records.append(latest[record])
        latest[record][number] = part._replace(content=data[header.end() if header else 0 :])
    for numbered in records:
        oldest_first = [numbered[number] for number in sorted(numbered, reverse=True)]
        text = b"".join(part.content.removesuffix(b"\n") + b"\n" for part in oldest_first)
        yield oldest_first[-1]._replace(content=text, path="")


def _content(part: File, room: int) -> bytes:
    """Returns the part's text, or just enough of it to exceed `room`."""
    data = bytearray()
    with part.open() as stream:
        while len(data) <= room and (chunk := stream.read(1 << 16)):
            data += chunk
    return _inflated(bytes(data), room) if part.name.endswith(".enc.z") else bytes(data)


def _inflated(data: bytes, room: int) -> bytes:
    """Kernels write deflate data, older ones with zlib's header."""
    for window in (zlib.MAX_WBITS, -zlib.MAX_WBITS):
        try:
            if text := zlib.decompressobj(window).decompress(data, room + 1):
                return text
        except zlib.error:
            continue
    raise InputError("this pstore record is damaged, or compressed with something other than deflate")
