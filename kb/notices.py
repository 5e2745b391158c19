"""Tells the user about slow work, such as indexing, without printing from a library."""

from collections.abc import Callable

listeners: list[Callable[[str], None]] = []  # the command line adds one that writes to standard error


def notify(text: str) -> None:
    """Passes one line to the listeners, and logs it to `kb` at level INFO."""
    import logging  # slow to import, and most runs have nothing to say

    logging.getLogger("kb").info(text)
    for listener in listeners:
        listener(text)
