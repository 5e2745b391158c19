"""Teaches half the bugs and asks about the other logs, keeping each candidate's clues."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from random import Random
from typing import NamedTuple

from kb.corpus import database_of
from kb.entry import Entry
from kb.index import Indexer
from tools.training.logs import Collection, Log
from triage.match.candidates import nearest
from triage.match.clues import Clue
from triage.match.evidence import compare_profiles
from triage.match.indexing import Sample, read_item
from triage.match.rarity import Rarity
from triage.match.symptoms import is_symptom
from triage.parse.profile import Profile


class Pair(NamedTuple):
    bug: str  # the candidate's
    clues: tuple[Clue, ...]
    may_be_known: bool


class Question(NamedTuple):
    log: Log
    round: int  # in round 0 the halves alternate by name and each bug's first log is taught
    is_taught: bool
    incidents: list[list[Pair]]


def ask(collection: Collection, rarity: Rarity, rounds: int, random: Random) -> list[Question]:
    bugs = defaultdict(list)
    for log in collection.logs:
        bugs[log.bug].append(log)

    @cache
    def pair_of(ours: Profile, bug: str, data: str) -> Pair | None:
        sample = read_item(data)
        if not isinstance(sample, Sample) or is_symptom(ours, sample.profile):
            return None
        found = compare_profiles(ours, sample.profile, rarity)
        counts = found.is_lead and not found.contradiction
        return Pair(bug, found.clues, sample.first and not found.doubt) if counts else None

    def ask_once(number: int, taught: dict[str, Log]) -> Iterator[Question]:
        known = {log.bug: log.items for log in (*collection.crowd, *taught.values())}
        indexer = Indexer("", lambda entry: known[entry.id])
        with closing(database_of(map(Entry, known), indexer)) as database:
            for log in collection.logs:
                if taught.get(log.bug) is not log:
                    found = ((ours, database.items(nearest(database, ours))) for ours in log.asked)
                    incidents = [
                        [pair for bug, data in items if (pair := pair_of(ours, bug, data))]
                        for ours, items in found
                    ]
                    yield Question(log, number, log.bug in taught, incidents)

    questions: list[Question] = []
    for number in range(rounds):
        half = {bug: random.randrange(2) if number else place % 2 for place, bug in enumerate(sorted(bugs))}
        for side in (0, 1):
            taught = {bug: logs[number % len(logs)] for bug, logs in bugs.items() if half[bug] == side}
            questions += ask_once(number, taught)
    return questions
