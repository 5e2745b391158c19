"""The bot's own log, which holds no paste and no secret."""

import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from triage.render.safe import printable

LOG = logging.getLogger("triage.chat")


def describe(error: BaseException) -> str:
    """Returns an error's type and location, but not its text, which may quote a message or secret URL."""
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {'/'.join(Path(frames[-1].filename).parts[-2:])}:{frames[-1].lineno}" if frames else ""
    return type(error).__name__ + place


class _PrivateFormatter(logging.Formatter):
    """Logs only the source of a library's warning, since its text may quote a whole request."""

    def format(self, record: logging.LogRecord) -> str:
        if record.name == LOG.name:
            return f"triage: {printable(record.getMessage())}"
        error = record.exc_info[1] if record.exc_info else None
        place = describe(error) if error else f"{record.filename}:{record.lineno}"
        return f"triage: {record.levelname.lower()} from {record.name} ({place})"


@contextmanager
def private_logging() -> Iterator[None]:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_PrivateFormatter())
    LOG.setLevel(logging.INFO)
    logging.getLogger("nio.responses").setLevel(logging.ERROR)  # it warns of each refusal, which is handled
    logging.getLogger().addHandler(handler)
    try:
        yield
    finally:
        logging.getLogger().removeHandler(handler)
