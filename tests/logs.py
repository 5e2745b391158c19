"""Short logs, and ways to read them, that many tests share."""

from kb.base import KnowledgeBase
from kb.corpus import database_of
from kb.entry import Entry, Seen
from kb.files import parse_entry
from triage import analyze
from triage.match.indexing import INDEXER
from triage.parse.excerpts import excerpts

OOPS = """\
BUG: kernel NULL pointer dereference, address: 0000000000000028
#PF: supervisor read access in kernel mode
Oops: 0000 [#1] SMP NOPTI
CPU: 3 PID: 811 Comm: ethtool Tainted: G        W  OE     5.15.0-91-generic #101-Ubuntu
RIP: 0010:acme_clean_ring.isra.0+0x1c/0x90 [acme]
RAX: 0000000000000000 RBX: ffff8881003c4000 RCX: 0000000000000000
Call Trace:
 <TASK>
 ? __die_body+0x1a/0x60
 acme_resize_rings+0x120/0x300 [acme]
 ? stale_address+0x10/0x20
 acme_set_ringparam.cold+0x44/0x80 [acme]
 ethnl_set_rings+0x2b0/0x3f0
 do_syscall_64+0x5c/0xc0
 entry_SYSCALL_64_after_hwframe+0x62/0xcc
 </TASK>
---[ end trace 0000000000000000 ]---
Kernel panic - not syncing: Fatal exception
"""
OOPS_STACK = ("acme_clean_ring", "acme_resize_rings", "acme_set_ringparam", "ethnl_set_rings")


def frames(*functions):
    return "".join(f" {function}+0x10/0x80\n" for function in functions)


def hung(*functions, task="worker:100", seconds=120, kernel="6.1.20", whole=True):
    head = f"INFO: task {task} blocked for more than {seconds} seconds.\n      Not tainted {kernel} #1\nCall Trace:\n"
    return head + frames("__schedule", "schedule", *functions, *(("kthread", "ret_from_fork") * whole))


def oops(site, *callers, address="0000000000000008", kernel="6.1.20", number=1, taint="Not tainted"):
    return (
        f"BUG: unable to handle page fault for address: {address}\nOops: 0000 [#{number}] SMP\n"
        f"CPU: 0 PID: 7 Comm: app {taint} {kernel} #1\nRIP: 0010:{site}+0x10/0x80\nCall Trace:\n"
    ) + frames(*callers, "do_syscall_64")


def stamped(text, start=100.0, prefix=""):
    return "".join(f"{prefix}[{start + n / 1e6:12.6f}] {line}\n" for n, line in enumerate(text.splitlines()))


def base_of(*entries):
    return KnowledgeBase(None, database_of(entries, INDEXER) if entries else None)


def report(log, *entries, **options):
    with base_of(*entries) as base:
        return analyze(log, base=base, **options)


def only(log, *entries, **options):
    [finding] = report(log, *entries, **options).findings
    return finding


def written(toml, entry_id="entry"):
    return parse_entry(f'title = "A problem"\n{toml}', entry_id)


def taught(log, entry_id="taught", **fields):
    return Entry(entry_id, "A problem", seen=tuple(Seen(e.log) for e in excerpts(log, prose=False)), **fields)
