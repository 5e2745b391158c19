"""What passes between a chat service and the bot."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from triage.render.rows import Section

MAX_TEXT_CHARACTERS = 1 << 20  # of one message, and of all the messages of one paste
MAX_FILE_BYTES = 8 << 20
MAX_FILES = 5
FILE_TOO_LARGE = f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB; compress it, or cut it down"


@dataclass(frozen=True)
class Settings:
    db: Path | None = None
    corpus: bool = True
    watched: frozenset[str] = frozenset()  # channels where the bot may speak unasked
    site_channels: frozenset[str] = frozenset()  # channels that may see the site's database
    settle_seconds: float = 2.0  # the wait for the rest of a split paste
    per_minute: int = 20  # questions from one person


class Attachment(NamedTuple):
    name: str
    fetch: Callable[[], Awaitable[bytes]]  # raises `InputError`
    media_type: str = ""


@dataclass(frozen=True)
class Message:
    """`text` is as its sender typed it, without the service's escapes or the bot's name."""

    id: str
    channel: str
    sender: str
    text: str
    addressed: bool = False  # a mention, a direct message or a command
    thread: str = ""  # the id of its thread's first message
    files: tuple[Attachment, ...] = ()
    command: bool = False  # only its sender sees it, and the service is waiting for the answer
    watched: bool = False  # the service itself was set up to show the bot this channel
    sent: float = 0  # for services that deliver out of order
    parent: "Callable[[], Awaitable[Message | None]] | None" = None  # fetches what it replies to


class Reply(NamedTuple):
    sections: Sequence[Section]
    thread: str  # the id of the message to answer under


def remark(text: str) -> list[Section]:
    return [Section("", text, ())]
