"""Finds the traces that a history entry keeps."""

from collections.abc import Iterable

from kb.entry import Seen
from kb.errors import TriageError
from triage.parse.excerpts import Excerpt, excerpts, might_hold_log
from triage.parse.signature import name_of
from triage.redact import Redactor

MOST_TRACES = 3


def traces_in(texts: Iterable[str]) -> tuple[Seen, ...]:
    """Returns the first distinct traces, redacted. Later ones are often fallout, or another bug."""
    found: dict[str, Excerpt] = {}
    for text in filter(might_hold_log, texts):
        try:
            for excerpt in filter(_is_trace, excerpts(text, prose=True)):
                found.setdefault(excerpt.fingerprint, excerpt)
        except TriageError:  # not text
            continue
        if len(found) >= MOST_TRACES:
            break
    if not (kept := list(found.values())[:MOST_TRACES]):
        return ()
    redactor = Redactor(hosts=[excerpt.incident.stamp.host for excerpt in kept])
    return tuple(Seen(redactor.redact(excerpt.log)) for excerpt in kept)


def _is_trace(excerpt: Excerpt) -> bool:
    """A bare message would become an anchor, and change what the parser finds in every log."""
    signature = excerpt.signature
    return excerpt.incident.kind != "message" and bool(signature.functions or name_of(signature, "expr"))
