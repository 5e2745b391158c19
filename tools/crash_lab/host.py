"""Finds the programs and kernels that the lab needs, and names the Debian package of any that is missing."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from tools.crash_lab import LabError

QEMU = "qemu-system-x86_64"
_PACKAGES = {QEMU: "qemu-system-x86", "busybox": "busybox-static", "make": "make", "cpio": "cpio"}


@dataclass(frozen=True)
class Kernel:
    release: str
    image: Path
    headers: Path

    @property
    def series(self) -> str:
        return ".".join(re.findall(r"\d+", self.release)[:2])


def _missing(what: object, packages: str) -> LabError:
    return LabError(f"cannot find {what}; run: apt-get install --no-install-recommends {packages}")


def check_programs() -> None:
    if absent := [name for name in _PACKAGES if not shutil.which(name)]:
        raise _missing(", ".join(absent), " ".join(_PACKAGES[name] for name in absent))
    # The guest has no C library, so the program from the package `busybox` would not start there.
    if b"/ld-linux" in busybox().read_bytes()[:4096]:
        raise _missing("a statically linked busybox", _PACKAGES["busybox"])


def busybox() -> Path:
    return Path(shutil.which("busybox") or "busybox")


def find_kernel(wanted: str | None, root: Path = Path("/")) -> Kernel:
    """Returns the newest installed kernel of a release or a series, or of all if none is wanted."""
    releases = [image.name.removeprefix("vmlinuz-") for image in root.glob("boot/vmlinuz-*-amd64")]
    fitting = [name for name in releases if wanted in (None, name) or name.startswith(f"{wanted}.")]
    if not fitting:
        if not wanted:
            raise _missing("a kernel", "linux-image-amd64 linux-headers-amd64")
        name = wanted if wanted.endswith("amd64") else "RELEASE"
        what = f"kernel {wanted} (installed: {', '.join(sorted(releases)) or 'none'})"
        raise _missing(what, f"linux-image-{name} linux-headers-{name}")
    release = max(fitting, key=lambda name: [int(number) for number in re.findall(r"\d+", name)])
    headers = root / f"usr/src/linux-headers-{release}"
    if not headers.is_dir():
        raise _missing(headers, f"linux-headers-{release}")
    return Kernel(release, root / f"boot/vmlinuz-{release}", headers)
