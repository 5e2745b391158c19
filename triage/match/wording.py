"""Compares two masked messages, word by word."""

from collections.abc import Sequence


def word_similarity(ours: Sequence[str], theirs: Sequence[str]) -> float:
    """Returns 0 to 1, weighting shared words by length and tolerating added words or a cut message."""
    if not ours or not theirs:
        return 0.0
    shared = sum(min(len(word), 10) for word in ours if any(_same_word(word, other) for other in theirs))
    sizes = [sum(min(len(word), 10) for word in words) for words in (ours, theirs)]
    return min(0.6 * shared / min(sizes) + 0.4 * shared / max(sizes), 1.0)


def _same_word(first: str, second: str) -> bool:
    """Matches long plain words by stem: `corrected` and `correctable`, not `uncorrected` or functions."""
    return first == second or (len(first) > 7 and first[:7] == second[:7] and (first + second).isalpha())


def contradicts(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Returns whether messages differ in a word that changes the meaning: a function, driver or severity."""
    only_mine, only_other = set(ours) - set(theirs), set(theirs) - set(ours)
    for group in (("ce", "ue"), ("up", "down"), ("fatal", "corrected"), ("fatal", "correctable")):
        if any(a in only_mine and b in only_other for a in group for b in group):
            return True
    if any(word.startswith("uncorrect") for word in only_mine) != any(
        w.startswith("uncorrect") for w in only_other
    ):
        return True
    return ours[0] in only_mine and theirs[0] in only_other and "#" not in ours[0] + theirs[0]
