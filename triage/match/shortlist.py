"""Says what tells apart several known bugs that all fit one log."""

from collections.abc import Callable, Sequence

from kb.entry import Entry
from kb.twins import same_bug
from triage.match.contenders import Contender
from triage.match.judged import KNOWN, LIKELY
from triage.parse.profile import Profile

_MOST_LISTED = 3
_MOST_FACTS = 3
_FACTS: tuple[Callable[[Profile], str], ...] = (
    lambda it: it.release and f"seen on {it.release}",
    lambda it: f"kind {it.kind}" if it.kind != "backtrace" else "",
    lambda it: f"at {it.named().get('file')}:{it.line}" if it.line else "",
    lambda it: it.address and f"fault address {it.address}",
    lambda it: f"freed in {it.freed[0]}" if it.freed else "",
    lambda it: it.task and f"task {it.task}",
)


def differences(ranked: Sequence[Contender]) -> dict[str, str]:
    """Maps each entry on the short list to what sets it apart. It is empty unless several bugs fit."""
    listed: list[Contender] = []
    for contender in ranked:
        if _fits(contender) and not any(same_bug(contender.entry, other.entry) for other in listed):
            listed.append(contender)
    del listed[_MOST_LISTED:]
    if len(listed) < 2 or listed[0] is not ranked[0] or ranked[0].judged.level == KNOWN:
        return {}
    facts = [_facts(contender) for contender in listed]
    shared = set.intersection(*map(set, facts))
    return {
        contender.entry.id: "; ".join([fact for fact in own if fact not in shared][:_MOST_FACTS])
        or "nothing on record sets it apart"
        for contender, own in zip(listed, facts, strict=True)
    }


def _fits(contender: Contender) -> bool:
    return contender.entry.type == "bug" and (
        contender.judged.level >= LIKELY or contender.judged.crowded_out
    )


def _facts(contender: Contender) -> list[str]:
    facts = [_fixed_in(contender.entry)]
    if sample := contender.sample:
        facts += [describe(sample.profile) for describe in _FACTS]
    facts += [f"runs through {theirs}" for ours, theirs in contender.judged.alignment if not ours][:1]
    return [fact for fact in facts if fact]


def _fixed_in(entry: Entry) -> str:
    fix = next((fix for fix in entry.fixes if fix.versions), None)
    return f"fixed in {fix.component} {', '.join(fix.versions)}" if fix else ""
