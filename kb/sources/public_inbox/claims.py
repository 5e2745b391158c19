"""What mails say has become of a patch: that it was applied, and as which commit."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kb.sources.public_inbox.subject import Subject, read_subject

# The kinds of claim. Of those with a hash, the first is the surest: a maintainer's tree may be rebased.
UPSTREAM = "backport"
CITED = "cited"
APPLIED = "applied"
PULLED = "pull request"
RELEASED = "released"
BUILT = "built"  # a vendor's build has it

_HASH = r"([0-9a-f]{10,40})\b"
_CITATION = re.compile(r' \("(?<=[0-9a-f]{10} \(")((?:.|\n(?!\n)){10,250}?)"\)')
_HASH_AT_END = re.compile(rf"\b{_HASH}$")
_LISTED = re.compile(  # b4 and patchwork
    rf"\n *(?:- |\[\d+/\d+\] )(.+(?:\n(?![\s\[]).+)?)\n +(?:commit: |https://git\.kernel\.org/\S+/c/){_HASH}"
)
_ONE_LINE_LOG = re.compile(r"\n([0-9a-f]{12}) (\S+: .+)")
_SINGLE = re.compile(rf"\nApplied to .*\n\nhttps://git\.kernel\.org/\S+/c/{_HASH}")
_TIP = re.compile(rf"^Commit-ID: +{_HASH}", re.M)
_THANKS = re.compile(
    r"^(?:Thanks[,.!] +(?:patch )?applied\b"
    r"|(?:Patch |Series )?[Aa]pplied(?:[,.!]| to | as | for ).{0,60}[Tt]hank)",
    re.M,
)
_SHORTLOG = re.compile(r"\n\S.* \(\d+\):((?:\n {2,}\S.*)+)")
_RELEASE_TITLE = re.compile(r"Linux (\d+\.\d+\.\d+)")
_PULL = re.compile(r"\bpull\b", re.I)


class Claim(NamedTuple):
    topic: str
    kind: str
    value: str = ""  # a hash, a release or a build


def might_be_notice(subject: Subject, body: bytes) -> bool:
    """Whether `notices` may find something."""
    if subject.is_reply:
        return b"pplied" in body or b"  commit: " in body or b"/c/" in body
    return "tip:" in subject.tags or _has_shortlog(subject)


def notices(subject: Subject, text: str) -> Iterator[Claim]:
    """Reads "applied" replies, tip-bot's mail, pull requests and the announcements of stable releases."""
    if subject.is_reply:
        yield from _applied(subject, "\n" + text)
    elif "tip:" in subject.tags:
        yield from (Claim(subject.topic, APPLIED, sha) for sha in _TIP.findall(text)[:1])
    elif _has_shortlog(subject):
        release = _RELEASE_TITLE.fullmatch(subject.title)
        for block in _SHORTLOG.findall(text):
            for title in re.split(r"\n {2,7}(?! )", block)[1:]:
                yield Claim(_topic(title), RELEASED, release[1]) if release else Claim(_topic(title), PULLED)


def citations(message: str) -> Iterator[Claim]:
    """Finds commits that are named in the kernel's way: HASH ("subject")."""
    for found in _CITATION.finditer(message):
        if sha := _HASH_AT_END.search(message[max(0, found.start() - 41) : found.start()]):
            yield Claim(_topic(found[1]), CITED, sha[1])


def _has_shortlog(subject: Subject) -> bool:
    return bool(_PULL.search(subject.tags + subject.title[:20]) or _RELEASE_TITLE.fullmatch(subject.title))


def _applied(subject: Subject, text: str) -> Iterator[Claim]:
    listed = _LISTED.findall(text)
    if "applied to " in text:
        listed += [(title, sha) for sha, title in _ONE_LINE_LOG.findall(text)]
    yield from (Claim(_topic(title), APPLIED, sha) for title, sha in listed)
    if not listed and subject.is_patch and subject.number:
        if single := _SINGLE.search(text):
            yield Claim(subject.topic, APPLIED, single[1])
        elif _THANKS.search(text):
            yield Claim(subject.topic, APPLIED)


def _topic(title: str) -> str:
    return read_subject(" ".join(title.split())).topic
