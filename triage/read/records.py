"""Extracts log text from JSON: journalctl records, log shippers' fields and chat exports."""

import json
import time
from collections.abc import Iterator
from typing import Any

from triage.read.regex import regex
from triage.read.source import decode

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
        yield _journal_line(value)
    elif isinstance(value, dict):
        host = _host(value)
        for key, item in value.items():
            for line in _lines(item, key.lower() in _TEXT_KEYS, depth + 1):
                yield f"{host} kernel: {line}" if host and "\n" not in line else line


def _host(record: dict[str, Any]) -> str:
    names = (record.get(key) for key in _HOST_KEYS)
    return next((n for n in names if isinstance(n, str) and regex(r"[\w.-]{1,64}").fullmatch(n)), "")


def _journal_line(record: dict[str, Any]) -> str:
    message = record["MESSAGE"]
    if isinstance(message, list):  # journalctl gives bytes for text that is not printable
        octets = all(isinstance(item, int) and 0 <= item < 256 for item in message)
        message = decode(bytes(message)) if octets else " ".join(map(str, message))
    tag = "kernel" if record.get("_TRANSPORT", "kernel") == "kernel" else "program[0]"
    wall = _seconds(record.get("__REALTIME_TIMESTAMP"))
    uptime = _seconds(record.get("_SOURCE_MONOTONIC_TIMESTAMP"))
    parts = [
        time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(wall)) if wall else "",
        _host(record),
        f"{tag}:",
        f"[{uptime:.6f}]" if uptime and tag == "kernel" else "",
        str(message or ""),
    ]
    return " ".join(filter(None, parts))


def _seconds(microseconds: Any) -> float | None:
    return int(microseconds) / 1e6 if regex(r"[0-9]{1,16}").fullmatch(str(microseconds)) else None
