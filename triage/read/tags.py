"""Tells a program's tag from the first words of a kernel message.

`node1 app: text` and `nvme nvme0: text` have one shape, so the lines around them decide: in a logger's
file every line has a tag, and in a console's log many have none.
"""

from functools import cached_property

from triage.read.regex import regex
from triage.read.syntax import DELTA, HOST_NAME, PROGRAM, SECONDS, WALL_TIME

_TAG = rf"(?:(?P<host>{HOST_NAME}) )?(?P<program>{PROGRAM}?)(?P<pid>\[\d{{1,10}}\])?:(?= |$)"
_KERNEL_SUBSYSTEMS = ("watchdog", "rcu", "nfs", "mce", "md", "traps", "bonding")


class Tags:
    """What one stretch of a log shows of its tags."""

    def __init__(self, text: str) -> None:
        self._text = text

    def split(self, body: str, after_uptime: bool) -> tuple[str, str, str] | None:
        """Returns the host, program and message, if the text after a line's time starts with a tag."""
        found = regex(_TAG).match(body, 1) if body.startswith(" ") else None
        if not found:
            return None
        tagged = self.all_after_uptime if after_uptime else self._all_after_wall_time
        if tagged or found["host"] in self._kernel_hosts:
            return found["host"] or "", found["program"], body[found.end() :]
        return None

    @cached_property
    def all_after_uptime(self) -> bool:
        """Whether this is `journalctl -o short-monotonic`, which otherwise looks like dmesg."""
        return self._all_tagged(rf"\[ {{0,12}}{SECONDS}{DELTA}\]", like_dmesg=True)

    @cached_property
    def _all_after_wall_time(self) -> bool:
        return self._all_tagged(WALL_TIME, like_dmesg=False)

    def _all_tagged(self, time: str, like_dmesg: bool) -> bool:
        """Whether every line with such a time has a tag, and one of the tags is beyond doubt."""
        certain, with_host = False, set[bool]()
        for line in regex(rf"(?m)^[ >|]{{0,20}}(?:<\d{{1,3}}>)?{time} (?:{_TAG})?").finditer(self._text):
            host, program, pid = line.group("host", "program", "pid")
            with_host.add(bool(host))
            if not program or len(with_host) > 1:
                return False
            if certain or program == "kernel" or (host and pid):
                certain = True
            elif not like_dmesg and pid:
                certain = not self._text.startswith((" segfault", " unhandled"), line.end())
            elif not like_dmesg and host:  # a device's name has a number, and a heading a capital
                certain = program not in _KERNEL_SUBSYSTEMS and bool(
                    regex(r"[a-z][a-z_.-]{1,60}").fullmatch(program)
                )
        return certain

    @cached_property
    def _kernel_hosts(self) -> set[str]:
        lines = (before[-300:].rpartition("\n")[2] for before in self._text.split(" kernel: ")[:-1])
        return {line.rpartition(" ")[2] for line in lines if line.count(":") >= 2 or "] " in line}
