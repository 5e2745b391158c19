"""Parses the component versions that a user gives with `--have`."""

from collections.abc import Iterable

from kb.errors import TriageError
from triage.read.regex import regex

COMPONENTS = ("linux", "lustre", "zfs", "mofed", "nvidia", "drbd", "scst")


def read_have(pairs: Iterable[str]) -> dict[str, str]:
    """Returns versions by component from arguments such as `lustre=2.12.6`."""
    have = {}
    for pair in (part.strip() for item in pairs for part in item.split(",")):
        if not (found := regex(r"([\w-]+) ?= ?v?(\d\S{0,100})").fullmatch(pair)):
            raise TriageError(f"--have takes COMPONENT=VERSION, such as lustre=2.12.6, not {pair!r}")
        component = found[1].lower()
        have[{"kernel": "linux", "openzfs": "zfs", "ofed": "mofed"}.get(component, component)] = found[2]
    return have
