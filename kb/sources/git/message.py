"""What a commit message says of other commits and of tickets."""

import re
from itertools import dropwhile, islice, takewhile
from typing import NamedTuple

# Patterns begin with a literal, such as a newline in place of ^, as `re` finds those fastest.
_SHA = r"([0-9a-f]{7,64})\b"
_COPIED_FROM = re.compile(
    r"\n[ \t]{0,8}(?:"
    r"\(cherry[ -]picked from commit |\(backported from commit "
    r"|(?:Lustre|Upstream)-[Cc]omm+it:?[^\w\n]{1,3}(?:TBD \((?:from )?)?"
    r"|\[ ?[Uu]pstream commit |Upstream commit (?=[0-9a-f]+\.?$)"
    r"|(?:\[ ?)?[Cc]ommit (?=[0-9a-f]+ upstream\.? ?\]?$)"
    rf"){_SHA}",
    re.M,
)
_CHANGE_ID = re.compile(r"Change-I[dD](?:-Was)?: *(I[0-9a-f]{8,64})\b")
_REVIEW = r"https?://([\w.-]+)/(?:[^\s/]+/)*?(\d+)/?$"
_REVIEWED_ON = re.compile(rf"Reviewed-on: {_REVIEW}", re.M)
_PORTED_REVIEW = re.compile(rf"\nLustre-change: {_REVIEW}", re.M)
_SVN_REVISION = re.compile(r"\ngit-svn-id: \S+@(\d+) ")
_SVN_MERGE = re.compile(r"erged? (?:revisions? |r)(\d[\d,-]*)\s+(?:via svnmerge|from )")
_LONGEST_SVN_RANGE = 2000
_LONGEST_SUBJECT = 200
_TITLE_LINES = 2
_REVERTS = re.compile(
    rf"(?:This|this)\s+(?:(?:patch|commit)\s+)?reverts\s+commit:?\s+(?:\S{{1,60}}-g)?{_SHA}"
    r"(?:\s+which\s+is\s+commit\s+[0-9a-f]+\s+upstream)?"
)
_REVERT_SUBJECT = re.compile(r'(?:[A-Z]+-\d+ )?[Rr]evert:? "(.+)"')
_FIXES = re.compile(rf"\n[ \t]*[Ff]ixes:[ \t]+(?:commit )?{_SHA}")
_PULL_NUMBER = re.compile(r" \(#\d+\)$")
_TRAILER = re.compile(
    r"\n[ \t]*+(?:(?:[\w-]{1,33}+(?<=-by)|cc|(?:was-)?change-id(?:-was)?|reviewed-on|test-parameters"
    r"|git-svn-id|lustre-(?:change|commit)|message-id):|\(cherry picked from commit ).*",
    re.I,
)
_CLOSES = r"\n(?:[Cc]loses|[Ff]ixes|[Rr]esolves):? *"
_KEY = r"(?!(?:CVE|UTF|SHA|CRC|RHEL|RAID|SCSI)-)([A-Z]{2,10}-\d+)\b"
_KEYED_SUBJECT = re.compile(rf"{_KEY}(?:[^:]{{0,20}}:)?(.*)")
_TICKETS = (
    (re.compile(rf"\A\n\W?{_KEY}"), "{}"),
    (re.compile(rf"{_CLOSES}((?:[\w-]+/[\w.-]+)?#\d+)"), "{}"),
    (re.compile(rf"{_CLOSES}https://github\.com/\S+/issues/(\d+)"), "#{}"),
    (re.compile(r"\n(?:Closes|Fixes|Resolves|JIRA): *(?:\S+/)?([A-Z]+-\d+)$", re.M), "{}"),
    (re.compile(r"\nIssue:? *((?:[\w-]+/[\w.-]+)?#\d+)"), "{}"),
    (re.compile(r"\n[ \t]*(?:b[=:]|BUG:|Bugzilla *:) *(\d+)\b"), "bz{}"),
    (re.compile(r"/show_bug\.cgi\?id=(\d+)"), "bz{}"),
)
_REVIEW_LINK = re.compile(r"\nReviewed-on: *(https?://\S+)")
_LINK = re.compile(r"\n(?:Closes|Fixes|Link|BugLink): *(https?://\S+)")
# In the days of CVS, a message began with its branch, bug and reviewers.
_BOOKKEEPING = re.compile(
    r"(?:[Bb]ranch(?: ?[:=] ?[\w.-]+| (?:HEAD|[Hh]ead|[bB][\d_][\w.-]*))(?:[, ]+(?:HEAD|b\d*_[\w.]+))*"
    r"|[bB] ?[=:] ?\S+|[bB](?:ug(?:zilla)?|UG)? *[=:]? *#?\d[\d,/ ]*"
    r"|\([^()]*\)|\*\*\* empty log message \*\*\*"
    r"|(?:(?:[a-z]{1,3}|[IR]) ?=|[ior]:|Author:|(?:Original p|P)atch (?:from|by) ) ?\S+(?: +\S+){0,4} *$"
    r"|(?:Severity|Frequency) *:.*)(?:[\s,;.:]+|$)"
)
_DESCRIPTION = re.compile(r"^(?:Description|DESCRIPTION) *: *(\S.*)", re.M)
_LABEL = re.compile(r"[-*\s]*(?:(?:Description|DESCRIPTION|Details) *:\s*|(?:\w+ )?\w+:$)?")


