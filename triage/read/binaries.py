"""The binary files that hold a kernel's log, and the programs that read them."""

from typing import NamedTuple

FILE, OUTPUT = "{file}", "{output}"  # a command without OUTPUT prints the log


class Binary(NamedTuple):
    name: str
    commands: tuple[tuple[str, ...], ...]  # tried in order
    advice: str  # the command for a person to run
    blank: str = "FILE"  # stands for a path that is not known


def _journal(option: str, blank: str) -> Binary:
    # `-k` would imply the latest boot alone.
    command = ("journalctl", f"{option}={FILE}", "--no-pager", "--all", "--utc", "-o", "short-iso-precise")
    advice = f"journalctl {option}={FILE} _TRANSPORT=kernel > kernel.log"
    return Binary("a binary journal", ((*command, "_TRANSPORT=kernel"),), advice, blank)


JOURNAL, JOURNAL_FOLDER = _journal("--file", "FILE"), _journal("--directory", "FOLDER")
_MAKEDUMPFILE = ("makedumpfile", "--dump-dmesg", FILE, OUTPUT)
_DUMP_DMESG = f"makedumpfile --dump-dmesg {FILE} vmcore-dmesg.txt"
_REARRANGE = f"makedumpfile -R vmcore.kdump < {FILE} && {_DUMP_DMESG.replace(FILE, 'vmcore.kdump')}"
ELF_CORE = Binary("a vmcore", (_MAKEDUMPFILE, ("vmcore-dmesg", FILE)), _DUMP_DMESG)
_BY_MAGIC = (
    ((b"LPKSHHRH",), JOURNAL),
    ((b"KDUMP   ", b"DISKDUMP"), Binary("a vmcore", (_MAKEDUMPFILE,), _DUMP_DMESG)),
    ((b"makedumpfile\0",), Binary("a flattened vmcore", (), _REARRANGE)),
)


def binary_of(head: bytes) -> Binary | None:
    if head.startswith(b"\x7fELF") and head[16:18] in (b"\4\0", b"\0\4"):  # ET_CORE, in either byte order
        return ELF_CORE
    return next((kind for magic, kind in _BY_MAGIC if head.startswith(magic)), None)
