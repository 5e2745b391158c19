"""Makes one answer of a bug that is curated, mined and imported too."""

from collections.abc import Sequence

from kb.base import KnowledgeBase
from kb.entry import Entry
from kb.twins import are_twins, identifiers, with_fixes_of
from triage.match.contenders import Contender
from triage.match.indexing import bug_term, is_written_by_hand
from triage.match.judged import KNOWN, LIKELY

_MOST_TWINS = 12  # a ticket with more commits than this is a project, and no one bug
_TEAM, _CURATED, _IMPORTED, _MINED_FIX, _MINED_REPORT = range(5)


def fold_twins(base: KnowledgeBase, ranked: Sequence[Contender], most: int) -> list[Contender]:
    """Keeps each bug's best contender, with the entry that has the best advice and all that is known."""
    groups: list[list[Contender]] = []
    for contender in ranked:
        if group := next((it for it in groups if are_twins(it[0].entry, contender.entry)), None):
            group.append(contender)
        elif len(groups) < most:
            groups.append([contender])
    folded = [_folded(base, group) for group in groups]
    return [it for n, it in enumerate(folded) if all(it.entry.id != other.entry.id for other in folded[:n])]


def _folded(base: KnowledgeBase, group: list[Contender]) -> Contender:
    best, matched = group[0], {it.entry.id: it for it in group}
    others = _twins_of(base, best.entry) if best.judged.level >= LIKELY else []
    entries = list({entry.id: entry for entry in (*(it.entry for it in group), *others)}.values())
    # A thread that ended in several fixes does not say which of them is for this trace.
    several = best.mined and len(best.entry.fixes) > 1
    eligible = [entry for entry in entries if entry.id in matched or (best.entry.origin and not several)]
    entry = min(eligible, key=lambda it: _authority(base, it))
    own = matched.get(entry.id)
    if own and own.sample is None and best.mined and best.judged.level < KNOWN:
        best = own  # a reviewed pattern knows more than a shared stack
    twins = [it for it in entries if it.id != entry.id and (it.origin or entry.origin)]
    return best._replace(
        entry=with_fixes_of(entry, twins),
        mined=_authority(base, entry) >= _MINED_FIX,
        twins=tuple(it.id for it in twins),
    )


def _twins_of(base: KnowledgeBase, entry: Entry) -> list[Entry]:
    ids: set[str] = set()
    for database in base.databases:
        for name in identifiers(entry):
            items = database.items_with(bug_term(name), _MOST_TWINS + 1)
            ids.update(found for found, _ in database.items(items if len(items) <= _MOST_TWINS else ()))
    return [twin for twin in map(base.entry, sorted(ids - {entry.id})) if twin]


def _authority(base: KnowledgeBase, entry: Entry) -> int:
    if not entry.origin:
        stored = base.site.entry(entry.id) if base.site else None
        return _TEAM if stored and is_written_by_hand(stored) else _CURATED
    if base.is_local(entry.id) and (entry.workaround or entry.cause):
        return _TEAM
    if not base.is_history(entry.id):
        return _IMPORTED
    return _MINED_REPORT if entry.origin.status == "reported" else _MINED_FIX
