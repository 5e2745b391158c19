"""The conversation in a terminal, with no chat service."""

import asyncio
import os
import re
import select
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from triage.chat.bot import Bot
from triage.chat.intent import without_trigger
from triage.chat.layout import PLAIN, render
from triage.chat.message import FILE_TOO_LARGE, MAX_FILE_BYTES, Attachment, Message, Settings
from triage.errors import InputError
from triage.read.source import decode

CHANNEL = "console"
_PASTE_GAP_SECONDS = 0.2


def converse(settings: Settings, texts: Iterable[str]) -> Iterator[str | None]:
    """Yields the bot's answer to each message, or None where it stays silent."""
    with asyncio.Runner() as runner, closing(Bot(settings)) as bot:
        for number, typed in enumerate(texts):
            text, named = without_trigger(typed)
            files: tuple[Attachment, ...] = ()
            if attached := re.fullmatch(r"/file +(.+)", text.strip()):
                path = Path(os.path.expanduser(attached[1]))  # noqa: PTH111 - never raises
                text, files = "", (Attachment(path.name, partial(_read, path)),)
            addressed = named or CHANNEL not in settings.watched
            reply = runner.run(
                bot.reply_to(Message(str(number), CHANNEL, "you", text, addressed, files=files))
            )
            yield render(reply.sections, PLAIN) if reply else None


def split_messages(text: str) -> list[str]:
    """Splits text into messages at lines that hold only a full stop."""
    return [part for part in re.split(r"(?m)^\.\r?$", text) if part.strip()]


def typed_messages(terminal: int) -> Iterator[str]:
    """Lines that arrive together were pasted, and make one message."""
    while data := os.read(terminal, 1 << 16):
        chunks = [data]
        while data and select.select([terminal], [], [], _PASTE_GAP_SECONDS)[0]:
            chunks.append(data := os.read(terminal, 1 << 16))
        yield from split_messages(decode(b"".join(chunks)))
        if not data:
            return


async def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(getattr(error, "strerror", None) or "that is no file name") from error
    if len(data) > MAX_FILE_BYTES:
        raise InputError(FILE_TOO_LARGE)
    return data
