"""Other ways in which the same bug could have been reported."""

import textwrap
from collections.abc import Callable, Sequence
from random import Random

from triage.model import Frame, Incident
from triage.parse.excerpts import read_excerpt
from triage.parse.roles import is_informative

_SHARED_DEPTH = 4  # informative frames that two callers of one bug still have in common
Change = Callable[[Incident, Random, Sequence[Frame]], Incident]


def _cut_short(incident: Incident, dice: Random, _: Sequence[Frame]) -> Incident:
    return incident._replace(frames=incident.frames[: dice.randint(0, len(incident.frames))])


def _headline_lost(incident: Incident, dice: Random, _: Sequence[Frame]) -> Incident:
    if not incident.frames:
        return incident
    lost = dice.choice((0, 0, 1, 2))
    text = "" if lost else "Call Trace:"
    return incident._replace(
        kind="backtrace", frames=incident.frames[lost:], names=(), message="", facts={}, text=text
    )


def _inlined(incident: Incident, dice: Random, _: Sequence[Frame]) -> Incident:
    kept = [frame for n, frame in enumerate(incident.frames) if dice.random() > (0.2 if n else 0.04)]
    return incident._replace(frames=tuple(kept))


def _renamed(incident: Incident, dice: Random, _: Sequence[Frame]) -> Incident:
    frames = [
        f._replace(function=f"{f.function}_impl") if dice.random() < 0.08 else f for f in incident.frames
    ]
    return incident._replace(frames=tuple(frames))


def _other_caller(incident: Incident, dice: Random, strangers: Sequence[Frame]) -> Incident:
    informative = [
        n for n, frame in enumerate(incident.frames) if frame.reliable and is_informative(frame.function)
    ]
    if len(informative) <= _SHARED_DEPTH:
        return incident
    depth = dice.choice(informative[_SHARED_DEPTH - 2 :])
    return incident._replace(frames=(*incident.frames[:depth], *dice.sample(strangers, 4)))


def _only_guesses(incident: Incident, dice: Random, strangers: Sequence[Frame]) -> Incident:
    mixed = [
        part
        for frame in incident.frames
        for part in (frame, dice.choice(strangers))[: dice.choice((1, 1, 2))]
    ]
    return incident._replace(frames=tuple(frame._replace(reliable=False) for frame in mixed))


def _other_task(incident: Incident, _dice: Random, _: Sequence[Frame]) -> Incident:
    return incident._replace(facts={name: value for name, value in incident.facts.items() if name != "task"})


def _reworded(incident: Incident, dice: Random, _: Sequence[Frame]) -> Incident:
    words = [word for n, word in enumerate(incident.message.split()) if n < 2 or dice.random() > 0.12]
    return incident._replace(message=" ".join(words))


def _wrapped(incident: Incident) -> Incident:
    lines = (
        part
        for line in incident.text.splitlines()
        for part in textwrap.wrap(line, 70, break_long_words=False)
    )
    return read_excerpt("\n".join(f"> {line}" for line in lines)) or incident


_CHANGES: tuple[tuple[float, Change], ...] = (
    (0.5, _inlined), (0.2, _renamed), (0.25, _other_caller), (0.08, _only_guesses),
    (0.35, _cut_short), (0.25, _headline_lost), (0.6, _other_task), (0.4, _reworded),
)  # fmt: skip


def vary(incident: Incident, dice: Random, strangers: Sequence[Frame]) -> Incident:
    """`strangers` are frames of other bugs, to stand for other callers and for stale addresses."""
    if dice.random() < 0.2 and incident.kind != "message":
        incident = _wrapped(incident)
    for chance, change in _CHANGES:
        if dice.random() < chance:
            incident = change(incident, dice, strangers)
    return incident
