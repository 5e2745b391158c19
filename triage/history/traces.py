"""Finds the traces that a history entry keeps."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from kb.entry import Seen
from kb.errors import TriageError
from triage.history.remarks import without_remarks
from triage.model import Incident
from triage.parse.excerpts import Excerpt, excerpts, might_hold_log, read_excerpt
from triage.parse.profile import Profile, profile_of
from triage.parse.signature import name_of, sign
from triage.redact import Redactor

MOST_TRACES = 3


def traces_in(texts: Iterable[str]) -> tuple[Seen, ...]:
    """Returns the first distinct traces, redacted. Later ones are often fallout, or another bug."""
    return tuple(islice(_traces(texts), MOST_TRACES))


def _traces(texts: Iterable[str]) -> Iterator[Seen]:
    fingerprints = set()
    for text in filter(might_hold_log, texts):
        with suppress(TriageError):  # it is not text
            for excerpt in excerpts(text, prose=True):
                if excerpt.fingerprint not in fingerprints and _is_trace(excerpt.incident):
                    fingerprints.add(excerpt.fingerprint)
                    yield _seen(excerpt, text)


def _seen(excerpt: Excerpt, text: str) -> Seen:
    """Where cutting remarks or redacting would change the other facts, they are kept beside the log."""
    redactor = Redactor(hosts=[excerpt.incident.stamp.host])
    log = redactor.redact(without_remarks(excerpt.log, text))
    facts = profile_of(excerpt.incident, excerpt.signature)._replace(words=())
    if (again := read_excerpt(log)) and _place(profile_of(again, sign(again))) == _place(facts):
        return Seen(log)
    return Seen(redactor.redact(excerpt.log), profile=facts.to_dict())


def _place(profile: Profile) -> object:
    return profile.kind, profile.functions, profile.names


def _is_trace(incident: Incident) -> bool:
    """A bare message would become an anchor, and change what the parser finds in every log."""
    signature = sign(incident)
    return incident.kind != "message" and bool(signature.functions or name_of(signature, "expr"))
