"""A line built from each of the kernel's format strings, and the kind of incident that it opens.

Releases are the oldest and newest of the trees in which the string was seen: 2.6.32, 3.10, 4.18, 6.1
and 6.12. "later" and "earlier" strings were seen only in patches or in single files of other trees.
"""

import pytest

from tests.logs import frames, only, report, stamped

TRACE = "CPU: 1 PID: 20 Comm: app Not tainted 6.1.20 #1\nCall Trace:\n" + frames("acme_run", "acme_open")
SITE = "acme_run+0x10/0x80"
CFI = f"CFI failure at {SITE} (target: other_call+0x0/0x40; expected type: 0x1234abcd)"
X86, ARM, ARM64 = "arch/x86/kernel/traps.c", "arch/arm/kernel/traps.c", "arch/arm64/kernel/traps.c"
POWERPC, RISCV = "arch/powerpc/kernel/traps.c", "arch/riscv/kernel/traps.c"
S390, MIPS = "arch/s390/kernel/traps.c", "arch/mips/kernel/traps.c"
LOCKDEP = "kernel/locking/lockdep.c"

# Source file, releases, kind, and what is printed.
TABLE = [
    (X86, "2.6.32-6.1", "oops", "general protection fault: 0000 [#1] SMP"),
    (X86, "6.12", "oops", "Oops: segment-related general protection fault: 0010 [#1] SMP"),
    (X86, "6.12", "oops", "Oops: general protection fault, maybe for address 0x0: 0000 [#1] SMP"),
    (X86, "6.12", "oops", "Oops: general protection fault, probably for non-canonical address 0xdead000000000122: 0000 [#1]"),
    (X86, "later", "oops", "Oops: general protection fault, kernel NULL pointer dereference 0x10: 0000 [#1] SMP"),
    (X86, "later", "oops", "Oops: general protection fault, probably LASS violation for address 0x7f0000001000: 0000 [#1]"),
    *((X86, "2.6.32-6.12", "oops", f"{name}: 0000 [#1]") for name in (
        "alignment check", "bounds", "coprocessor segment overrun", "divide error", "int3", "invalid TSS",
        "iret exception", "overflow", "segment not present", "stack segment")),
    (X86, "2.6.32", "oops", "cache flush denied: 0000 [#1]"),
    (X86, "4.18-6.12", "oops", "unexpected #NM exception: 0000 [#1]"),
    (X86, "6.1-6.12", "oops", "Split lock detected\n: 0000 [#1] SMP"),
    (X86, "6.1-6.12", "oops", "PANIC: double fault, error_code: 0x0\ndouble fault: 0000 [#1]"),
    (X86, "6.1-6.12", "oops", "BUG: TASK stack guard page was hit at 00000000deadbeef (stack is 1..2)\nstack guard page: 0000 [#1]"),
    (X86, "4.18", "oops", "kernel stack overflow (double-fault): 0000 [#1]"),
    (X86, "2.6.32-6.12", "bug", "invalid opcode: 0000 [#1] SMP"),
    (X86, "6.12", "bug", f"UBSAN: array index out of bounds at {SITE}\nOops: invalid opcode: 0000 [#1] SMP"),
    ("arch/x86/entry/entry_fred.c", "6.12", "oops", "Oops: invalid or fatal FRED event: 0000 [#1]"),
    ("arch/x86/kernel/cet.c", "6.12", "bug", f"Missing ENDBR: {SITE}\nkernel BUG at arch/x86/kernel/cet.c:132!"),
    ("arch/x86/kernel/apic/nmi.c", "2.6.32", "hard-lockup", "BUG: NMI Watchdog detected LOCKUP on CPU1, ip ffffffff81000000, registers:"),
    ("arch/x86/mm/extable.c", "4.18-6.12", "panic", "PANIC: early exception 0x0e IP 10:ffffffff81000000 error 0 cr2 0x8"),
    ("arch/x86/mm/fault.c", "2.6.32-6.12", "oops", "app: Corrupted page table at address 7f0000001000\nBad pagetable: 000d [#1] SMP"),
    ("arch/x86/mm/fault.c", "2.6.32-4.18", "oops", "BUG: unable to handle kernel NULL pointer dereference at (null)"),
    ("arch/x86/mm/fault.c", "6.1-6.12", "oops", "BUG: unable to handle page fault for address: ffffc90000000000"),
    (ARM, "2.6.32-6.12", "oops", "Bad mode in data abort handler detected\nInternal error: Oops - bad mode: 0 [#1] ARM"),
    *((ARM, "2.6.32-6.12", "oops", f"Internal error: {name}: 0 [#1] ARM") for name in (
        "Oops - bad syscall(2)", "Oops - undefined instruction", "branch through zero", "unknown data abort code")),
    (ARM, "6.1-6.12", "oops", "Insufficient stack space to handle exception!\nInternal error: kernel stack overflow: 0 [#1] ARM"),
    ("arch/arm/mm/fault.c", "2.6.32-6.12", "oops", "Unhandled fault: imprecise external abort (0x1406) at 0x00000000\nInternal error: : 1406 [#1] ARM"),
    ("arch/arm/mm/fault.c", "2.6.32-6.12", "oops", "Unhandled prefetch abort: debug event (0x002) at 0xc0001000\nInternal error: : 2 [#1] ARM"),
    ("arch/arm/mm/fault.c", "6.12", "oops", "Unable to handle kernel execution of memory at virtual address c0001000 when execute"),
    *((ARM64, "6.1-6.12", "oops", f"Internal error: Oops - {name}: 00000000f2000900 [#1] SMP") for name in (
        "BTI", "CFI", "FPAC", "KASAN", "Undefined instruction")),
    *((ARM64, "6.12", "oops", f"Internal error: UBSAN: {name}: 00000000f2005512 [#1] SMP") for name in (
        "array index out of bounds", "divide/remainder overflow", "unreachable code")),
    (ARM64, "4.18-6.12", "bug", "Internal error: Oops - BUG: 00000000f2000800 [#1] SMP"),
    (ARM64, "4.18", "oops", "Bad mode in Synchronous Abort handler detected on CPU1, code 0x86000005 -- IABT (current EL)"),
    (ARM64, "4.18-6.12", "oops", "Insufficient stack space to handle exception!"),
    (ARM64, "4.18-6.12", "panic", "SError Interrupt on CPU1, code 0x00000000bf000002 -- SError"),
    ("arch/arm64/kernel/entry-common.c", "6.1-6.12", "oops", "Unhandled 64-bit el1h sync exception on CPU1, ESR 0x0000000034000003 -- BTI"),
    ("arch/arm64/mm/fault.c", "4.18-6.12", "oops", "Internal error: SP/PC alignment exception: 8a000000 [#1] SMP"),
    ("arch/arm64/mm/fault.c", "4.18", "oops", "Unable to handle kernel access to user memory with fs=KERNEL_DS at virtual address 0000ffff80001000"),
    *((POWERPC, "2.6.32-6.12", "oops", f"Oops: {name}, sig: 6 [#1]") for name in (
        "Bad kernel stack pointer", "Exception in kernel mode", "Kernel VMX/Altivec assist exception", "Machine check",
        "System Reset", "Unrecoverable VMX/Altivec Unavailable Exception", "Unrecoverable exception")),
    (POWERPC, "6.1-6.12", "oops", "Oops: Machine check (early boot), sig: 7 [#1]"),
    (POWERPC, "2.6.32-6.12", "bug", "Oops: Exception in kernel mode, sig: 5 [#1]"),
    (POWERPC, "2.6.32-4.18", "oops", "Kernel stack overflow in process c0001000, r1=c0002000"),
    ("arch/powerpc/mm/fault.c", "6.1-6.12", "oops", "BUG: Unable to handle kernel instruction fetch (NULL pointer?)"),
    ("arch/powerpc/mm/fault.c", "2.6.32-4.18", "oops", "Unable to handle kernel paging request for unknown fault"),
    ("arch/powerpc/kernel/watchdog.c", "earlier", "hard-lockup", "Watchdog CPU:1 Hard LOCKUP"),
    ("arch/powerpc/kernel/watchdog.c", "earlier", "hard-lockup", "Watchdog CPU:0 detected Hard LOCKUP other CPUS:1\nWatchdog CPU:1 Hard LOCKUP"),
    ("arch/powerpc/kernel/watchdog.c", "4.18-6.12", "hard-lockup", "watchdog: CPU 0 detected hard LOCKUP on other CPUs 1\nwatchdog: CPU 1 Hard LOCKUP"),
    *((RISCV, "4.18-6.12", "oops", f"Oops - {name} [#1]") for name in (
        "environment call from S-mode", "illegal instruction", "instruction address misaligned", "load access fault",
        "store (or AMO) access fault", "unknown exception")),
    (RISCV, "4.18-6.1", "oops", "Oops - store (or AMO) address misaligned [#1]"),
    (RISCV, "4.18-6.12", "bug", "Kernel BUG [#1]"),
    ("arch/riscv/mm/fault.c", "6.1-6.12", "oops", "Unable to handle kernel access to user memory without uaccess routines at virtual address 0000003f80001000"),
    *((S390, "4.18-6.12", "oops", f"{name}: 0001 ilc:2 [#1]") for name in (
        "HFP square root exception", "Unknown program exception", "addressing exception", "illegal operation",
        "privileged operation", "space switch event", "specification exception")),
    (S390, "2.6.32-3.10", "bug", "kernel BUG at fs/acme/run.c:7!\nillegal operation: 0001 [#1] SMP"),
    (S390, "6.1-6.12", "bug", "monitor event: 0040 ilc:2 [#1] SMP"),
    (S390, "2.6.32-6.12", "oops", "Kernel stack overflow."),
    ("arch/s390/mm/fault.c", "4.18-6.12", "oops", "Low-address protection: 0004 ilc:3 [#1]"),
    *((MIPS, "2.6.32-6.12", "oops", f"{name}[#1]:") for name in (
        "Oops", "FP exception in kernel code", "Integer overflow", "Reserved instruction in kernel code",
        "do_cpu invoked from kernel context!")),
    (MIPS, "2.6.32-6.12", "bug", "Kernel bug detected[#1]:"),
    (MIPS, "2.6.32-6.12", "oops", "Data bus error, epc == 80001000, ra == 80002000\nOops[#1]:"),
    ("arch/mips/kernel/unaligned.c", "2.6.32-6.12", "oops", "Unhandled kernel unaligned access[#1]:"),
    ("kernel/cfi.c", "6.1-6.12", "oops", f"{CFI}\nInternal error: Oops - CFI: 00000000f2008228 [#1] SMP"),
    ("kernel/cfi.c", "6.1-6.12", "bug", f"{CFI}\ninvalid opcode: 0000 [#1] SMP"),
    ("kernel/cfi.c", "6.1-6.12", "warning", f"{CFI}\nWARNING: CPU: 1 PID: 20 at fs/acme/run.c:7 {SITE}"),
    ("kernel/watchdog.c", "later", "hard-lockup", "watchdog: CPU0: Watchdog detected hard LOCKUP on cpu 1"),
    ("kernel/watchdog.c", "3.10-6.12", "soft-lockup", "BUG: soft lockup - CPU#1 stuck for 22s! [app:20]"),
    ("kernel/hung_task.c", "2.6.32-6.12", "hung-task", "INFO: task app:20 blocked for more than 120 seconds."),
    ("kernel/hung_task.c", "later", "hung-task", "INFO: task app:20 blocked in I/O wait for more than 120 seconds."),
    ("kernel/rcutree.c", "2.6.32", "rcu-stall", "INFO: RCU detected CPU 1 stall (t=1000 jiffies)"),
    ("kernel/rcutree.c", "2.6.32", "rcu-stall", "INFO: RCU detected CPU stalls: 1 (detected by 0, t=1000 jiffies)"),
    ("kernel/rcutiny_plugin.h", "3.10", "rcu-stall", "INFO: rcu_sched stall on CPU (2100 ticks this GP) idle=1 (t=2100 jiffies q=0)"),
    ("kernel/rcu/tasks.h", "6.12", "rcu-stall", "INFO: rcu_tasks detected stalls on tasks:"),
    ("kernel/rcu/tasks.h", "6.12", "rcu-stall", "INFO: rcu_tasks_trace detected stalls? (Late IPI?)"),
    ("kernel/rcu/tree_exp.h", "6.12", "rcu-stall", "rcu: INFO: rcu_preempt detected expedited stalls on CPUs/tasks: { 1-.... } 21 jiffies"),
    ("kernel/rcu/tree_stall.h", "6.12", "rcu-stall", "rcu: INFO: rcu_sched detected stall, but suppressed full report due to a stuck CSD-lock."),
    ("kernel/workqueue.c", "4.18-6.12", "bug", "BUG: workqueue lockup - pool cpus=1 node=0 flags=0x0 nice=0 stuck for 58s!"),
    ("kernel/workqueue.c", "6.12", "bug", "BUG: workqueue leaked atomic, lock or RCU: kworker/1:0[20]"),
    ("kernel/sched/core.c", "6.1-6.12", "bug", "BUG: assuming atomic context at fs/acme/run.c:7"),
    ("kernel/sched/core.c", "6.1-6.12", "bug", "BUG: scheduling in a non-blocking section: app/20/1"),
    *((LOCKDEP, "4.18-6.12", "lockdep", line) for line in (
        "WARNING: Nested lock was not taken", "WARNING: bad contention detected!", "WARNING: chain_key collision",
        "WARNING: CPU 0/KVM/20 still has locks held!", "BUG: looking up invalid subclass: 8")),
    (LOCKDEP, "6.1-6.12", "warning", f"BUG: key ffff888100001000 has not been registered!\nWARNING: CPU: 1 PID: 20 at kernel/locking/lockdep.c:7 {SITE}"),
    ("kernel/lockdep.c", "2.6.32", "lockdep", "[ BUG: lock held at task exit time! ]"),
    ("kernel/rtmutex-debug.c", "2.6.32-3.10", "lockdep", "[ BUG: circular locking deadlock detected! ]"),
    ("kernel/kcsan/report.c", "6.1-6.12", "bug", "BUG: KCSAN: data-race in acme_run / acme_stop"),
    ("lib/spinlock_debug.c", "2.6.32-3.10", "bug", "BUG: write-lock lockup on CPU#1, app/20, ffff880000001000"),
    ("lib/ubsan.c", "6.1-6.12", "warning", "UBSAN: array-index-out-of-bounds in fs/acme/run.c:7:9"),
    ("mm/kasan/report.c", "4.18", "bug", f"BUG: KASAN: double-free or invalid-free in {SITE}"),
    ("mm/kasan/report.c", "6.1-6.12", "bug", "BUG: KASAN: invalid-access"),
    ("mm/kmsan/report.c", "6.1-6.12", "bug", f"BUG: KMSAN: uninit-value in {SITE}"),
    *(("mm/kfence/report.c", "6.1-6.12", "bug", f"BUG: KFENCE: {name} in {SITE}") for name in (
        "invalid free", "invalid read", "memory corruption", "out-of-bounds write", "use-after-free read")),
    ("mm/kmemleak.c", "6.1-6.12", "bug", "unreferenced object 0xffff888100001000 (size 64):"),
    ("mm/mempool.c", "4.18-6.12", "bug", "BUG: mempool element poison mismatch"),
    ("mm/page_poison.c", "4.18-6.12", "bug", "pagealloc: memory corruption"),
    ("mm/page_poison.c", "4.18-6.12", "bug", "pagealloc: single bit error"),
    ("mm/slab.c", "2.6.32-6.1", "bug", "slab error in verify_redzone_free(): cache `size-64': double free detected"),
    ("mm/slab.c", "2.6.32", "bug", "Slab corruption: size-64 start=ffff880000001000, len=64"),
    ("mm/slab.c", "6.1", "bug", "Slab corruption (Not tainted): kmalloc-64 start=ffff880000001000, len=64"),
    ("mm/slub.c", "2.6.32", "bug", "BUG kmalloc-64: Object already allocated"),
    *(("mm/slub.c", "3.10-6.12", "bug", f"BUG kmalloc-64 (Not tainted): {name}") for name in (
        "Attempt to free object(0x00000000deadbeef) outside of slab", "Freelist Pointer check fails", "Freepointer corrupt",
        "Invalid object pointer 0x00000000deadbeef", "Not a valid slab page", "inuse 70 > max 64",
        "Wrong object count. Counter is 3 but counted were 4")),
    ("mm/slub.c", "later", "bug", "[Poison overwritten] 0x1000-0x1001 @offset=8. First byte 0x0 instead of 0x6b\nBUG kmalloc-64 (Not tainted): Object corrupt"),
]  # fmt: skip


