"""Removes an author's remark from where the parser would take it for the kernel's message.

The line before a warning is usually what the failing code printed. In a mail it is as often "I get this:".
"""

from triage.parse.excerpts import read_excerpt
from triage.read.regex import regex

_STAMPED = r"(?:\[ *\d+\.\d{3,6}\]|\[ *[TC]\d+\]|\[\w{3} \w{3} +\d+ [\d: ]{13}\]|:\d\d (?:\S+ )?kernel: )(.*)"
# Without a timestamp, `name: text` will not do: subjects, trailers and sentences have that form too.
_KERNELS_OWN = (
    r"(?:[Rr]ead|[Ww]rite)\b.{0,30} (?:of size \d|to 0x)|in_atomic\(\):|index -?\d+ is out of range"
    r"|shift exponent|load of value|comm \"|caller is |refcount_t[: ]|list_(?:add|del) (?:corr|double)"
    r"|[A-Z_]{4,}\([^)]|(?:Kernel p|P)anic - not syncing|(?:BTRFS|XFS|EXT4-fs|F2FS-fs) (?:\w+ )?\("
    r"|(?:ODEBUG|DMA-API|BTRFS|LustreError|LNetError): |\w+: detected (?:buffer|field)|irq \d+: nobody"
    r"|usercopy: Kernel|sysfs: cannot|kernfs: can not|kobject: ['(]|workqueue: WQ_|remove_proc_entry: "
    r"|[\w-]+ (?:[0-9a-f]{4}:[0-9a-f:.]{7}|\d+-[\d.:]+|[0-9a-f]{6,}\.[\w-]+): "  # a driver and its device
)
_MOST_REMARKS = 6


def without_remarks(log: str, text: str) -> str:
    """Returns an excerpt of `text` whose message, if any, is surely the kernel's; or "" if there is none."""
    stamped = "\n".join(" ".join(line.split()) for line in regex(_STAMPED).findall(text))
    for _ in range(_MOST_REMARKS):
        incident = read_excerpt(log)
        if not incident or not incident.message:
            return log
        start = log.replace("\n", " ").find(incident.message)
        if start < 0:
            break
        parts = log[start : start + len(incident.message)].split("\n")
        is_reason = log[:start].rstrip().endswith("not syncing:")
        kept = [
            part
            for number, part in enumerate(parts)
            if part in stamped or (is_reason and not number) or regex(_KERNELS_OWN).match(part)
        ]
        if kept == parts:
            return log
        after = log[start + len(incident.message) :]
        log = log[:start] + "\n".join(kept) + (after if kept else after.lstrip())
    return ""
