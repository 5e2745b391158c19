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
OWNER = "owner"  # names the holder of the lock that the task before it waits for
GROUP_KILL = "group-kill"  # the victims that follow belong to the same OOM kill
HELPER = "helper"  # the task and stack that follow are RCU's own thread's, not the stalled CPU's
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
    Marker(OTHER_CPU, "", ": stopping", r"CPU\d+: stopping"),
    Marker(OTHER_CPU, "", "became unstuck", r"became unstuck"),
    Marker(HELPER, "", "stack dump:", r"kthread stack dump:"),
    Marker(OWNER, "", " likely ", r"blocked on an? (?P<lock>[\w-]{1,20}) likely (?:owned|last held) by task (?P<owner>\S.{0,40}?):(?P<owner_pid>\d{1,10})(?![\d:-])"),
    Marker(GROUP_KILL, "", "oom.group", r"due to memory\.oom\.group set"),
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
