"""Measures search, show and paste with 30,000 shipped entries, against the real corpus.

Run it as `python -m benchmarks.scale`. It exits with status 1 if either cost more than doubles.
"""

import json
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import count, cycle, islice
from pathlib import Path
from random import Random
from string import ascii_letters, ascii_lowercase
from typing import Any

import msgspec

from benchmarks.timing import TRIAGE, measure
from kb.codec import entry_to_mapping
from kb.corpus import SOURCES, read_corpus, write_corpus
from kb.entry import Entry
from triage.match.indexing import INDEXER

ENTRIES = 30_000
_TARGET = 2
_RUNS = 5
_PASTE_BYTES = 60_000
_COMMON = 0.05  # the share of entries in which a word is ordinary language
_WORD = re.compile(r"\w*[A-Za-z]{4}\w*")
_FIXED_FIELDS = ("type", "severity", "basis", "kind", "at_most", "facts", "component")


def multiplied(entries: list[Entry]) -> Iterator[Entry]:
    """Yields the entries, then copies in which only the common words are still spelt the same."""
    yield from entries
    mappings = [entry_to_mapping(entry) for entry in entries]
    counts = Counter(word for m in mappings for word in set(_WORD.findall(json.dumps(m).lower())))
    common = {"word"} | {word for word, times in counts.items() if times > _COMMON * len(entries)}

    def respelt(value: Any, cipher: dict[int, int]) -> Any:
        if isinstance(value, dict):
            return {k: v if k in _FIXED_FIELDS else respelt(v, cipher) for k, v in value.items()}
        if isinstance(value, list):
            return [respelt(item, cipher) for item in value]
        if isinstance(value, str):
            return _WORD.sub(lambda w: w[0] if w[0].lower() in common else w[0].translate(cipher), value)
        return value

    for copy in count():
        letters = "".join(Random(copy).sample(ascii_lowercase, 26))
        cipher = str.maketrans(ascii_letters, letters + letters.upper())
        for mapping in mappings:
            changed = respelt(mapping, cipher)
            yield msgspec.convert(changed | {"id": f"{changed['id']}-{copy}"}, Entry)


def prepare(folder: Path) -> None:
    """Writes both corpora, and a log of the corpus's examples among ordinary lines."""
    entries = read_corpus(SOURCES)
    write_corpus(entries, folder / "real.db", INDEXER)
    write_corpus(islice(multiplied(entries), ENTRIES), folder / "large.db", INDEXER)
    examples = cycle([example.log for entry in entries[::25] for example in entry.examples[:1]])
    filler = "usb 1-1: new high-speed USB device number 2 using xhci_hcd\n" * 40
    log = "".join(f"{example}\n{filler}" for example in islice(examples, 30))
    (folder / "paste.log").write_text(log[:_PASTE_BYTES])


def compare(folder: Path) -> int:
    commands = {
        "`search rdma_connect`": ("search", "rdma_connect"),
        "`search timed out`": ("search", "timed", "out"),
        "`search memory allocation failure`": ("search", "memory", "allocation", "failure"),
        "`search rdma_conect`, a typo": ("search", "rdma_conect"),
        "`show lu-15824`": ("show", "lu-15824"),
        "`paste` of 60 KB": ("paste", str(folder / "paste.log")),
    }
    settings = [
        {"TRIAGE_CORPUS": str(folder / name), "TRIAGE_DB": str(folder / "none.db")}
        for name in ("real.db", "large.db")
    ]
    print(f"| Command | The corpus | {ENTRIES:,} entries | CPU time | Memory | Target |\n|---{'|--:' * 5}|")
    missed = False
    for name, command in commands.items():
        rounds = [[measure((*TRIAGE, *command), setting) for setting in settings] for _ in range(_RUNS)]
        real, large = (min(runs, key=lambda run: run.cpu) for runs in zip(*rounds, strict=True))
        ratios = large.cpu / real.cpu, large.megabytes / real.megabytes
        cells = [f"{run.cpu:.2f} s, {run.megabytes:.0f} MB" for run in (real, large)]
        cells += [f"{ratio:.2f} times" for ratio in ratios]
        print(
            f"| {name} | {' | '.join(cells)} | {_TARGET}{' (missed)' * (max(ratios) > _TARGET)} |", flush=True
        )
        missed |= max(ratios) > _TARGET
    return int(missed)


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from its parent's
            pool.submit(prepare, Path(name)).result()
        return compare(Path(name))


if __name__ == "__main__":
    sys.exit(main())
