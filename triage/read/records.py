"""Extracts log text from JSON: journalctl records, log shippers' fields and chat exports."""

import json
from collections.abc import Iterator
from typing import Any

from triage.read.journal import record_to_lines
from triage.read.regex import regex
from triage.read.syntax import HOST_NAME

_TEXT_KEYS = {"message", "msg", "log", "text", "line", "body", "content", "_raw", "short_message"}
_HOST_KEYS = ("_HOSTNAME", "host", "hostname")
_MAX_DEPTH = 32


def json_to_lines(text: str) -> str:
    """Replaces each JSON value that starts a line by the log text in it. Other text stays."""
    decoder = json.JSONDecoder(strict=False)
    pieces, done, failures = [], 0, 0
    for start in regex(
        r'(?m)^[ \x1e]{0,8}(?:data: )?(?=\{\s{0,40}"|\[\s{0,40}[{"]|"[^\n]{0,400}?\\n)'
    ).finditer(text):
        if start.start() < done:
            continue
        try:
            value, end = decoder.raw_decode(text, start.end())
        except (ValueError, RecursionError):
            # Each failure may have read to the end, so their number is capped.
            if (failures := failures + 1) > 50:
                break
            continue
        pieces += [text[done : start.start()], "\n".join(_lines(value, True, 0))]
        done = end
    return "".join(pieces) + text[done:]


def _lines(value: Any, wanted: bool, depth: int) -> Iterator[str]:
    if depth > _MAX_DEPTH:
        return
    if isinstance(value, str):
        if wanted or "\n" in value or " " in value[20:]:
            yield value.removesuffix("\n")
    elif isinstance(value, list):
        for item in value:
            yield from _lines(item, wanted, depth + 1)
    elif isinstance(value, dict) and "MESSAGE" in value:
        yield record_to_lines(value)
    elif isinstance(value, dict):
        host = _host(value)
        for key, item in value.items():
            for line in _lines(item, key.lower() in _TEXT_KEYS, depth + 1):
                yield f"{host} kernel: {line}" if host and "\n" not in line else line


def _host(record: dict[str, Any]) -> str:
    names = (record.get(key) for key in _HOST_KEYS)
    return next((n for n in names if isinstance(n, str) and regex(HOST_NAME).fullmatch(n)), "")
