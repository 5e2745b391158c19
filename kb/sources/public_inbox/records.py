"""What the archives hold, once folded: fixes and reports."""

from dataclasses import dataclass

POSTED = "posted"
MERGED = "merged"  # in a maintainer's tree or in Linus's
RELEASED = "released"
REVERTED = "reverted"

BY_LINK = "link"
BY_THREAD = "thread"


@dataclass(frozen=True)
class Outcome:
    """What became of a patch, as far as mails and changelogs tell."""

    state: str = POSTED
    commit: str = ""
    commit_source: str = ""  # the kind of claim that gave the commit
    releases: tuple[str, ...] = ()  # the first on each stable branch
    builds: tuple[str, ...] = ()  # the first in each vendor's series


@dataclass(frozen=True)
class Record:
    key: str
    lists: tuple[str, ...]
    message_ids: tuple[str, ...]  # oldest first
    date: str  # of the first mail, as YYYY-MM-DD in UTC
    subject: str  # without Re: and tags
    author: str
    thread: str  # the Message-ID of the first mail's root
    texts: tuple[str, ...]  # those that hold a trace, without diffs


@dataclass(frozen=True)
class MailedFix(Record):
    """A patch with all its versions, cross-posts and backports."""

    message: str  # the commit message of its last version
    subjects: tuple[str, ...]  # each one that it was posted under
    outcome: Outcome
    paths: tuple[str, ...]
    changed: tuple[str, ...]  # the functions that its diff changes
    named: tuple[str, ...]  # other functions that its message names
    blamed: tuple[str, ...]  # the commits in its Fixes: lines
    found_by_robot: bool


@dataclass(frozen=True)
class Join:
    fix: str  # its key
    by: str  # BY_LINK or BY_THREAD
    subject: str
    outcome: Outcome


@dataclass(frozen=True)
class MailedReport(Record):
    """The mails that hold a trace, under one subject in one thread."""

    about_patch: bool  # a reply to a patch, or a cover letter, so the bug may never have been merged
    fixed_by: tuple[Join, ...]
