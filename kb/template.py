"""Message templates, such as `Timed out tx for <nid>: <n> seconds`."""

import re
from functools import lru_cache
from itertools import product
from math import prod

# Every repeat is bounded, so that no template can backtrack without limit.
_TOKEN = r"\S{1,200}?"
_PLACEHOLDERS = {
    "n": r"[-+]?\d{1,24}(?:\.\d{1,12})?",
    "hex": r"(?:0x)?[0-9a-fA-F]{1,64}",
    "word": _TOKEN,
    "dev": _TOKEN,
    "nid": _TOKEN,
    "...": r"[\s\S]{0,160}?",
}
_PLACEHOLDER = re.compile(r"<(n|hex|word|dev|nid|\.\.\.|[^<>|]*(?:\|[^<>|]*)+)>")
_MOST_WILDCARDS = 3
_LEAST_WORD = 4
LEAST_MESSAGE = 8  # literal characters, for a template that decides a match by itself
_PHRASE_WORDS = 4
_MOST_WORDINGS = 48
_KEY_PREFIXES = (3, 6)  # letters
_WORD = re.compile(r"[A-Za-z_]{3,}")


@lru_cache(maxsize=8192)
def compile_template(template: str) -> re.Pattern[str]:
    parts = _PLACEHOLDER.split(template.strip())
    pieces = [_placeholder(part) if number % 2 else _literal(part) for number, part in enumerate(parts)]
    # A placeholder that may be empty leaves two gaps side by side, and one space must satisfy both.
    source = "".join(pieces).replace(" ", r"(?:\s{1,80}+|(?<=\s))")
    if re.match(r"[A-Za-z]", parts[0]):
        # The test comes second, so that `re` can still skip ahead to the first letter.
        source = f"{source[0]}(?<![A-Za-z].){source[1:]}"
    ending = parts[-1] or (parts[-2] if len(parts) > 1 else "")
    if re.search(r"\d(?:\||$)", ending):  # `rc = -2` is not `rc = -28`
        source += r"(?!(?<=\d)\d)"
    return re.compile(source)


@lru_cache(maxsize=8192)
def literal_runs(template: str) -> tuple[str, ...]:
    """Lists the literal parts of a template, which rule a text out faster than its regex does."""
    return tuple(" ".join(run.split()) for run in _PLACEHOLDER.split(template)[::2] if run.strip())


def _literal(text: str) -> str:
    return " ".join(map(re.escape, re.split(r"\s+", text)))


def _placeholder(name: str) -> str:
    return _PLACEHOLDERS.get(name) or "(?:" + "|".join(map(_literal, name.split("|"))) + ")"


@lru_cache(maxsize=8192)
def literal_length(template: str) -> int:
    """Counts the literal characters of a template, taking the shortest of each choice."""
    least = _PLACEHOLDER.sub(
        lambda found: min(found[1].split("|"), key=len) if "|" in found[1] else "", template
    )
    return len(least.replace(" ", ""))


def anchor_phrases(template: str) -> list[str]:
    """Runs of a few literal words, one of which every matching line holds. Empty if there are none."""
    phrases = {_rarest_phrase(wording) for wording in _wordings(template, "\0")}
    return sorted(phrases) if all(len(phrase.strip()) >= _LEAST_WORD for phrase in phrases) else []


def _wordings(template: str, number: str) -> list[str]:
    """Spells out the template's choices, with `number` for each <n> and NUL for other placeholders."""
    options = [
        [part] if n % 2 == 0 else part.split("|") if "|" in part else [number if part == "n" else "\0"]
        for n, part in enumerate(_PLACEHOLDER.split(template.strip()))
    ]
    if prod(map(len, options)) > _MOST_WORDINGS:
        options = [choices if len(choices) == 1 else ["\0"] for choices in options]
    return ["".join(wording) for wording in product(*options)]


def _rarest_phrase(wording: str) -> str:
    """Rarity is judged by length. The spaces at a phrase's ends keep `locks` from finding `clocksource`."""
    runs = [re.findall(r" ?[^ ]+(?: $)?", re.sub(r"\s+", " ", run)) for run in wording.strip().split("\0")]
    phrases = ["".join(run[n : n + _PHRASE_WORDS]) for run in runs for n in range(len(run))]
    return max(phrases, key=lambda phrase: (sum(map(str.isalpha, phrase)), len(phrase)), default="")


def template_keys(template: str) -> list[list[str]]:
    """Lists the keys of each wording. A text can only match if its `text_keys` have all those of one."""
    opening = " " if re.match(r"\s*[A-Za-z]", template) else "\0"  # as in `compile_template`
    return [_keys(opening, wording) for wording in _wordings(template, "0")]


def _keys(opening: str, wording: str) -> list[str]:
    """The words that are certain to be whole, longest first; then the starts of the others; or ""."""
    whole = re.findall(r"(?<=[^A-Za-z_\0])[A-Za-z_]{3,}(?=[^A-Za-z_\0])", wording)
    starts = [
        run[: max(size for size in _KEY_PREFIXES if size <= len(run))] + "*"
        for run in re.findall(r"(?<=[^A-Za-z\0])[A-Za-z]{3,}", opening + wording)
        if not any(run in word for word in whole)
    ]
    return [key for keys in (whole, starts) for key in sorted(keys, key=len, reverse=True)] or [""]


def text_keys(text: str) -> set[str]:
    """Lists the keys under which the templates that could match this text are indexed."""
    words = set(_WORD.findall(" ".join(set(text.split()))))
    parts = set("_".join(words).split("_"))
    return {"", *words, *(f"{part[:size]}*" for size in _KEY_PREFIXES for part in parts if len(part) >= size)}


def template_fault(template: str) -> str | None:
    if not anchor_phrases(template):
        return f"needs {_LEAST_WORD} literal characters side by side"
    if template.count("<...>") > _MOST_WILDCARDS:
        return f"has more than {_MOST_WILDCARDS} of <...>"
    if re.search(r"<(?:word|dev|nid|\.\.\.)><(?:word|dev|nid|\.\.\.)>", template):
        return "has two open placeholders with nothing between them"
    return None