@pytest.mark.parametrize(("kind", "printed"), [row[2:] for row in TABLE])
def test_headline_opens_one_incident_of_its_kind(kind, printed):
    finding = only(stamped(f"{printed}\n{TRACE}"))
    assert (finding.incident.kind, finding.signature.culprit) == (kind, "acme_run")
    assert finding.incident.headline in printed.splitlines()


@pytest.mark.parametrize(
    "line",
    [
        "The same was seen earlier [#1], and fixed by: add [#2].",
        "See [#12](https://example.org/12).",
        "traps: app[20] general protection fault ip:401000 sp:7ffc0000 error:0 in app[400000+2000]",
        "Unhandled fault: external abort on non-linefetch (0x1018) at 0xb6f00000",
        "Kernel stack overflow. That is my guess.",
    ],
)
def test_prose_and_faults_of_programs_are_not_reports(line):
    assert {finding.incident.kind for finding in report(line).findings} <= {"message"}


def test_slab_poison_is_one_bug_in_both_formats():
    old = "BUG kmalloc-64 (Not tainted): Poison overwritten\n"
    assert only(old + TRACE).fingerprint == only(f"{TABLE[-1][3]}\n{TRACE}").fingerprint


@pytest.mark.parametrize(("hint", "address_class"), [("kernel NULL pointer dereference 0x10", "null"), ("maybe for address 0x0", None)])  # fmt: skip
def test_protection_fault_is_null_only_where_the_kernel_says_so(hint, address_class):
    incident = only(f"Oops: general protection fault, {hint}: 0000 [#1] SMP\n{TRACE}").incident
    assert incident.facts.get("address_class") == address_class
