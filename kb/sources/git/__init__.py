"""A git history as tickets: one for each change whose message holds a log. See docs/importing.md."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from kb.entry import Entry
from kb.sources.component import checked_component
from kb.sources.git.component import guess_component
from kb.sources.git.history import Change, History
from kb.sources.git.releases import Releases
from kb.sources.git.repository import Repository
from kb.sources.git.tickets import SHORT_HASH, UNMERGED, entry_id, reason_to_skip, ticket_of
from kb.sources.scratch import scratch_database
from kb.sources.ticket import NO_LOG, Skipped, Ticket

FOLDED = "a backport or copy, folded into its original"


class GitSource:
    """Checks the repository at once, and reads its history when asked for `tickets`."""

    def __init__(self, path: Path, component: str | None = None) -> None:
        self._repository = Repository(path)
        tags = self._repository.tags()
        if component is None:
            component = guess_component(path, self._repository.top_level_names(), tags)
        self.component = checked_component(component)
        self._releases = Releases(tags, self.component)

    def warnings(self) -> Iterator[str]:
        if self._repository.shallow:
            yield "the clone is shallow, so commits and releases are missing: run git fetch --unshallow"
        if not self._releases:
            yield "no tag names a release, so no fix gets a version: run git fetch --tags"

    def tickets(
        self, might_hold_log: Callable[[str], bool], earlier: Iterable[Entry] = ()
    ) -> Iterator[Ticket | Skipped]:
        """One item for each commit. The `earlier` entries keep their ids, though branches come and go."""
        with scratch_database() as scratch:
            history = History(scratch, self._releases.tips(self._repository.head))
            for commit in self._repository.commits():
                promising = might_hold_log(commit.message)
                history.add(commit, keep_message=promising)
                if not promising:
                    yield Skipped(commit.sha[:SHORT_HASH], NO_LOG)
            history.finish()
            ids = _EarlierIds(earlier, history, self.component)
            for change in history.kept_changes():
                kept = [copy.sha[:SHORT_HASH] for copy in change.copies if history.message(copy)]
                yield from (Skipped(name, FOLDED) for name in kept[1:])
                if reason := reason_to_skip(change, history):
                    yield Skipped(kept[0], reason)
                else:
                    ticket = ticket_of(change, history, self._releases, self.component)
                    yield replace(ticket, id=ids.claim(change, ticket.title) or ticket.id)


class _EarlierIds:
    def __init__(self, entries: Iterable[Entry], history: History, component: str) -> None:
        self._component = component
        self._by_commit: dict[str, str] = {}  # keyed by the id that the commit would get today
        self._rebased: dict[str, str] = {}  # keyed by title: unmerged commits that are gone
        for entry in entries:
            prefix, _, sha = entry.id.rpartition("-")
            if prefix != component or not entry.origin or entry.origin.source != "git":
                continue
            present = next(filter(None, map(history.find, (sha, *(fix.commit for fix in entry.fixes)))), None)
            if present:
                self._by_commit[entry_id(component, present)] = entry.id
            elif entry.origin.status == UNMERGED:
                self._rebased[entry.title] = entry.id

    def claim(self, change: Change, title: str) -> str:
        ids = (self._by_commit.get(entry_id(self._component, copy)) for copy in change.copies)
        return next(filter(None, ids), "") or self._rebased.pop(title, "")
