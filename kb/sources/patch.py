"""What a patch says of itself: the files and functions that it changes, and its trailers."""

import re
from urllib.parse import unquote

_FIX_TITLE = re.compile(
    r"fix|avoid|prevent|revert|correct|\brace|leak|deadlock|crash|panic|oops|\bhang|lockup|null|after.free|uaf"
    r"|overflow|underflow|out.of.bound|double.free|corrupt|\bwarn|\bbug|splat|regression"
    r"|don'?t |do not |missing|protect|ensure|make sure"
)
_COSMETIC = re.compile(
    r"typo|spell|comment|kernel-?doc|\bdocs?\b|documentation|whitespace|indent|coding.style|checkpatch|grammar"
    r"|sparse|-w[a-z]|w=1"
    r"|\b(?:build|compil\w+|link|kconfig) (?:error|warning|failure|issue)|unused|dt-bindings"
    r"|\bdts\b|maintainers|prototype|module_description|fall-?through"
)
_CLEANUP = re.compile(
    r"redundant|unnecessary|unneeded|useless|pointless|simplify|clean ?up\b|prefer|refactor|rename"
)
_FIX_TRAILER = re.compile(r"\nFixes:|stable@")
_PATH = re.compile(r"\n\+\+\+ (?:[^/\s]+/)?(\S+)")
_DEFINITION = re.compile(r"(?:[A-Za-z_][\w \t*]{0,100}?[ *])?([A-Za-z_]\w*) ?\((?!\*)")
_SYSCALL = re.compile(r"SYSCALL_DEFINE\d\((\w+)")
_CALL = re.compile(r"\b([a-z_]\w{2,80})(\(\)|\()")
_IDENTIFIER = re.compile(r"\b_*[a-z][a-z0-9]*_[a-z0-9_]+\b")
_FIXES = re.compile(r"\n[ \t]*Fixes:[ \t]+(?:commit )?([0-9a-f]{8,40})\b")
_UPSTREAM = re.compile(
    r"^[ \t]*(?:\[ ?[Uu]pstream commit ([0-9a-f]{12,40}) ?\]|\[? ?[Cc]ommit ([0-9a-f]{12,40}) upstream\b)",
    re.M,
)
_MAIL_LINK = re.compile(
    r"https?://(?:(?:lore|lkml)\.kernel\.org|(?:patch\.)?msgid\.link)/(?:[\w.-]+/)?([^\s/<>]+(?:@|%40)[^\s/<>#]+)"
)
_BUGZILLA_LINK = re.compile(r"https?://bugzilla\.kernel\.org/(?:show_bug\.cgi\?id=)?(\d+)")
_LONGEST_DIFF = 200_000
_LONGEST_LINE = 200


def might_be_fix(title: str, body: bytes) -> bool:
    marks = (b"\nFixes:", b"stable@", b"pstream commit", b" upstream.")
    return bool(_FIX_TITLE.search(title.lower())) or any(mark in body for mark in marks)


def looks_like_fix(title: str, message: str) -> bool:
    """For a patch that quotes no trace. Cleanups, and fixes to comments or the build, do not count."""
    lower = title.lower()
    if _COSMETIC.search(lower):
        return False
    if _FIX_TRAILER.search(message) or upstream_commit(message):
        return True
    return bool(_FIX_TITLE.search(lower)) and ("fix" in lower or not _CLEANUP.search(lower))


def commit_message(body: str) -> str:
    """The part of a patch's mail that git keeps."""
    return body.partition("\n---\n")[0]


def changed_paths(diff: str) -> list[str]:
    return list(dict.fromkeys(_PATH.findall(diff)))


def changed_functions(diff: str) -> list[str]:
    """A hunk's header names the function before it, so definitions within the hunk overrule the header."""
    found: dict[str, None] = {}
    current, in_c = "", False
    for line in diff[:_LONGEST_DIFF].split("\n"):
        if line.startswith(("+++ ", "--- ")):
            current, in_c = "", line.split("\t")[0].endswith((".c", ".h"))
        elif not in_c:
            continue
        elif line.startswith("@@"):
            current = _defined(line.partition(" @@ ")[2])
        elif line.startswith(("+", "-", " ")):
            first = line[1:2]
            if first.isalpha() or first == "_":
                current = current if line.endswith(":") else _defined(line[1:])
            if current and line[0] != " " and line[1:].strip():
                found[current] = None
            if first == "}" and line[0] != "-":
                current = ""
    return list(found)


def _defined(line: str) -> str:
    if syscall := _SYSCALL.match(line):
        return f"sys_{syscall[1]}"
    found = _DEFINITION.match(line[:_LONGEST_LINE])
    return found[1] if found and not found[1].isupper() and not line.endswith(";") else ""


def named_functions(title: str, message: str) -> list[str]:
    """Names that are written as calls, and those in the title. A trace's frames are not among them."""
    calls = (name for name, after in _CALL.findall(f"{title}\n{message}") if after == "()" or "_" in name)
    return list(dict.fromkeys((*_IDENTIFIER.findall(title.rpartition(": ")[2]), *calls)))


def blamed_commits(message: str) -> list[str]:
    return _FIXES.findall(message)


def upstream_commit(message: str) -> str:
    """The commit that a backport copies, which it names in its first lines."""
    found = _UPSTREAM.search(message[:400])
    return found[1] or found[2] if found else ""


def linked_mails(message: str) -> list[str]:
    """The Message-IDs that a message links to. A bug in the kernel's Bugzilla has that of its first mail."""
    if "://" not in message:
        return []
    mails = (unquote(it).rstrip(".,;)]") for it in _MAIL_LINK.findall(message))
    return [*mails, *(f"bug-{number}" for number in _BUGZILLA_LINK.findall(message))]
