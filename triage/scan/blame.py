"""Extracts the peers, targets and devices that a message blames."""

from functools import lru_cache

from triage.model import Incident
from triage.read.regex import regex

_IP = r"\d{1,3}(?:\.\d{1,3}){3}"
_DISK = r"(?:sd|vd|xvd|mpath)[a-z]{1,3}|nvme\d{1,3}(?:n\d{1,3})?|(?:dm-|md|drbd|rbd|nbd)\d{1,5}"
# The kind, a hint that the text must hold, and a pattern whose group is the name.
_BLAMED = (
    ("peer", "@", rf"(?<![\w.])((?:{_IP}|\d{{1,8}})@(?:o2ib|tcp|gni|kfi|ptl|efa)\d{{0,3}})"),
    ("peer", "server ", r"server ([\w.:-]{1,80}) not responding"),
    ("peer", "CIFS", r"\\\\([\w.-]{1,80})"),
    ("peer", "libceph", rf"(?:osd|mon|mds)\d+ (?:\(\d\))?({_IP}):\d"),
    ("target", "-OST", r"(?<![\w-])([\w-]{1,8}?-OST[0-9a-f]{4})"),
    ("target", "-MDT", r"(?<![\w-])([\w-]{1,8}?-MDT[0-9a-f]{4})"),
    ("target", "libceph", r"libceph: ((?:osd|mon|mds)\d{1,6}) "),
    ("device", "", rf"(?:dev(?:ice)? |[(\[]|nvme |md/raid\d{{1,2}}:|task jbd2/)({_DISK})(?:p?\d{{1,3}})?\b"),
    ("device", "WATCHDOG", r"NETDEV WATCHDOG: ([\w.-]{1,16}) \("),
    ("device", "Xid", r"Xid \((?:PCI:)?([0-9a-f:.]{7,12})\)"),
    ("device", "0000:", r"^[\w-]{1,30} ([0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\.\d)"),
)  # fmt: skip


def blamed_by(incident: Incident) -> str:
    """Returns the blamed names as space-separated `kind=name`, which is cheap to send and store."""
    message, headline = incident.message, incident.headline
    return _blamed_in(headline if message in headline else f"{message} {headline}")


@lru_cache(maxsize=1024)
def _blamed_in(text: str) -> str:
    names = (
        f"{kind}={name}"
        for kind, hint, pattern in _BLAMED
        if hint in text
        for name in regex(pattern).findall(text)
    )
    return " ".join(dict.fromkeys(names))
