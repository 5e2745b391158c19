"""Host names folded as pdsh, Slurm and ClusterShell write them: `node[01-12,40]`."""

from collections.abc import Iterable, Iterator

from triage.read.regex import regex
from triage.scan.naming import natural


def node_set(hosts: Iterable[str]) -> str:
    """Each name is folded on its last number, before any domain."""
    families: dict[tuple[str, str], list[str]] = {}
    for host in sorted(sorted(set(hosts)), key=natural):
        found = regex(r"([^.]*?)([0-9]{1,18})([^.0-9]*(?:\.\D.*)?)").fullmatch(host) or regex(
            r"([0-9.]+\.)([0-9]{1,3})()"
        ).fullmatch(host)
        prefix, digits, suffix = found.groups() if found else (host, "", "\n")
        families.setdefault((prefix, suffix), []).append(digits)
    return ",".join(
        prefix + (numbers[0] if len(numbers) == 1 else f"[{','.join(_ranges(numbers))}]") + suffix.strip()
        for (prefix, suffix), numbers in families.items()
    )


def _ranges(numbers: list[str]) -> Iterator[str]:
    first, *rest = sorted(numbers, key=lambda digits: (len(digits), digits))
    last = first
    for digits in (*rest, ""):
        if digits == str(int(last) + 1).zfill(len(first)):
            last = digits
            continue
        yield first if first == last else f"{first}-{last}"
        first = last = digits
