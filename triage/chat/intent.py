"""Classifies what a user typed."""

import re

from triage.parse.excerpts import might_hold_log

_MOST_QUERY_CHARACTERS = 200
_MOST_REFERRING_WORDS = 8
_REFERRING_WORDS = frozenset(
    ("a", "about", "above", "an", "any", "at", "bug", "can", "check", "have", "here", "idea", "ideas", "is",
     "it", "known", "log", "look", "one", "please", "s", "see", "that", "the", "this", "thoughts", "trace",
     "what", "you")
)  # fmt: skip
_TRIGGER = re.compile(r"\s*[!@]triage(?![\w.-])[:,]?[ \t]*", re.IGNORECASE)


def is_paste(text: str) -> bool:
    """Returns whether the text is a pasted log, rather than a few words to look up."""
    text = text.strip(" \t\r\n`")
    return len(text) > _MOST_QUERY_CHARACTERS or "\n" in text or might_hold_log(text)


def is_help(text: str) -> bool:
    return text.strip(" \t\r\n`!.").lower() in ("help", "--help", "-h", "hi", "hello")


def refers_back(text: str) -> bool:
    """Returns whether the text only refers to an earlier message, like "what is this?"."""
    if is_paste(text):
        return False
    words = re.findall(r"\w+", text.lower())
    return len(words) <= _MOST_REFERRING_WORDS and _REFERRING_WORDS.issuperset(words)


def without_trigger(text: str) -> tuple[str, bool]:
    """Returns the text after a leading `!triage` or `@triage`, and whether there was one."""
    found = _TRIGGER.match(text)
    return (text[found.end() :], True) if found else (text, False)
