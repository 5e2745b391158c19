"""Says whether a text holds any line that can be recognised as the kernel's."""

from collections.abc import Iterator

from triage.read.markup import WHOLE_BYTES
from triage.read.passages import make_passages
from triage.read.prefixes import UPTIME
from triage.read.regex import regex
from triage.read.source import decode
from triage.read.syntax import CLOCK

_SAMPLES = 16
_SAMPLE_BYTES = 2 << 10
_KERNEL_PREFIX = (
    rf"(?m)(?:{CLOCK}|\d\.\d{{6}})\S{{0,8}} (?:\S{{1,255}} ){{0,3}}"
    rf"(?:kernel|vmunix)(?::|\[\d{{0,10}}\]:| - )"
    rf"|^.{{0,60}}\bkern {{0,4}}: {{0,4}}[a-z]{{3,7}} {{0,4}}: "
    rf"|^\[\w{{3}} \w{{3}} [ \d]\d {CLOCK} \d{{4}}\] (?!\[)"
)
# What shows a kernel log that has no prefixes, such as `dmesg -t` or `journalctl -o cat`.
_KERNEL_WORDS = (
    r"(?m)\w\+0x[0-9a-f]{1,8}/0x|^(?:Linux version \d|Call [Tt]race:|ACPI: |audit: type="
    r"|usb \d{1,3}-[\d.]{1,20}: "
    r"|\w{1,40} [0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\.\d[: ]|sd \d{1,4}:\d{1,4}:|ata\d{1,3}[.:]|nvme nvme\d"
    r"|(?:EXT\d-fs|XFS|BTRFS \w{1,10}) \(|(?:Lustre|LNet)(?:Error)?: )|\bIN=\S{0,16} OUT="
)


def has_kernel_line(data: bytes) -> bool:
    """Whether a block has a kernel line. A long one is sampled, evenly and where it says `kernel`."""
    return any(_shows_kernel(decode(sample)) for sample in _samples(data))


def _samples(data: bytes) -> Iterator[bytes]:
    if len(data) <= WHOLE_BYTES:
        yield data
        return
    step = len(data) // _SAMPLES
    for start in range(0, len(data), step):
        for at in (
            start,
            data.find(b" kernel: ", start, start + step),
            data.find(b"+0x", start, start + step),
        ):
            if at >= 0:
                line_start = data.rfind(b"\n", max(at - _SAMPLE_BYTES, 0), at) + 1
                yield data[line_start or max(at - _SAMPLE_BYTES, 0) : at + _SAMPLE_BYTES]


def _shows_kernel(text: str) -> bool:
    return bool(regex(_KERNEL_PREFIX).search(text)) or any(
        any(row[UPTIME] for row in passage.rows) or regex(_KERNEL_WORDS).search(passage.text)
        for passage in make_passages([(1, text)])
        if passage.from_kernel
    )
