"""Tables that ship with the program. Each is read on first use."""

from functools import cache
from pathlib import Path

DATA = Path(__file__).parent


@cache
def sections(name: str) -> dict[str, list[str]]:
    """Reads a table's lines, without comments, grouped by their `[heading]`."""
    found: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in (DATA / name).read_text(encoding="utf-8").splitlines():
        if line.startswith("[") and line.endswith("]") and line[1:-1].replace("-", "_").isidentifier():
            lines = found[line[1:-1]] = []
        elif line and not line.startswith("#"):
            lines.append(line)
    return found
