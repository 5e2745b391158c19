"""Which commits are fixes to the kernel, by message and by files. Each check gives why not, or ""."""

import re
from collections.abc import Collection

from kb.sources import patch
from kb.sources.git import message as messages
from kb.sources.git.repository import Commit

MERGE = "a merge"
VERSION_BUMP = "a version bump"
NO_FIX = "no log, no ticket, and not worded as a fix"
TESTS = "changes only tests"
DOCS = "changes only documentation"
TOOLS = "changes user tools, and no kernel code"
NO_CODE = "changes no C code"

# CVS and Subversion recorded a merge as an ordinary commit.
_MERGE = re.compile(
    r"this commit was manufactured|(?:merg(?:ed?|ing)|updated?|rebased?) "
    r"(?:[\w.]+ ){0,3}(?:head|trunk|b\d*_\w+|revisions? \d+)\b"
)
_VERSION_BUMP = re.compile(
    r"(?:new (?:tag|rc|release)|tag|prepare(?: for)?|release|linux) (?:[a-z]+-)?v?\d+[._]\d\S*(?: release)?$"
    r"|(?:bump|(?:update|change|set)(?= (?:the )?(?:build )?version)) .{0,30}\d[._]\d"
)
_TEST_PATH = re.compile(r"(?:^|/)(?:tests?|testing|selftests|kunit|conftest|splat|benchmark)/|^lib/test_")
_DOC_PATH = re.compile(
    r"(?:^|/)(?:[Dd]ocumentation|docs?|man|www)/|(?:^|/)(?:README|ChangeLog)[^/]*$|\.(?:md|rst|txt|[1-8])$"
)
_TOOL_PATH = re.compile(
    r"(?:build|cmd|contrib|libsysio|samples|scripts|scstadmin|snmp|tools|udev|zfs/zcmd|lib/lib\w+)/"
    r"|(?:[\w-]+/){0,2}?(?:utils?|usr|user|liblustre|ulnds)/|.*/(?:(?:lib)?lustreapi|libzfs\w*)\.h$"
)
# Lustre keeps its changes to ext4 and to the kernel as patches.
_CODE_PATH = re.compile(r"\.[chS]$|kernel_patches/patches/")


def reason_in_message(commit: Commit) -> str:
    title = messages.subject(commit.message)
    if " " in commit.parents or _MERGE.match(title.lower()):
        return MERGE
    if _VERSION_BUMP.match(title.lower()):
        return VERSION_BUMP
    is_fix = messages.ticket_key(commit.message) or patch.looks_like_fix(title, commit.message)
    return "" if is_fix else NO_FIX


def reason_in_files(paths: Collection[str]) -> str:
    if any(map(is_kernel_code, paths)):
        return ""
    others = [path for path in paths if not _DOC_PATH.search(path)]
    if not others:
        return DOCS if paths else NO_CODE
    if all(map(_TEST_PATH.search, others)):
        return TESTS
    return TOOLS if any(map(_TOOL_PATH.match, others)) else NO_CODE


def is_kernel_code(path: str) -> bool:
    return bool(_CODE_PATH.search(path)) and not (
        _TEST_PATH.search(path) or _TOOL_PATH.match(path) or _DOC_PATH.search(path)
    )
