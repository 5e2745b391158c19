"""Errors whose text is fit to show to a user as it stands."""


class TriageError(Exception):
    """Bad input or a bad environment, never a defect in the program."""


class EntryError(TriageError):
    """An entry breaks the format. The text names the field and the reason."""


class DatabaseError(TriageError):
    """A database cannot be used. It has been left as it was."""


class NotFoundError(TriageError):
    """There is no such entry."""


class InputError(TriageError):
    """The input is empty, unreadable, binary or past a limit."""


class TruncatedInputError(InputError):
    """A compressed stream or an archive ends early or is damaged. What came before has been read."""
