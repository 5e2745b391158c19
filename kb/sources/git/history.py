"""Which commits are copies of one change, and which undo it.

The links of every commit go to a scratch database on disk, so memory does not grow with the history.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import NamedTuple

from kb.sources.git import message as messages
from kb.sources.git.reach import Reach
from kb.sources.git.repository import Commit

_BATCH = 200
_DISTINCTIVE_SUBJECT = 30  # characters
_DISTINCTIVE_TEXT = 100
_MOST_NAMESAKES = 40
# A name is kept as its hash, which is the same for as long as the process runs.
# A stamp is the one name that every commit has: its author, date and subject.
_SCHEMA = """
create table commits (
    age integer primary key, sha text, parents text, subject integer, stamp integer, is_copy integer,
    releases integer, committed text, ticket text, words integer
);
create table names (name integer, age integer);
create table carried (name integer, age integer);
create table sources (source text, destination text, age integer);
create table messages (age integer primary key, message text, has_log integer, subject integer);
"""
_INDEXES = """
create index commits_by_sha on commits (sha);
create index commits_by_stamp on commits (stamp);
create index commits_by_subject on commits (subject);
create index names_by_name on names (name, age);
create index names_by_age on names (age, name);
create index carried_by_name on carried (name, age);
create index carried_by_age on carried (age, name);
"""
_NAMES_OF = "select name from names where age = ?1 union all select stamp from commits where age = ?1"
# Another ticket with other words is another change, though it cites this one or reuses its Change-Id.
_COPIES_OF = f"""
with own (name) as ({_NAMES_OF})
select other.age from commits other, commits this where this.age = ?1
and other.age in (select age from names where name in own union select age from commits where stamp in own)
and ('' in (this.ticket, other.ticket) or this.ticket = other.ticket or this.words = other.words)
"""
_CARRIERS_OF = f"select age from carried where name in ({_NAMES_OF})"


class Member(NamedTuple):
    age: int  # its place in the log: the newest commit is 0
    sha: str
    is_copy: bool  # it says that it came from elsewhere
    releases: int  # those that hold this very commit
    undoes: tuple[int, ...]  # the ages of the commits that it reverts
    committed: str
    has_log: bool  # its message might hold one
    is_kept: bool


@dataclass(frozen=True)
class Change:
    copies: tuple[Member, ...]  # oldest first
    carriers: tuple[Member, ...]  # commits that squash it together with others

    @property
    def members(self) -> tuple[Member, ...]:
        return self.copies + self.carriers

    @property
    def has_log(self) -> bool:
        return any(copy.has_log for copy in self.copies)

    @property
    def releases(self) -> int:
        return reduce(or_, (copy.releases for copy in self.copies))


class History:
    """Call `add` for each commit, newest first, then `finish`, and then ask."""

    def __init__(self, scratch: sqlite3.Connection, tips: Mapping[str, int]) -> None:
        self._db = scratch
        self._db.executescript(_SCHEMA)
        self._count = 0
        self._rows: dict[str, list[tuple[object, ...]]] = defaultdict(list)
        self._reverts: list[tuple[int, list[str], str]] = []
        self._reach = Reach(tips)
        self._undoers: dict[int, list[int]] = defaultdict(list)
        self._undone: dict[int, list[int]] = defaultdict(list)

    def add(self, commit: Commit, *, keep_message: bool, has_log: bool) -> None:
        age, rows = self._count, self._rows
        self._count += 1
        subject = messages.subject(commit.message)
        names, copied_from, carries, reverts = messages.links(commit.message, subject)
        if keep_message:
            distinctive = hash(subject) if len(subject) >= _DISTINCTIVE_SUBJECT else None
            rows["messages"].append((age, commit.message, has_log, distinctive))
            text = "".join(messages.prose(commit.message).split())
            if has_log or len(text) >= _DISTINCTIVE_TEXT:
                names.append(text)
        stamp = hash((commit.authored, subject))
        is_copy = 1 if copied_from or carries else 0
        releases = self._reach.visit(commit)
        ticket, words = messages.split_subject(subject)
        facts = (hash(subject), stamp, is_copy, releases, commit.committed, ticket, hash(words))
        rows["commits"].append((age, commit.sha, commit.parents, *facts))
        for name in names:
            rows["names"].append((hash(name), age))
        if copied_from or carries:
            rows["sources"] += [(source, "names", age) for source in copied_from]
            rows["sources"] += [(source, "carried", age) for source in carries]
        if reverts or "evert" in subject:
            self._reverts.append((age, reverts, messages.reverted_subject(subject)))
        if self._count % _BATCH == 0:
            self._flush()

    def finish(self) -> None:
        self._flush()
        self._db.executescript(_INDEXES)
        self._reach.settle(self._db)
        self._resolve_sources()
        self._resolve_reverts()
        for (subject,) in self._db.execute("select distinct subject from messages where subject not null"):
            self._join_namesakes(subject)
            if len(self._rows.get("names", ())) >= _BATCH:
                self._flush()
        self._flush()

    def find(self, abbreviation: str) -> Member | None:
        """None also where the abbreviation fits several commits."""
        start = abbreviation.lower()
        found = self._members("where sha >= ? and sha < ? limit 2", start, start + "g")
        return found[0] if len(found) == 1 else None

    def message(self, member: Member) -> str:
        """Empty unless it was kept."""
        row = self._db.execute("select message from messages where age = ?", (member.age,)).fetchone()
        return str(row[0]) if row else ""

    def kept_changes(self) -> Iterator[Change]:
        """Each change with a kept message, once, oldest first."""
        done: set[int] = set()  # only the copies that are still to come
        for (age,) in self._db.execute("select age from messages order by age desc"):
            if age not in done:
                change = self.change(age)
                done.update(copy.age for copy in change.copies if copy.is_kept)
                yield change
            done.remove(age)

    def change(self, age: int) -> Change:
        ages, fresh = set[int](), {age}
        while fresh:
            ages |= fresh
            fresh = set(self._column(_COPIES_OF, fresh)) - ages
        carriers = set(self._column(_CARRIERS_OF, ages)) - ages
        return Change(self._oldest_first(ages), self._oldest_first(carriers))

    def carries_kept(self, change: Change) -> bool:
        """Whether it only ever squashes other changes, one of which is kept, and has a log if it has."""
        query = (
            "select 1 from carried join names using (name) join messages on messages.age = names.age"
            f" where carried.age = ? and has_log >= {int(change.has_log)} limit 1"
        )
        return all(copy.is_copy and any(self._column(query, [copy.age])) for copy in change.copies)

    def reverts(self, change: Change) -> set[Change]:
        """The changes that undo any of its commits."""
        ages = {age for member in change.members for age in self._undoers.get(member.age, ())}
        return {self.change(age) for age in ages}

    def undone(self, change: Change) -> tuple[Member, ...]:
        """What the change reverts."""
        return self._oldest_first({age for copy in change.copies for age in self._undone.get(copy.age, ())})

    def _resolve_sources(self) -> None:
        """A commit's hash becomes one of its names only once another commit cites it."""
        for count, (source, table, age) in enumerate(self._db.execute("select * from sources")):
            original = self.find(source) if source.isalnum() else None
            name = hash(original.sha if original else source)
            self._rows[table].append((name, age))
            if original:
                self._rows["names"].append((name, original.age))
            if count % _BATCH == 0:
                self._flush()
        self._flush()

    def _namesakes(self, subject: int) -> list[int]:
        """Newest first."""
        return list(self._column("select age from commits where subject = ? order by age", [subject]))

    def _resolve_reverts(self) -> None:
        """By hash, or by the quoted subject where a rebase has left the hash behind."""
        for age, hashes, subject in self._reverts:
            targets = [named.age for sha in hashes if (named := self.find(sha))]
            if subject and not targets:
                namesakes = self._namesakes(hash(subject))
                targets = ([it for it in namesakes if it > age] or namesakes)[:1]
            self._undone[age] = targets
            for target in targets:
                self._undoers[target].append(age)

    def _join_namesakes(self, subject: int) -> None:
        """One subject on separate branches is a backport, and after a revert it is a second try.

        Twice in one release it is a fix and its follow-up, which stay apart.
        """
        ages = self._namesakes(subject)
        if not 1 < len(ages) <= _MOST_NAMESAKES:
            return
        covered = 0
        for change in {self.change(age) for age in ages}:
            reverted = reduce(or_, (revert.releases for revert in self.reverts(change)), 0)
            if not reverted and change.releases & covered:
                return
            covered |= 0 if reverted else change.releases
        self._rows["names"] += [(subject, age) for age in ages]

    def _flush(self) -> None:
        for table, rows in self._rows.items():
            self._db.executemany(f"insert into {table} values ({', '.join('?' * len(rows[0]))})", rows)
        self._rows.clear()

    def _column(self, query: str, keys: Iterable[int]) -> Iterator[int]:
        return (value for key in keys for (value,) in self._db.execute(query, (key,)))

    def _oldest_first(self, ages: Iterable[int]) -> tuple[Member, ...]:
        return tuple(self._members("where age = ?", age)[0] for age in sorted(ages, reverse=True))

    def _members(self, condition: str, *values: object) -> list[Member]:
        columns = "age, sha, is_copy, releases, committed, has_log"
        rows = self._db.execute(
            f"select {columns} from commits left join messages using (age) {condition}", values
        )
        sets, undone = self._reach.sets, self._undone
        return [
            Member(
                age,
                sha,
                bool(copy),
                sets[number],
                tuple(undone.get(age, ())),
                when,
                bool(log),
                log is not None,
            )
            for age, sha, copy, number, when, log in rows
        ]