class Links(NamedTuple):
    """Commits that share a name, or where one is copied from the other, are one change."""

    names: list[str]
    copied_from: list[str]  # hashes, perhaps abbreviated
    carries: list[str]  # the names or hashes of several changes that this commit squashes
    reverts: list[str]


def links(message: str, title: str) -> Links:
    """It runs on every commit, so a plain search comes before each pattern."""
    reverts: list[str] = []
    if "reverts" in message:
        reverts = _REVERTS.findall(message)
        message = _REVERTS.sub("", message)  # its last words can look like a backport's header
    names: list[str] = []
    change_ids: list[str] = []
    # Some reverts keep the Change-Id of what they undo.
    mark = "revert " if reverts or "Revert " in title else ""
    if (start := message.find("Change-I")) >= 0:
        change_ids = [mark + change for change in _CHANGE_ID.findall(message, start)]
    if (start := message.rfind("\nReviewed-on: ")) >= 0 and (
        review := _REVIEWED_ON.match(message, start + 1)
    ):
        names.append(f"{review[1]} {review[2]}")
    copied = list(dict.fromkeys(_COPIED_FROM.findall(message))) if "mmit" in message else []
    ported = [" ".join(review) for review in _PORTED_REVIEW.findall(message)] if "Lustre-c" in message else []
    if "git-svn-id" in message:
        names += [f"svn {revision}" for revision in _SVN_REVISION.findall(message)[-1:]]
        ported += _merged_revisions(title)
    if mark and reverts:
        copied = [sha for sha in copied if not any(sha[:7] == undone[:7] for undone in reverts)]
        ported = []
    if len(copied) > 1 or len(ported) > 1:
        # A squash takes the Change-Id of one of its parts, and is no more that part than the others.
        return Links(names, [], copied + ported + change_ids, reverts)
    return Links(names + change_ids[-2:] + ported, copied, [], reverts)


def _merged_revisions(title: str) -> list[str]:
    merged = _SVN_MERGE.search(title)
    spans = re.findall(r"(\d{1,9})(?:-(\d{1,9}))?", merged[1]) if merged else []
    ranges = (range(int(first), int(last or first) + 1) for first, last in spans)
    return [f"svn {number}" for numbers in ranges if len(numbers) <= _LONGEST_SVN_RANGE for number in numbers]


def subject(message: str) -> str:
    """The first line or, where that is only bookkeeping, the first sentence about the change, if any."""
    title = message.lstrip().partition("\n")[0].rstrip()
    if not _without_bookkeeping(title):
        return _description(prose(message))
    return _PULL_NUMBER.sub("", title) if title.endswith(")") else title


def _description(text: str) -> str:
    if labelled := _DESCRIPTION.search(text):
        return labelled[1].strip()
    lines = dropwhile(lambda line: not line, map(_without_bookkeeping, text.split("\n")))
    paragraph = " ".join(islice(takewhile(bool, lines), _TITLE_LINES))
    return re.split(r"(?<=\w\w)\. +(?=[A-Z])", paragraph)[0]


def _without_bookkeeping(line: str) -> str:
    line = line[:_LONGEST_SUBJECT].strip()
    while found := _BOOKKEEPING.match(line):
        line = line[found.end() :]
    return _LABEL.sub("", line, count=1)


def split_subject(title: str) -> tuple[str, str]:
    """The ticket that a subject begins with, if any, and its words after the subsystem's name."""
    found = _KEYED_SUBJECT.match(title)
    return (found[1], found[2].strip().lower()) if found else ("", title)


def reverted_subject(title: str) -> str:
    found = _REVERT_SUBJECT.fullmatch(title)
    return found[1] if found else ""


def blamed(message: str) -> list[str]:
    """The commits that `Fixes:` lines name. A short run of digits is a ticket's number."""
    return [sha for sha in _FIXES.findall(message) if len(sha) > 9 or not sha.isdigit()]


def prose(message: str) -> str:
    """The message without sign-offs and the bookkeeping of review tools."""
    return _TRAILER.sub("", message).strip()


def ticket_key(message: str) -> str:
    lines = "\n" + message
    return next((form.format(found[1]) for rule, form in _TICKETS if (found := rule.search(lines))), "")


def link(message: str) -> str:
    """The review that merged the commit is the last. Earlier ones are often on a vendor's own server."""
    links = _REVIEW_LINK.findall(message)[-1:] or _LINK.findall(message)
    return links[0] if links else ""
