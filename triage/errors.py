"""Errors in what a user sent."""

from kb.errors import InputError as InputError
from kb.errors import TriageError


class EmptyInputError(InputError):
    """The input holds nothing but white space."""


class FloodError(TriageError):
    """Too much at once. The same request may succeed later."""

    def __init__(self, message: str, retry_seconds: int = 1) -> None:
        super().__init__(message)
        self.retry_seconds = retry_seconds
