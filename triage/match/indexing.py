"""Derives from an entry the probes by which it is found, and from an incident the terms to look up."""

import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from kb.codec import entry_to_mapping
from kb.entry import Entry, Pattern
from kb.index import Indexer, Probe
from triage.match.align import bare
from triage.model import Incident, Signature
from triage.parse.signature import sign
from triage.parse.words import message_template

# Raise this with any change to parsing, roles or terms: stored indexes are then derived again.
RULES = "3"
_TOP_FUNCTIONS = 8


class Sample(NamedTuple):
    """The signature of a log that an entry has seen."""

    signature: Signature
    same: bool
    first: bool  # the entry's leading sample; a ticket's later traces are often fallout
    confirmed: bool


def probes_of(entry: Entry) -> Iterator[Probe]:
    from triage.parse.excerpts import read_excerpt

    for pattern in entry.patterns:
        yield _written(pattern, entry)
    leader = None
    for seen in entry.seen:
        if incident := read_excerpt(seen.log):
            signature = sign(incident)
            leader = leader or signature
            one_source = (
                signature.kind == leader.kind == "message" and signature.words[:1] == leader.words[:1]
            )
            first = signature is leader or one_source or entry.origin is None or seen.confirmed
            leading = (
                (message_template(incident.message),) if incident.kind == "message" and seen.same else ()
            )
            data = json.dumps(
                {"sample": [signature, seen.same, first, seen.confirmed]}, separators=(",", ":")
            )
            yield Probe(data, tuple(signature_terms(signature)), leading)


INDEXER = Indexer(RULES, probes_of)


def _written(pattern: Pattern, entry: Entry) -> Probe:
    terms = [f"f:{bare(function)}" for function in pattern.stack] + [f"t:{text}" for text in pattern.messages]
    if not terms:
        terms = [f"k:{kind}" for kind in pattern.kind]
    alone = not pattern.stack and (not pattern.kind or "message" in pattern.kind)
    nearby = (*pattern.messages, *pattern.requires, *pattern.supporting, *pattern.excluding, *entry.fallout)
    data = json.dumps({"pattern": entry_to_mapping(pattern)}, separators=(",", ":"))
    return Probe(
        data,
        tuple(f"={term}" for term in terms),
        pattern.messages if alone else (),
        nearby,
        entry.severity == "harmless",
    )


def read_probe(data: str) -> Pattern | Sample:
    stored = json.loads(data)
    if "pattern" in stored:
        given: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in stored["pattern"].items()
        }
        return Pattern(**given)
    fields, *flags = stored["sample"]
    return Sample(Signature._make(tuple(f) if isinstance(f, list) else f for f in fields), *flags)


def signature_terms(signature: Signature) -> set[str]:
    """Pairs keep an entry within reach when each of its functions and words is in thousands of others."""
    functions = [bare(function) for function in signature.functions[:_TOP_FUNCTIONS]]
    words = signature.words[:_TOP_FUNCTIONS]
    terms = {*functions, *map("<".join, pairwise(functions)), *signature.names}
    terms |= {" ".join(pair) for pair in pairwise(words)} | {f"{word} " for word in words if len(word) > 5}
    whole = (
        signature.inferred_kind,
        *functions[:5],
        *signature.names,
        *(() if functions else signature.words),
    )
    return terms | {"|".join(whole)}


def pattern_terms(incident: Incident, signature: Signature) -> set[str]:
    """The terms of written patterns. They start with `=`, and every probe that has one is tried."""
    frames = (frame for frame in incident.frames if frame.reliable or signature.guessed)
    terms = {f"=f:{bare(frame.function)}" for frame in frames} | {f"=t:{m.template}" for m in incident.hits}
    return terms | {f"=k:{signature.kind}", f"=k:{signature.inferred_kind}"}
