"""The lines that give a report its shape: whose stack follows, where it starts and where it ends.

Patterns see single spaces for all white space, line breaks included. The anchor is a literal part of
every match; it is how the pattern's place is found in a long log.
"""

from typing import NamedTuple

# What a marker does.
OPENS = "opens"  # starts a report
SECOND = "second"  # a later headline of a report that has no stack yet; else it starts one
PANIC = "panic"  # may be how the report before it ends
VICTIM = "victim"  # the OOM killer's line that names the killed process
TASK = "task"  # says whose stack follows
OTHER_CPU = "other-cpu"  # the stack that follows belongs to the report before it
HEADING = "heading"
ASIDE = "aside"  # the frames that follow are history, not the failing stack
CUT = "cut"
END = "end"
BOOT = "boot"
REBOOT = "reboot"  # journalctl's own marker between boots


class Marker(NamedTuple):
    role: str
    kind: str
    anchor: str
    pattern: str


STRUCTURE = (
    Marker(TASK, "", " Comm: ", r"CPU: \d+ (?:UID: \d+ )?PID: \d+ Comm:"),
    Marker(TASK, "", ", comm: ", r"[Ii][Dd]: \d+, comm:"),
    Marker(TASK, "", "COMMAND: ", r"PID: \d+ TASK: \w{8,16} (?:CPU: \d+ )?COMMAND: "),
    Marker(TASK, "", " state:", r"task:\S[^\f]{0,30}? state:[A-Z]"),
    Marker(TASK, "", "/stack", r"/proc/\d+/(?:task/\d+/)?stack"),
    Marker(OTHER_CPU, "", "backtrace for", r"NMI backtrace for cpu \d+(?!\d| skipped)"),
    Marker(OTHER_CPU, "", "Task dump", r"Task dump for CPU"),
    Marker(OTHER_CPU, "", "stack dump:", r"kthread stack dump:"),
    Marker(OTHER_CPU, "", "last ran:", r"kthread last ran:"),
    Marker(HEADING, "", "all Trace", r"all Trace(?: TBD)?:"),  # a paste may lose its first column
    Marker(HEADING, "", "Call trace", r"Call trace:"),
    Marker(HEADING, "", "Backtrace:", r"Backtrace:"),
    Marker(HEADING, "", "stack backtrace", r"stack backtrace:"),
    Marker(ASIDE, "", "Allocated ", r"Allocated (?:by task|in)"),
    Marker(ASIDE, "", "Freed ", r"Freed (?:by task|in)"),
    Marker(ASIDE, "", "work creation", r"work creation:"),
    Marker(ASIDE, "", "page last", r"page last (?:allocated|free)"),
    Marker(ASIDE, "", "backtrace", r"(?<!stack )backtrace(?: \(crc \w+\))?:"),
    Marker(ASIDE, "", "Breaking-Event", r"Last Breaking-Event-Address"),
    Marker(ASIDE, "", "Leftover inexact", r"Leftover inexact"),
    Marker(ASIDE, "", "Showing all", r"Showing all locks"),
    Marker(ASIDE, "", "handlers:", r"handlers:"),
    Marker(ASIDE, "", "Preemption disabled", r"Preemption disabled at"),
    Marker(CUT, "", "cut here", r"cut here"),
    Marker(END, "", "end trace", r"end trace [0-9a-f]{0,16}"),
    Marker(END, "", "\f", r"\f"),
    Marker(REBOOT, "", "-- Reboot --", r"-- Reboot --"),
    Marker(REBOOT, "", "-- Boot ", r"-- Boot [0-9a-f]{32} --"),
    Marker(BOOT, "", "Linux version", r"Linux version (?P<release>\d\.\d{1,2}\.\d[\w.+~-]{0,80}) \("),
)  # fmt: skip
