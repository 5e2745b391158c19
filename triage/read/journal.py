"""Rewrites the journal's records as syslog lines: `journalctl -o export`, `-o verbose` and its JSON."""

import re
import time
from collections.abc import Mapping
from typing import Any

from triage.read.regex import regex
from triage.read.source import decode
from triage.read.syntax import HOST_NAME

_NAME = r"[A-Z_][A-Z0-9_]{0,63}"
_REST = r".{0,1000000}+"
_LATER_LINES = rf"(?:\n {{6}}{_REST}){{0,100000}}+"
_RECORD = (
    r"(?m)^(?:(\S{1,5} \d{4}-\d\d-\d\d [\d:.]{8,15} \S{1,6}) \[s=.{0,300}\n)?"
    rf"(?:(?: {{4}})?{_NAME}={_REST}{_LATER_LINES}(?:\n|\Z)){{1,1024}}+"
)
_FIELD = (
    r"(?m)^(?: {4})?(MESSAGE|_HOSTNAME|_TRANSPORT|SYSLOG_IDENTIFIER|__REALTIME_TIMESTAMP"
    rf"|_SOURCE_MONOTONIC_TIMESTAMP)=({_REST}{_LATER_LINES})"
)


def binary_fields_to_text(data: bytes) -> bytes:
    """Rewrites the export format's fields of a name, a 64-bit size and a value, as `-o verbose` has them."""
    field = re.compile(rf"(?ms)^({_NAME})\n(.{{4}})\0\0\0\0".encode())
    pieces, done = [], 0
    while found := field.search(data, done):
        end = found.end() + int.from_bytes(found[2], "little")
        value = data[found.end() : end]
        kept = value.replace(b"\r", b"") if found[1] == b"MESSAGE" else b"\n" * value.count(b"\n")
        lines = b"\n" * (1 + found[2].count(b"\n")) + kept  # as many as the file has
        pieces += [data[done : found.start()], found[1], b"=", lines.replace(b"\n", b"\n      ")]
        done = min(end, len(data))
    return b"".join(pieces) + data[done:]


def fields_to_lines(text: str) -> str:
    """Replaces each record of `NAME=value` lines by its message. Blank lines keep the line numbers."""
    return regex(_RECORD).sub(_record_lines, text)


def _record_lines(record: re.Match[str]) -> str:
    text = record[0]
    fields = list(regex(_FIELD).finditer(text))
    if not fields and not record[1] and not text.startswith("__CURSOR="):
        return text
    prefix = _prefix({field[1]: field[2].strip() for field in fields}, record[1] or "")
    pieces, done = [], 0
    for field in fields:
        if field[1] == "MESSAGE":
            pieces += ["\n" * text.count("\n", done, field.start()), _message_lines(prefix, field[2])]
            done = field.end()
    return "".join(pieces) + "\n" * text.count("\n", done)


def record_to_lines(record: Mapping[str, Any]) -> str:
    """Returns the lines of a record that was read from JSON."""
    message = record["MESSAGE"]
    if isinstance(message, list):  # journalctl gives bytes for text that is not printable
        octets = all(isinstance(item, int) and 0 <= item < 256 for item in message)
        message = decode(bytes(message)) if octets else " ".join(map(str, message))
    return _message_lines(_prefix(record, ""), str(message or ""))


def _message_lines(prefix: str, message: str) -> str:
    """Puts the prefix before each line. An escaped line break is decoded here, to keep its speaker."""
    lines = message.replace("\\n", "\n").split("\n")
    return "\n".join(f"{prefix} {line}" if line.strip() else "" for line in lines)


def _prefix(record: Mapping[str, Any], printed_time: str) -> str:
    wall = _seconds(record.get("__REALTIME_TIMESTAMP"))
    utc = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(wall)) if wall else ""
    host, name = str(record.get("_HOSTNAME", "")), str(record.get("SYSLOG_IDENTIFIER", "kernel"))
    host = host if regex(HOST_NAME).fullmatch(host) else ""
    if record.get("_TRANSPORT", "kernel") != "kernel" or name != "kernel":
        name = name if name != "kernel" and regex(r"[\w.-]{1,48}").fullmatch(name) else "program"
        return f"<14>1 {utc or '-'} {host or '-'} {name} - - -"  # RFC 5424 leaves no doubt of the speaker
    uptime = _seconds(record.get("_SOURCE_MONOTONIC_TIMESTAMP"))
    return " ".join(filter(None, [utc or printed_time, host, "kernel:", f"[{uptime:.6f}]" if uptime else ""]))


def _seconds(microseconds: Any) -> float | None:
    return int(microseconds) / 1e6 if regex(r"[0-9]{1,16}").fullmatch(str(microseconds)) else None
