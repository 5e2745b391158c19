"""Makes untrusted text safe to print."""

from triage.read.regex import regex


def printable(text: str) -> str:
    """Strips terminal escapes, other control characters and marks that reverse the text's direction."""
    if text.isprintable():
        return text
    text = regex(r"(?:\x1b\[|\x9b)[0-?]{0,32}[ -/]{0,4}[@-~]|\x1b\][^\a\x1b\n]{0,512}").sub("", text)
    return regex("[\0-\b\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]").sub("", text)
