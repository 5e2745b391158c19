"""Short reports of several kinds, to be compared with each other."""

from kb.entry import Origin
from tests.logs import frames, only, taught

DEEP = ("acme_wait", "acme_flush", "acme_close", "acme_release", "acme_teardown")
ASSERTION = "LustreError: 1:0:(a.c:1:acme_check()) ASSERTION( {} ) failed:\n".format


def warning(site, *callers, line=88, kernel="6.1.20"):
    head = f"WARNING: CPU: 0 PID: 7 at drivers/acme/ring.c:{line} {site}+0x10/0x80\nCPU: 0 PID: 7 Comm: app Not tainted {kernel} #1\n"
    return f"{head}RIP: 0010:{site}+0x10/0x80\nCall Trace:\n" + frames(*callers, "do_syscall_64")


def use_after_free(freer):
    head = "BUG: KASAN: use-after-free in acme_wait+0x10/0x80\nRead of size 8 at addr ffff888100000000 by task app/7\nCall Trace:\n"
    history = f"Allocated by task 1:\n{frames('kmalloc_trace', 'acme_open')}Freed by task 2:\n{frames('kfree', freer)}"
    return head + frames("kasan_report", *DEEP, "do_syscall_64") + history


def lockup(*functions):
    head = "watchdog: BUG: soft lockup - CPU#1 stuck for 22s! [app:7]\nCPU: 1 PID: 7 Comm: app Not tainted 6.1.20 #1\n"
    return f"{head}RIP: 0010:{functions[0]}+0x10/0x80\nCall Trace:\n" + frames(
        *functions[1:], "do_syscall_64"
    )


def lockdep(wanted, held):
    locks = f"app/7 is trying to acquire lock:\nffff888100000000 ({wanted}){{+.+.}}-{{3:3}}, at: acme_wait+0x10/0x80\nbut task is already holding lock:\nffff888100000008 ({held}){{+.+.}}-{{3:3}}, at: acme_close+0x10/0x80\n"
    head = f"WARNING: possible circular locking dependency detected\n{locks}stack backtrace:\nCall Trace:\n"
    return head + frames("lock_acquire", *DEEP, "do_syscall_64")


def elsewhere(log):
    """The same report from another build, with other offsets."""
    return log.replace("+0x10/", "+0x24/")


def imported(log, entry_id="taught", **fields):
    return taught(log, entry_id, origin=Origin("files"), **fields)


def best(question, *entries):
    return only(elsewhere(question), *entries).matches[0]
