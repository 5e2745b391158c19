"""Refusals that have an HTTP status of their own. Any other `TriageError` is a 400."""

from kb.errors import DatabaseError, NotFoundError, TriageError
from triage.errors import FloodError


class RefusedError(TriageError):
    """A request that gets no answer, with the status that says why."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


class TooLargeError(TriageError):
    """The body, or the text that it expands to, is past the limit."""


_STATUSES = {NotFoundError: 404, TooLargeError: 413, FloodError: 429, DatabaseError: 503}


def status_of(error: TriageError) -> int:
    if isinstance(error, RefusedError):
        return error.status
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)


def too_large(what: str, limit: int) -> TooLargeError:
    return TooLargeError(
        f"{what} is larger than this server's limit of {limit >> 20} MiB; `triage paste` reads any size"
    )
