"""Pairs of signatures that are one bug, or are not, from the corpus and from imported histories."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from kb.entry import Entry
from tools.training.variants import vary
from triage.match.indexing import signature_terms
from triage.model import Incident, Signature
from triage.parse.excerpts import read_excerpt
from triage.parse.signature import sign

_VARIANTS = 4
_NEIGHBOURS = 4


class Case(NamedTuple):
    bug: str
    incident: Incident
    signature: Signature
    near_misses: tuple[Incident, ...]


class Pair(NamedTuple):
    bug: str  # of the log that is asked about
    asked: Signature
    taught: Signature
    same: bool


def cases_of(entries: Iterable[Entry]) -> list[Case]:
    """One for each entry. Entries that share a ticket or a signature are taken as one bug."""
    cases, bugs = [], dict[str, str]()
    for entry in entries:
        logs = [seen.log for seen in entry.seen if seen.same] + [e.log for e in entry.examples if e.matches]
        if not logs or not (incident := read_excerpt(logs[0])):
            continue
        signature = sign(incident)
        marks = [signature.text, *(fix.ticket for fix in entry.fixes if fix.ticket)]
        bug = next((bugs[mark] for mark in marks if mark in bugs), entry.id)
        bugs |= dict.fromkeys(marks, bug)
        misses = (read_excerpt(example.log) for example in entry.examples if not example.matches)
        cases.append(Case(bug, incident, signature, tuple(miss for miss in misses if miss)))
    return cases


def function_frequencies(cases: Iterable[Case]) -> Counter[str]:
    """How many distinct bugs run through each function."""
    return Counter(function for _, function in {(c.bug, f) for c in cases for f in c.signature.functions})


def make_pairs(cases: Sequence[Case], dice: Random) -> Iterator[Pair]:
    """Both sorts of pair are varied alike, so that the model cannot learn the damage itself."""
    strangers = [frame for case in cases for frame in case.incident.frames if frame.reliable]
    by_term = defaultdict(list)
    for number, case in enumerate(cases):
        for term in signature_terms(case.signature):
            by_term[term].append(number)
    for case in cases:
        scores = defaultdict[int, float](float)
        for term in sorted(signature_terms(case.signature)):
            for number in by_term[term]:
                scores[number] += len(by_term[term]) ** -0.5
        others = [cases[n] for n in sorted(scores, key=lambda n: (-scores[n], n)) if cases[n].bug != case.bug]
        for _ in range(_VARIANTS):
            yield Pair(case.bug, sign(vary(case.incident, dice, strangers)), case.signature, True)
        for other in others[:_NEIGHBOURS]:
            yield Pair(case.bug, sign(vary(case.incident, dice, strangers)), other.signature, False)
        for miss in case.near_misses:
            if sign(miss).text != case.signature.text:  # else only a fact sets it apart
                yield Pair(case.bug, sign(vary(miss, dice, strangers)), case.signature, False)
