"""Reduces a history entry to the facts that may ship: no subject, prose, log text or name of a machine."""

import re
from dataclasses import replace

from kb.entry import Entry, Origin, Seen
from triage.parse.excerpts import read_excerpt
from triage.parse.profile import Profile, profile_of
from triage.parse.signature import sign

# What follows a release's numbers is the builder's choice, often a person's or a machine's name.
_RELEASE = re.compile(
    r"\d+\.\d+(?:\.\d+){0,2}(?:-[\d.]+\.(?:el|fc|amzn)\d+(?:_\d+)?|-[\d.]+-(?:generic|default|amd64|pve)|-rc\d+)?"
)
_TASK = re.compile(r"[\w.()+ -]+")
_DRBD_THREAD = re.compile(
    r"drbd_(?:[rsw]|as?)_(?!.*_)"
)  # named for its resource, and so for a machine or its use
_ADDRESS = re.compile(r"[0-9a-f]{8,16}")  # powerpc and arm print the stack pointer where a module would be
_PUBLIC_LINK = re.compile(
    r"https://(?:(?:jira|review)\.whamcloud\.com|github\.com/(?:openzfs|zfsonlinux|LINBIT|SCST-project))/[\w/+#-]+"
)


def facts_alone(entry: Entry) -> Entry:
    """Keeps the id, the fixes, the origin's facts and each trace's profile. It can be applied twice."""
    seen = tuple(Seen("", profile=_public(it).to_dict()) for it in map(_profile, entry.seen) if it)
    return Entry(entry.id, origin=entry.origin and _origin(entry.origin), seen=seen, fixes=entry.fixes)


def _origin(origin: Origin) -> Origin:
    """A mail's link follows from its Message-ID, and a vendor's link is of no use to others."""
    return replace(origin, text="", url=origin.url if _PUBLIC_LINK.fullmatch(origin.url) else "")


def _profile(seen: Seen) -> Profile | None:
    if seen.profile:
        return Profile.from_dict(seen.profile)
    incident = read_excerpt(seen.log)
    return profile_of(incident, sign(incident)) if incident else None


def _public(profile: Profile) -> Profile:
    release = _RELEASE.match(profile.release)
    return profile._replace(
        release=release[0] if release else "",
        task=profile.task if _TASK.fullmatch(profile.task) and not _DRBD_THREAD.match(profile.task) else "",
        words=tuple(word for word in profile.words if not _DRBD_THREAD.match(word)),
        modules=tuple(name for name in profile.modules if not _ADDRESS.fullmatch(name)),
    )
