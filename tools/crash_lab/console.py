"""Cuts a scenario's log out of the guest's console, by the marks that guest/init writes."""

import re

from tools.crash_lab import LabError

_BEGIN = re.compile(r"crash-lab: begin\n")
# The end mark is dropped, and a panic's last line is kept.
_END = re.compile(r"^(?=.*crash-lab: end\n)|---\[ end Kernel panic.*\n", re.MULTILINE)


def has_begun(console: str) -> bool:
    return bool(_BEGIN.search(console))


def is_finished(console: str) -> bool:
    return bool(_END.search(console))


def cut_log(console: str) -> str:
    begin = _BEGIN.search(console)
    if not begin:
        raise LabError("the guest did not reach the scenario")
    end = _END.search(console, begin.end())
    log = console[begin.end() : end.end() if end else None]
    if not log.strip():
        raise LabError("the kernel printed nothing")
    return log
