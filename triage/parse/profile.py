"""The facts by which two reports are compared, and how to derive them from an incident."""

import re
import zlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from triage.model import Incident, Signature
from triage.parse.roles import is_informative, role_of
from triage.parse.signature import name_of
from triage.read.regex import regex

_SYMBOL = r"(?<![\w.])(\? )?([A-Za-z_]\w{1,80})(?:\.[\w.]{1,40})?\+ ?(0x[0-9a-f]{1,6})"
_HISTORY = r"{} (?:by task|in)(.*?)(?:The buggy|Last potentially|Allocated|Freed|Slab 0x|CPU: |$)"
_LOCK = r"\(([^\s{}]{1,80}?)(?:#\d+)?(?:/\d)?\) ?\{[-+.?]"
_ACCESS = r"\b((?:Read|Write) of size \d{1,9})\b"
_OUT_OF_TREE = (
    "lustre", "lnet", "libcfs", "ko2iblnd", "ksocklnd", "obdclass", "ptlrpc", "osc", "mdc", "lov", "lmv",
    "mdt", "mdd", "lod", "osp", "ofd", "osd_ldiskfs", "osd_zfs", "zfs", "spl", "scst", "nvidia", "nvidia_uvm",
)  # fmt: skip
_CALLEES = ("waiting", "lock", "allocator", "library")
_MAX_HISTORY = 3
_MAX_LOCKS = 2  # the one wanted, and the one held
_MAX_OTHERS = 24


class Profile(NamedTuple):
    """All that the model compares. It holds facts and no log text; what a report lacks is left empty."""

    kind: str  # the headline's or, without one, the kind that the frames suggest
    functions: tuple[str, ...] = ()  # the informative frames, culprit first
    names: tuple[str, ...] = ()  # from the headline, as `role=value`
    words: tuple[str, ...] = ()  # of the kernel's message, masked
    task: str = ""
    release: str = ""
    line: int = 0  # in the source file that `names` gives
    address: str = ""  # of the fault
    access: str = ""  # what a sanitizer caught, such as `Read of size 8`
    modules: tuple[str, ...] = ()  # of `functions`, nearest the culprit first
    callee: str = ""  # the role of the plumbing that the culprit had called, or `none`
    allocated: tuple[str, ...] = ()  # the stack that allocated the object
    freed: tuple[str, ...] = ()  # the stack that freed the object
    locks: tuple[str, ...] = ()  # of a lockdep report
    others: tuple[str, ...] = ()  # the functions in the report's other stacks
    guessed: bool = False  # the stack had only `?` frames
    whole: bool = False  # the stack reaches its thread's entry point
    has_top: bool = False  # the top of the stack is there

    @property
    def is_out_of_tree(self) -> bool:
        """Whether the code at fault has releases of its own, so that the kernel's says nothing of it."""
        asserted = self.kind == "assertion" and "function" in self.named()  # as Lustre, ZFS and DRBD 9 do
        return asserted or any(module in _OUT_OF_TREE for module in self.modules[:1])

    def named(self) -> dict[str, str]:
        """Returns the headline's names by role."""
        return {role: value for role, _, value in (name.partition("=") for name in self.names)}

    def to_dict(self) -> dict[str, Any]:
        """Returns the fields that are not empty, fit for JSON."""
        return {name: value for name, value in self._asdict().items() if value}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Profile":
        values: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}
        return cls(**values)


def profile_of(incident: Incident, signature: Signature) -> Profile:
    text, functions = " ".join(incident.text.split()), signature.functions
    modules = (frame.module for frame in incident.frames if frame.module and frame.stable_name in functions)
    access = regex(_ACCESS).search(text) if " of size " in text else None
    locks = regex(_LOCK).findall(text) if signature.inferred_kind == "lockdep" else ()
    stacked = {frame.stable_name for frame in incident.frames}
    return Profile(
        kind=signature.inferred_kind,
        functions=functions,
        names=signature.names,
        words=signature.words,
        task=signature.task,
        release=incident.kernel or "",
        line=_source_line(text, name_of(signature, "file")),
        address=incident.facts.get("address", ""),
        access=access[1] if access else "",
        modules=tuple(dict.fromkeys(modules)),
        callee=_callee(incident, signature),
        allocated=_history("[Aa]llocated", text),
        freed=_history("[Ff]reed", text),
        locks=tuple(dict.fromkeys(locks))[:_MAX_LOCKS],
        others=tuple(name for name in dict.fromkeys(_functions_in(text)) if name not in stacked)[
            :_MAX_OTHERS
        ],
        guessed=signature.guessed,
        whole=signature.whole,
        has_top=signature.has_top,
    )


def occurrence_of(incident: Incident) -> int:
    """Returns a checksum of the pid and the frames' offsets, which redaction keeps, or 0 without offsets.

    Two reports with one profile and one checksum are copies of one log.
    """
    offsets = [offset for _, _, offset in regex(_SYMBOL).findall(incident.text)]
    return zlib.crc32(f"{incident.facts.get('pid')} {offsets}".encode()) if offsets else 0


def _callee(incident: Incident, signature: Signature) -> str:
    names = [frame.stable_name for frame in incident.frames if frame.reliable]
    if signature.guessed or not signature.has_top or signature.culprit not in names:
        return ""
    above = names[: names.index(signature.culprit)][-1:]
    return next((role for role in map(role_of, above) if role in _CALLEES), "none")


def _history(event: str, text: str) -> tuple[str, ...]:
    """Returns the top of the stack that allocated or freed the object."""
    found = regex(_HISTORY.format(event)).search(text) if "ed by task" in text or "ed in " in text else None
    return tuple(dict.fromkeys(_functions_in(found[1])))[:_MAX_HISTORY] if found else ()


def _functions_in(text: str) -> Iterator[str]:
    for unreliable, function, _ in regex(_SYMBOL).findall(text):
        if not unreliable and is_informative(function):
            yield function.removesuffix("_noprof")


def _source_line(text: str, file: str | None) -> int:
    start = text.find(file) if file else -1
    found = re.match(r"(?::|, line: ?)(\d{1,6})", text[start + len(file or "") :]) if start >= 0 else None
    return int(found[1]) if found else 0
