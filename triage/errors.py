"""Errors in what a user sent."""

from kb.errors import InputError as InputError
from kb.errors import TriageError


class EmptyInputError(InputError):
    """The input holds nothing but white space."""


class BudgetError(TriageError):
    """An upload unpacks to more than a server allows."""

    def __init__(self, what: str, limit: int) -> None:
        super().__init__(f"{what} is larger than the limit of {limit >> 20} MiB")
        self.what, self.limit = what, limit


class FloodError(TriageError):
    """Too much at once. The same request may succeed later."""

    def __init__(self, message: str, retry_seconds: int = 1) -> None:
        super().__init__(message)
        self.retry_seconds = retry_seconds
