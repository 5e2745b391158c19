"""Extracts the names, as `role=value`, that distinguish bugs with the same stack."""

from collections.abc import Iterable, Mapping
from typing import Any

from triage.parse.symbols import function_name
from triage.read.regex import regex

# A word that the text must hold, and a pattern whose groups are names.
_IN_TEXT = (
    ("WATCHDOG", r"NETDEV WATCHDOG: \S+ \((?P<driver>[\w -]{1,40})\)"),
    ("WATCHDOG", r"(?P<driver>[\w-]{1,40}) \S+ \S+: NETDEV WATCHDOG: CPU"),
    ("slab cache", r"Wrong slab cache\. (?P<cache>\S{1,60}) but object is from (?P<owner>[\w:.-]{1,60})"),
    ("is flushing", r"WQ_MEM_RECLAIM [^:]{1,40}:(?P<work>\w{1,80})(?: \[\w+\])? is flushing \S+ [^:]{1,40}:(?P<flushed>\w{0,80})"),
    ("ODEBUG", r"ODEBUG: (?P<what>\w+ \w+) .{0,80}?object type: (?P<object>\w{1,40})(?: hint: (?P<work>\w{1,80}))?"),
    ("handlers:", r"handlers: (?:\[<[\w()]{1,18}>\] )?\(?(?P<handler>[A-Za-z_]\w{0,80})"),
    ("refcount_t", r"refcount_t:? (?P<refcount>underflow|addition on 0|increment on 0|saturated|decrement hit 0)"),
    ("corruption", r"(?P<list>list_(?:add|del)) corruption"),
    ("kmem_cache_destroy", r"kmem_cache_destroy (?P<cache>\S{1,60}): Slab cache still"),
    ("BUG ", r"\bBUG (?P<cache>[\w-]{1,60})(?: \([^()]{0,60}\))?: [A-Z]"),
    ("for type '", r"out of range for type '(?:const |struct )*(?P<array>(?!(?:unsigned|char|int|long|_*[su]\d+)\b)\w{1,60})"),
    ("Xid", r"NVRM: Xid \([^()]{1,40}\): (?P<code>\d{1,4})"),
    ("trying to acquire", r"trying to acquire lock: (?:[0-9a-f]{8,16} )?\((?P<lock>[^{}]{1,80}?)\) ?\{"),
    ("invalid context", r"called from invalid context at \S{0,200}?(?P<file>[\w.-]{1,60}):\d"),
)  # fmt: skip
_PANIC_REASON = (
    r"not syncing: (VFS: Unable to mount|Attempted to kill \w+|Fatal exception|Fatal [Mm]achine check|LBUG"
    r"|Out of memory|[\w-]{1,40}(?=:)|[A-Za-z_-]{1,40}(?: (?!CPU:|Pid:)[A-Za-z_-]{1,40})?)"
)
_FROM_FACTS = ("address_class", "order")


def find_names(
    kind: str, groups: Iterable[Mapping[str, Any]], flat: str, facts: Mapping[str, Any]
) -> tuple[str, ...]:
    """Returns a report's names. `groups` are its headlines' regex groups; the first value for a role wins."""
    in_text = (found for word, pattern in _IN_TEXT if word in flat and (found := regex(pattern).search(flat)))
    names: dict[str, str] = {}
    for named in (*groups, *(found.groupdict() for found in in_text)):
        for role, value in named.items():
            if value and role not in ("site", "site2", "address"):
                names.setdefault(role, _normalize(role, value))
    if kind == "panic" and (reason := regex(_PANIC_REASON).search(flat)):
        names["reason"] = reason[1].lower()
    if "result" in names and not regex(r"\w\(.*\)|err|^r[cv]$|^ret$").search(names.get("expr", "")):
        del names["result"]  # a size or a count, not an errno
    names |= {role: str(facts[role]) for role in _FROM_FACTS if role in facts}
    if kind == "oom" and "oom_cause" in facts:
        names["scope"] = "cgroup" if facts["oom_cause"] == "cgroup" else "system"
    return tuple(f"{role}={value}" for role, value in sorted(names.items()))


def _normalize(role: str, value: str) -> str:
    if role == "file":
        return value.rpartition("/")[2]
    if role == "expr":
        return _expression(value)
    if role == "what" and value == "unreferenced object":
        return "memory leak"
    if role == "what":
        return " ".join(
            regex(r"[A-Za-z_][\w-]*").findall(regex(r"\b(?:0x)?[0-9a-f]*\d\w*").sub("", value))[:4]
        )
    if role in ("cache", "owner"):  # a cache may be named for its cgroup or namespace
        return regex(r"\(.*|[_-](?:[0-9a-f]{8,}|\d{5,})$").sub("", value)
    return function_name(value)


def _expression(text: str) -> str:
    """Normalizes `VERIFY0(f())`, `VERIFY3(0 == f())` and `ASSERTION( (f() == 0) )` to the same expression."""
    text = regex(r",(==|!=|<=|>=|<|>),").sub(r"\1", text.replace(" ", "")).replace("((void*)0)", "NULL")
    while text.startswith("(") and _closes_at_end(text):
        text = text[1:-1]
    return text.removeprefix("0==").removesuffix("==0") if "(" in text else text


def _closes_at_end(text: str) -> bool:
    depth = 0
    for position, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if not depth:
            return position == len(text) - 1
    return False
