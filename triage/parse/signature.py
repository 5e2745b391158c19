"""Computes an incident's signature and fingerprint from its frames, names and words."""

from collections.abc import Sequence
from functools import lru_cache

from triage.model import Frame, Incident, Signature
from triage.parse.headless import kind_by_frames
from triage.parse.roles import ORDINARY, is_informative, role_of
from triage.parse.words import message_words
from triage.read.regex import regex

try:  # hashlib takes 5 ms to load OpenSSL, which this does not need
    from _blake2 import blake2b
except ImportError:
    from hashlib import blake2b

FINGERPRINT_VERSION = 2
LOCKUPS = ("soft-lockup", "hard-lockup", "rcu-stall")
_FAULTS = ("oops", "bug", "warning")
_MAX_FUNCTIONS = 24


def sign(incident: Incident) -> Signature:
    stack = tuple((f.stable_name, f.reliable and not f.at_entry, f.interrupted) for f in incident.frames)
    functions, guessed, whole, inferred_kind = _read_stack(incident.kind, stack)
    has_top = not incident.is_headless or regex(r"Trace|trace:|#0 |/stack|\[<0>\]").search(incident.text)
    return Signature(
        kind=incident.kind,
        functions=functions,
        names=incident.names,
        words=message_words(incident.message) if incident.message else (),
        guessed=guessed,
        whole=whole,
        has_top=bool(has_top or (stack and not is_informative(stack[0][0]))),
        inferred_kind=inferred_kind,
        task=regex(r"[/:\d].*").sub("", incident.facts["task"]) if "task" in incident.facts else "",
    )


@lru_cache(maxsize=4096)
def _read_stack(
    kind: str, stack: tuple[tuple[str, bool, bool], ...]
) -> tuple[tuple[str, ...], bool, bool, str]:
    frames = [Frame(function, None, reliable, 0, interrupted) for function, reliable, interrupted in stack]
    trusted = [frame for frame in frames if frame.reliable]
    whole = any(role_of(frame.function) == "entry" for frame in trusted[-4:]) or _starts_in_interrupt(trusted)
    functions = _informative(kind, _below_reporter(kind, trusted))
    guessed = not whole and len(functions) <= 1 and len(frames) - len(trusted) >= max(2, len(trusted))
    if guessed and kind == "oom" and len(trusted) > 2:  # an OOM's own frames are all plumbing
        guessed = False
    elif guessed:
        functions = _informative(kind, _below_reporter(kind, frames))
    elif kind == "warning" and functions and functions[0] in functions[1:]:
        # Frames above the WARN's own are stale.
        functions = functions[functions.index(functions[0], 1) :]
    top = next((frame.function for frame in trusted if role_of(frame.function) != "report"), "")
    if kind in _FAULTS and top and not guessed:
        # Timers and dispatchers are plumbing only as callers, and any function is better than none.
        is_site = role_of(top) in ("timer", "dispatch")
        if is_site or (
            not functions and top == trusted[0].function and role_of(top) not in ("trap", "interrupt")
        ):
            functions = (top, *functions)
    return functions[:_MAX_FUNCTIONS], guessed, whole, _infer_kind(kind, trusted)


def _starts_in_interrupt(frames: list[Frame]) -> bool:
    roles = [role_of(frame.function) for frame in frames]
    return ORDINARY in roles and "interrupt" in roles[roles.index(ORDINARY) :]


def _below_reporter(kind: str, frames: list[Frame]) -> list[Frame]:
    """Drops the frames of the interrupt or trap that detected the problem, including any drivers in it."""
    if kind not in (*LOCKUPS, "backtrace", "panic", "oops", "bug"):
        return frames
    roles = [role_of(frame.function) for frame in frames]
    if "watchdog" in roles and kind not in ("oops", "bug"):
        for number in range(roles.index("watchdog"), len(frames)):
            if frames[number].interrupted or roles[number] == "interrupt":
                return frames[number + (not frames[number].interrupted) :]
        if not frames[0].reliable and "timer" in roles:  # the paste ends before the stuck code
            return []
    for number, frame in enumerate(frames[1:], 1):
        if frame.interrupted and roles[number - 1] == "trap" and roles[0] == "report":
            return frames[number:]
    return frames


def _informative(kind: str, frames: Sequence[Frame]) -> tuple[str, ...]:
    """Returns informative functions down to an interrupt entry. Only a stuck CPU's fault lies below it."""
    functions: list[str] = []
    for frame in frames:
        if role_of(frame.function) == "interrupt" and (functions or kind in _FAULTS):
            break
        if is_informative(frame.function) and frame.function not in functions[-2:]:
            functions.append(frame.function)
    return tuple(functions)


def _infer_kind(kind: str, frames: Sequence[Frame]) -> str:
    if kind == "backtrace" and frames and role_of(frames[0].function) == "waiting":
        return "hung-task"
    return (kind == "panic" and kind_by_frames(frames)) or kind


def fingerprint_of(incident: Incident, signature: Signature) -> str:
    text = signature.text
    if not signature.functions:  # only generic frames are left to tell stacks apart
        text += "".join(f" < {frame.stable_name}" for frame in incident.frames if frame.reliable)
    digest = blake2b(text.encode("utf-8", "replace"), digest_size=8).hexdigest()
    return f"{FINGERPRINT_VERSION}:{digest}"


def name_of(signature: Signature, role: str) -> str | None:
    return next((name.partition("=")[2] for name in signature.names if name.startswith(f"{role}=")), None)


def culprit_of(signature: Signature) -> str | None:
    """Returns the blamed function, or the one that an assertion names if there is no stack."""
    return signature.culprit or name_of(signature, "function")
