"""Builds the guest's files: the module, and the initramfs that carries it."""

import shutil
import subprocess
from pathlib import Path

from tools.crash_lab import LabError
from tools.crash_lab.host import Kernel, busybox

GUEST = Path(__file__).parent / "guest"


def build_module(kernel: Kernel, work: Path) -> Path:
    folder = work / "module"
    shutil.copytree(GUEST, folder)
    # WARN prints its source file, which should not name this run's temporary folder.
    flags = f"KCFLAGS=-fmacro-prefix-map={folder}=drivers/misc"
    command = ["make", "-C", str(kernel.headers), f"M={folder}", flags, "modules"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise LabError(f"the module does not build for {kernel.release}:\n{done.stderr}")
    return folder / "widget.ko"


def build_initramfs(module: Path, script: str, work: Path) -> Path:
    root = work / "root"
    for name in ("bin", "dev", "proc", "sys"):
        (root / name).mkdir(parents=True, exist_ok=True)
    for source in (busybox(), GUEST / "widgetctl", GUEST / "indexer"):
        shutil.copy(source, root / "bin")
    for source in (GUEST / "init", module):
        shutil.copy(source, root)
    (root / "scenario").write_text(script + "\n")

    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    command = ["cpio", "--create", "--format=newc", "--owner=0:0", "--quiet"]
    archive = work / "initramfs.cpio"
    with archive.open("wb") as output:
        subprocess.run(command, input=names.encode(), stdout=output, cwd=root, check=True)
    return archive
