"""Finds many literal phrases in one pass."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec

Hit = tuple[int, int, int]  # the phrase's index, and its start and end
_LETTERS_ONLY = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256))
_WORTH_HYPERSCAN = 12 << 20  # bytes
_MOST_FOR_DFA = 20_000  # phrases; beyond this, the table takes too much memory


def make_scanner(phrases: Sequence[bytes], long_input: bool) -> Callable[[bytes], list[Hit]]:
    """Makes an Aho-Corasick scanner. Its hits may overlap, and come roughly in order."""
    try:
        from ahocorasick_rs import BytesAhoCorasick, Implementation
    except ImportError:  # it has no wheel for ppc64le or s390x
        return plain_scanner(phrases)
    quick = long_input and len(phrases) <= _MOST_FOR_DFA
    automaton = BytesAhoCorasick(
        phrases, implementation=Implementation.DFA if quick else Implementation.ContiguousNFA
    )
    return lambda data: automaton.find_matches_as_indexes(data, overlapping=True)


def make_bulk_scanner(phrases: Sequence[bytes]) -> Callable[[bytes], list[Hit]]:
    """Moves to hyperscan, if installed, once the input has proved long enough to repay compiling it."""
    if not find_spec("hyperscan"):
        return make_scanner(phrases, long_input=True)
    scan, scanned = make_scanner(phrases, long_input=False), 0

    def scan_bulk(data: bytes) -> list[Hit]:
        nonlocal scan, scanned
        if scanned < _WORTH_HYPERSCAN <= scanned + len(data):
            try:
                scan = hyperscan_scanner(phrases)
            except Exception:  # it refuses some processors, with errors of its own
                scan = make_scanner(phrases, long_input=True)
        scanned += len(data)
        return scan(data)

    return scan_bulk


def hyperscan_scanner(phrases: Sequence[bytes]) -> Callable[[bytes], list[Hit]]:
    import hyperscan

    database = hyperscan.Database()
    database.compile(expressions=list(phrases), ids=list(range(len(phrases))), flags=0, literal=True)

    def scan(data: bytes) -> list[Hit]:
        hits: list[Hit] = []
        database.scan(
            data, lambda index, _start, end, *_: hits.append((index, end - len(phrases[index]), end))
        )
        return hits

    return scan


def plain_scanner(phrases: Sequence[bytes]) -> Callable[[bytes], list[Hit]]:
    """Needs no library: calls `bytes.find` for each phrase whose words all occur in the data."""
    words = [phrase.translate(_LETTERS_ONLY).split() for phrase in phrases]

    def scan(data: bytes) -> list[Hit]:
        present = b" ".join(set(data.translate(_LETTERS_ONLY).split()))
        hits: list[Hit] = []
        for index, phrase in enumerate(phrases):
            start = data.find(phrase) if all(word in present for word in words[index]) else -1
            while start >= 0:
                hits.append((index, start, start + len(phrase)))
                start = data.find(phrase, start + 1)
        return sorted(hits, key=lambda hit: hit[1:])

    return scan
