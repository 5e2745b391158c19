"""The mail that is left out: robots' and fuzzers' reports, advisories, and patches to other programs."""

import re
from collections.abc import Iterable

from kb.sources.public_inbox.subject import Subject

ROBOT = "from robots or fuzzers"
ADVISORY = "on security"
NOT_KERNEL = "for test suites or user tools"

_ROBOT_SENDER = re.compile(
    r"syzbot|syzkaller|(?:test|build) robot|lkp@|\bcki\b|kernelci|[-_. ]bot\b|\bbot@|\bci[-_@]|[-_.]ci@"
    r"|lkft|sashiko|jenkins|buildd|noreply@(?:github|launchpad|ellerman)|0day|regzbot"
)
_ROBOT_SUBJECT = re.compile(r"syzbot|syzkaller|\bfuzz|\[lkp|\bci:|test report for kernel|^failed: patch ")
_FUZZER_MARKS = (
    "syzbot", "syzkaller", "Syzkaller", "syz-executor", "syz_executor", "Comm: syz", " syz.", "trinity-c",
    "fuzzer", "fuzzing", "Fuzzer", "Fuzzing", "fuzzed", "crafted image",
)  # fmt: skip
_ROBOT_MARKS = ("kernel test robot noticed", "FYI, we noticed", "Linux Kernel Functional Testing")
_ADVISORY = re.compile(
    r"^(?:rejected: )?cve-\d{4}-\d|security advisory|\[(?:oss-)?security\]|vulnerabilit|zdi-"
)
_TOOLS = (
    r"x?fstests?|blktests|nfs-?utils|cifs-utils|ksmbd-tools|rdma-core|\w+-?progs(?:-dev)?|[\w-]+-(?:utils|tools)"
    r"|(?:kvm-)?unit-tests|k?selftests?|kunit|ltp|liburing|iproute2?(?:-next)?"
    r"|ethtool(?:-next)?(?=[] ,])|bluez|mdadm|ndctl"
    r"|nvme-cli|libnvme|libtirpc|rpcbind|pynfs|libnftnl|nftables(?=[] ,])|nft(?=[] ,])"
    r"|iptables(?=[] ,])|qemu|fio|igt|i-g-t"
    r"|xfsdump|xfs_(?:repair|db|scrub|io)|mkfs|fsck|e2fsck|mke2fs|libext2fs|pciutils|lspci|rasdaemon|multipathd?(?=:)"
    r"|libmultipath|kvmtool|wireless-regdb|tools|perf tools"
)
_TOOL_TAG = re.compile(rf"(?<![\w-])(?:{_TOOLS})(?![\w-])")
_TOOL_TITLE = re.compile(rf"(?:{_TOOLS})[:/.]")
_KERNEL_PATH = re.compile(
    r"(?:arch|block|certs|crypto|drivers|drbd|fs|init|io_uring|ipc|kernel|mm|net|rust|security|sound|virt)/"
    r"|include/(?:acpi|asm-generic|crypto|drm|kvm|linux|net|rdma|scsi|sound|target|trace|uapi|ufs|xen)/"
    r"|lib/(?!test_|.*kunit)(?:crypto/|raid6/|[\w-]+\.c$)"
)


def reason_to_skip(sender: str, subject: Subject) -> str:
    """Why a mail need not be read, judging by its headers, or ""."""
    tags, title = subject.tags.lower(), subject.title.lower()
    is_posting = subject.is_patch and not subject.is_reply
    if is_posting:
        return NOT_KERNEL if _TOOL_TAG.search(tags) or _TOOL_TITLE.match(title) else ""
    if _ROBOT_SENDER.search(sender.lower()) or (not subject.is_patch and _ROBOT_SUBJECT.search(tags + title)):
        return ROBOT
    return ADVISORY if not subject.is_patch and _ADVISORY.search(title) else ""


def changes_kernel(paths: Iterable[str]) -> bool:
    return any(map(_KERNEL_PATH.match, paths))


def found_by_robot(text: str) -> bool:
    """Whether a log comes from a fuzzer or a test robot, whoever sent it."""
    return any(mark in text for mark in _FUZZER_MARKS + _ROBOT_MARKS)
