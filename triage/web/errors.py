"""Refusals that have an HTTP status of their own. Any other `TriageError` is a 400."""

from kb.errors import DatabaseError, NotFoundError, TriageError
from triage.errors import FloodError


class NoTokenError(TriageError):
    """The token is missing or wrong."""


class ForbiddenError(TriageError):
    """No retry with this token, or from this place, will help."""


class SlowBodyError(TriageError):
    """The body did not arrive in time."""


class TooLargeError(TriageError):
    """The body, or the text that it expands to, is past the limit."""


class UnsupportedError(TriageError):
    """The body is wrapped in a way that the server does not unwrap."""


class WorkerError(TriageError):
    """A worker ran out of time, or died."""


_STATUSES = {
    NoTokenError: 401, ForbiddenError: 403, NotFoundError: 404, SlowBodyError: 408, TooLargeError: 413,
    UnsupportedError: 415, FloodError: 429, WorkerError: 503, DatabaseError: 503,
}  # fmt: skip


def status_of(error: TriageError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)


def too_large(what: str, limit: int) -> TooLargeError:
    return TooLargeError(
        f"{what} is larger than this server's limit of {limit >> 20} MiB; `triage paste` reads any size"
    )
