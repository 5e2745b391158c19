"""The lines that open a report, or continue its head. A new headline is one row.

Where two rows match the same text, the earlier stands. Named groups become the incident's names
(see `names.py`), except `site`, which is a frame, and `address`. A `what` enters the fingerprint, so
it holds only words that the same bug always prints. An anchor must be rare in a healthy boot.
"""

from triage.parse.markers import OPENS, PANIC, SECOND, STRUCTURE, VICTIM, Marker

_FILE = r"(?P<file>[\w./+~@-]{1,240})"
_SITE = r"\.?(?P<site>[A-Za-z_][\w.]{0,120})\+ ?0x"
_ADDRESS = r"(?P<address>\( ?null\)|(?:0x)?[0-9a-f]{8,16})"
_COUNTER = r"\[#\d{1,10}\]"
_DIE = rf": [0-9a-f]{{1,16}} (?:ilc:\d )?{_COUNTER}"
_DIES_SOON = r"(?=[^\f]{0,600}?\[#\d)"  # the same words are printed when only a program faults
_UBSAN_TRAP = r"(?P<what>UBSAN: [a-z /]{1,40}?)(?: out of bounds)?"
_SLAB = r"BUG (?<!\wBUG )[\w:()-]{1,60}"
_TAINT = r" \((?:Not tainted|Tainted:)[^()]{0,50}\)"
_LUSTRE_PLACE = r"(?:(?:\((?P<file>[\w.-]{1,60}):\d{0,10}: ?)?(?P<function>\w{1,80})\(\)\)? )?"
_LOCKDEP = r"(?:WARNING|INFO|BUG): "

HEADLINES = (
    # Bad accesses. x86 and powerpc say BUG first; arm, arm64, riscv and s390 say Unable.
    Marker(OPENS, "oops", "BUG: unable", rf"BUG: unable to handle (?:kernel (?:NULL pointer dereference|paging request)|page fault)(?: ?(?:at|for)(?: virtual)?(?: address:?)? {_ADDRESS})?"),
    Marker(OPENS, "oops", "NULL pointer", rf"BUG: [Kk]ernel NULL pointer dereference(?:(?:, address:|(?: on \w{{1,20}})? at) {_ADDRESS})?"),
    Marker(OPENS, "oops", "Unable to handle", rf"(?:BUG: )?Unable to handle (?:kernel (?:NULL pointer dereference|paging request|pointer dereference|data access|instruction fetch|unaligned access|(?:read|write|execute|execution|access) [\w =-]{{2,70}}?(?= at ))|unknown paging fault)(?:[a-z ]{{0,50}}? (?:at|address) {_ADDRESS})?"),
    Marker(OPENS, "oops", "Corrupted page", r"Corrupted page table at address"),
    Marker(OPENS, "oops", "Unhandled fault", rf"Unhandled fault(?:: | at 0x){_DIES_SOON}"),
    Marker(OPENS, "oops", "prefetch abort", rf"Unhandled prefetch abort: {_DIES_SOON}"),
    Marker(OPENS, "oops", "bus error, epc", rf"(?:Data|Instruction) bus error, epc =={_DIES_SOON}"),
    Marker(OPENS, "oops", "Bad mode in", r"Bad mode in [\w ]{1,20} handler detected"),
    Marker(OPENS, "oops", "exception on CPU", r"Unhandled [\w -]{1,30} exception on CPU\d{1,5}, ESR"),
    Marker(OPENS, "panic", "early exception", r"PANIC: early exception (?:0x)?[0-9a-f]{2} "),
    # Stack overflows.
    Marker(OPENS, "oops", "guard page", r"BUG: (?:\w{1,20} )?(?P<what>stack guard page) was hit"),
    Marker(OPENS, "oops", "Insufficient stack", r"(?P<what>Insufficient stack space) to handle exception"),
    Marker(OPENS, "oops", "Kernel stack overflow", r"(?P<what>Kernel stack overflow)(?: in process \S{1,18}, r1=|\.(?= (?:CPU|Modules linked)))"),
    # Checks that the compiler adds. The trap that follows, a WARN or a die(), gives the kind.
    Marker(OPENS, "unsure", "CFI failure", rf"(?P<what>CFI failure) at {_SITE}[^()\f]{{1,120}}\([^()\f]{{1,240}}\)"),
    Marker(OPENS, "unsure", "Missing ENDBR", r"(?P<what>Missing ENDBR): \S{1,160}"),
    Marker(OPENS, "unsure", "UBSAN: ", rf"{_UBSAN_TRAP} at {_SITE}"),
    # What die() prints. The last row of the table takes the names that are not listed.
    Marker(SECOND, "oops", "error: UBSAN", rf"Internal error: {_UBSAN_TRAP}{_DIE}"),
    Marker(SECOND, "oops", "general protection", rf"general protection fault, kernel NULL pointer dereference (?P<address>0x[0-9a-f]{{1,16}}){_DIE}"),
    Marker(SECOND, "oops", "general protection", rf"(?:segment-related )?general protection fault(?:, [A-Za-z -]{{1,50}} (?:{_ADDRESS}|0x[0-9a-f]{{1,7}}))?{_DIE}"),
    Marker(SECOND, "bug", "[#", rf"(?:invalid (?:opcode|operand)|monitor event|Oops - BUG(?=: (?:0[ :]|0{{0,8}}f2))(?:: 0)?){_DIE}|(?:Kernel BUG |Kernel bug detected|Oops: Exception in kernel mode, sig: 5 ){_COUNTER}"),
    Marker(SECOND, "oops", "[#", rf"(?:Internal error: [\w ,/()-]{{0,70}}|Oops|divide error|stack segment|double fault|alignment check|int3|illegal operation|[a-z]{{3,16}} exception|kernel stack overflow[ (\w)-]{{0,20}}){_DIE}|Oops(?:: [\w /()]{{1,60}}, sig: \d{{1,2}}| - [\w /()-]{{1,50}})? ?{_COUNTER}"),
    Marker(SECOND, "oops", " [1]", r"(?:Oops|general protection fault|divide error): 00[0-9a-f]{2} \[1\]"),  # x86_64 before 2.6.28
    Marker(SECOND, "oops", "null-ptr-deref in", r"KASAN: null-ptr-deref in range \[(?P<address>0x[0-9a-f]{16})"),
    Marker(OPENS, "panic", "SError Interrupt on", r"SError Interrupt on CPU\d{1,10}"),
    Marker(OPENS, "oops", "double fault", r"PANIC: (?P<what>double fault)"),
    # Lockups, before the general rows for BUG and panic that would also match.
    Marker(OPENS, "soft-lockup", "soft lockup", r"BUG: soft lockup(?: - CPU# ?\d{1,10} stuck for \d{1,10}s!| detected on CPU#\d{1,10}!)?"),
    Marker(OPENS, "hard-lockup", "LOCKUP other", r"Watchdog CPU:\d{1,10} detected Hard LOCKUP other CPUS"),  # the stuck CPU answers next
    Marker(SECOND, "hard-lockup", "LOCKUP", r"(?:Kernel panic - not syncing: )?(?:(?:BUG: )?(?:NMI )?Watchdog detected (?:hard )?LOCKUP|(?:Watchdog CPU:|CPU )\d{1,10} (?:self-detected |detected )?[Hh]ard LOCKUP)"),
    Marker(OPENS, "rcu-stall", "INFO: rcu", r"INFO: rcu_\w{1,20} (?:self-detected stall|detected (?:expedited )?stalls?|stall on CPU)"),
    Marker(OPENS, "rcu-stall", "RCU detected", r"RCU detected CPU (?:\d{1,10} )?stalls?"),
    Marker(SECOND, "rcu-stall", "kthread starved", r"rcu_\w{1,20} kthread starved for \d{1,10} jiffies"),
    Marker(SECOND, "rcu-stall", "timer wakeup", r"rcu_\w{1,20} kthread timer wakeup didn't happen"),
    Marker(OPENS, "hung-task", "blocked for", r"task \S(?:(?! task )[^\f]){0,40}?:\d{1,10} blocked for more than"),
    Marker(OPENS, "hung-task", "blocked in", r"task \S(?:(?! task )[^\f]){0,40}?:\d{1,10} blocked in I/O wait for"),
    Marker(OPENS, "hung-task", "was inactive", r"[Ss]ervice thread pid \d{1,10} was inactive for"),
    Marker(OPENS, "hung-task", "Watchdog triggered", r"Watchdog triggered for pid \d{1,10}: it was inactive"),
    # Memory.
    Marker(OPENS, "oom", "oom-killer", r"invoked oom-killer"),
    Marker(VICTIM, "oom", "of memory", r"(?:Memory cgroup o|O)ut of memory(?: \(oom_kill_allocating_task\))?: [Kk]ill(?:ed)? process \d{1,10}"),
    Marker(VICTIM, "oom", "Killed process", r"Killed process \d{1,10},? (?:UID \d{1,10}, )?\("),
    Marker(VICTIM, "oom", "oom-kill:", r"oom-kill:constraint="),
    Marker(OPENS, "alloc-failure", "allocation failure", r"(?:page allocation failure[.:] order:|vmalloc: allocation failure)"),
    Marker(OPENS, "alloc-failure", "allocation stalls", r"page allocation (?P<what>stalls) for"),
    Marker(OPENS, "alloc-failure", "vmalloc error", r"(?P<what>vmalloc) error: size"),
    # Assertions.
    Marker(OPENS, "assertion", "ASSERTION", rf"{_LUSTRE_PLACE}ASSERTION ?\((?:(?P<expr>[^\f]{{1,400}}?)\) ?failed)?"),
    Marker(SECOND, "assertion", "LBUG", r"(?:\((?P<file>[\w.-]{1,60}):\d{0,10}: ?)?(?P<function>\w{1,80})\(\)\)? LBUG\b(?! (?:on|in|at|when|with|due|during|if|after|for) )"),
    Marker(OPENS, "assertion", "FAILED in", r"ASSERTION (?P<expr>[^(\f][^\f]{0,300}?) FAILED in (?P<function>\w{1,80})"),  # DRBD
    Marker(OPENS, "assertion", "ASSERT( ", rf"ASSERT\( (?P<expr>[^\f]{{1,300}}?) \) in {_FILE}:\d"),  # DRBD 8
    Marker(OPENS, "assertion", "VERIFY", r"VERIFY(?:[03][A-Z]{0,2}|F|_IMPLY)?\((?P<expr>[^\f]{1,500}?)\) failed(?: \((?:0 == )?(?P<result>-?\d{1,3})(?: == 0)?\))?"),
    Marker(OPENS, "assertion", "ASSERT", r"ASSERT(?:[03][A-Z]{0,2})?\((?P<expr>[^\f]{1,500}?)\) failed"),
    Marker(SECOND, "assertion", "PANIC at", r"PANIC at (?P<file>[\w./-]{1,120}):\d{1,10}: ?(?P<function>\w{1,80})\(\)"),
    Marker(SECOND, "assertion", "SPL PANIC", rf"{_LUSTRE_PLACE}SPL PANIC"),
    Marker(OPENS, "assertion", "PANIC: ", r"PANIC: (?P<what>(?:zfs: |blkptr |metaslab_|\w{1,40}: blkptr )[^\f]{1,60})"),
    Marker(OPENS, "assertion", "ssertion failed", rf"(?:XFS: Assertion|assertion) failed: (?P<expr>[^\f]{{1,300}}?)(?: :: -?\d{{1,10}})?, (?:file:|in) {_FILE}"),
    Marker(OPENS, "assertion", "ssertion failure", rf"Assertion failure in (?P<function>\w{{1,80}})\(\) at {_FILE}"),
    # Lockdep.
    Marker(OPENS, "lockdep", "possible circular", _LOCKDEP + r"(?P<what>possible circular locking)"),
    Marker(OPENS, "lockdep", "possible recursive", _LOCKDEP + r"(?P<what>possible recursive locking)"),
    Marker(OPENS, "lockdep", "possible irq", _LOCKDEP + r"(?P<what>possible irq lock inversion)"),
    Marker(OPENS, "lockdep", "inconsistent lock", _LOCKDEP + r"(?P<what>inconsistent lock state)"),
    Marker(OPENS, "lockdep", "suspicious", _LOCKDEP + r"(?P<what>suspicious (?:RCU|rcu_dereference_check\(\)) usage)"),
    Marker(OPENS, "lockdep", "lock order", _LOCKDEP + r"\S{1,30}-safe -> \S{1,30}-unsafe (?P<what>lock order) detected"),
    Marker(OPENS, "lockdep", "bad unlock", _LOCKDEP + r"(?P<what>bad unlock balance)"),
    Marker(OPENS, "lockdep", "held lock", _LOCKDEP + r"(?P<what>held lock freed)"),
    Marker(OPENS, "lockdep", "lock held when", _LOCKDEP + r"(?P<what>lock held when returning)"),
    Marker(OPENS, "lockdep", "locks held", _LOCKDEP + r"\S[^\f]{0,40}? (?P<what>still has locks held)"),
    Marker(OPENS, "lockdep", "Invalid wait", _LOCKDEP + r"(?P<what>Invalid wait context)"),
    Marker(OPENS, "lockdep", "non-static key", _LOCKDEP + r"trying to register (?P<what>non-static key)"),
    Marker(OPENS, "lockdep", "Nested lock", _LOCKDEP + r"(?P<what>Nested lock was not) taken"),
    Marker(OPENS, "lockdep", "bad contention", _LOCKDEP + r"(?P<what>bad contention) detected"),
    Marker(OPENS, "lockdep", "lock held at", _LOCKDEP + r"(?P<what>lock held at task) exit"),
    Marker(OPENS, "lockdep", "locking deadlock", _LOCKDEP + r"(?P<what>circular locking deadlock)"),
    Marker(OPENS, "lockdep", "chain_key", _LOCKDEP + r"(?P<what>chain_key collision)"),
    Marker(OPENS, "lockdep", "invalid subclass", _LOCKDEP + r"looking up (?P<what>invalid subclass)"),
    Marker(OPENS, "unsure", "BUG: key", r"BUG: key \S{1,18} (?:has not been registered|not in \.data)"),  # a WARN follows
    Marker(SECOND, "warning", "BUG: warning", rf"BUG: warning at {_FILE}:\d{{1,10}}"),  # WARN_ON() of 2.6.18
    # BUG. Firmware and drivers print the word too, so the general row counts only with a stack.
    Marker(OPENS, "bug", "rust_kernel: ", rf"rust_kernel: panicked at (?:'[^\f]{{1,300}}?', )?{_FILE}:\d"),
    Marker(SECOND, "bug", "BUG at", rf"[Kk]ernel BUG at (?:{_SITE}|{_FILE})"),
    Marker(OPENS, "bug", "BUG: K", rf"BUG: (?P<what>K(?:ASAN|MSAN|CSAN|FENCE): (?:invalid (?:read|write|free)|memory corruption|[a-z-]{{1,40}}))(?:(?: read| write| or invalid-free)? in {_SITE})?"),
    Marker(OPENS, "bug", "BUG: ", r"BUG: (?<!\wBUG: )(?P<what>sleeping function called|scheduling while atomic|Bad page (?:state|map|cache)|Bad rss-counter|non-zero [a-z_]{1,20}|using \w{1,30}\(\) in preemptible|(?:spinlock|rwlock) [a-z]{1,12}|(?:read|write)-lock lockup|workqueue (?:lockup|leaked)|Dentry|MAX_\w{1,30} too low)"),
    Marker(OPENS, "bug", "Bad page", r"(?P<what>Bad page state) in process"),
    Marker(OPENS, "bug", "overwritten] ", r"\[(?P<what>[A-Za-z ]{1,24} overwritten)\] 0x"),
    Marker(SECOND, "bug", "Object corrupt", rf"{_SLAB}{_TAINT}: (?P<what>Object corrupt)"),
    Marker(OPENS, "bug", "BUG ", rf"{_SLAB}(?:{_TAINT})?: (?P<what>Objects remaining|Invalid object pointer|Wrong object count|Wrong number of objects|Not a valid slab|Attempt to free object|[A-Za-z][\w ]{{0,24}}?(?:overwritten|already (?:free|allocated)|corrupt|mismatch|check fails))"),
    Marker(OPENS, "bug", "BUG ", rf"{_SLAB}{_TAINT}: "),
    Marker(OPENS, "bug", "slab error in", r"(?P<what>slab error) in \w{1,60}\(\): cache"),
    Marker(OPENS, "bug", "Slab corruption", r"(?P<what>Slab corruption)(?: \([^()]{1,50}\))?: (?:\S{1,60} )?start="),
    Marker(OPENS, "bug", "pagealloc: ", r"(?P<what>pagealloc: (?:memory corruption|single bit error))"),
    Marker(OPENS, "bug", "unreferenced object", r"(?:BUG: memory leak )?(?P<what>unreferenced object) (?:\(percpu\) )?0x[0-9a-f]{8,16} \(size \d{1,10}\)"),
    Marker(OPENS, "unsure", "BUG: ", r"BUG: (?<![\w\]/]BUG: )(?<!Firmware BUG: )(?<!BIOS BUG: )(?<!Oops - BUG: )(?P<what>[A-Za-z_-]{2,30} [A-Za-z_-]{1,30})"),
    # Warnings.
    Marker(SECOND, "warning", "WARNING: ", rf"WARNING: (?:CPU: \d{{1,10}} PID: \d{{1,10}} at |at ?)(?:{_FILE}:\d{{1,10}}(?: {_SITE})?|{_SITE.replace('site', 'site2')})"),
    Marker(SECOND, "warning", "WARNING: CPU", r"WARNING: CPU: \d{1,10} PID: \d{1,10}"),
    Marker(SECOND, "warning", "WARNING: ", rf"WARNING: (?:\[[^\f]{{1,120}}?\] )?{_FILE}:\d{{1,10}} at {_SITE}"),
    Marker(SECOND, "warning", "Badness", rf"Badness (?:in (?P<function>\w{{1,80}}) )?at {_FILE}:\d{{1,10}}"),
    Marker(OPENS, "warning", "UBSAN: ", rf"UBSAN: (?P<what>[a-z-]{{1,40}}|Undefined behaviour) in {_FILE}"),
    Marker(PANIC, "panic", "not syncing", r"(?:end )?Kernel panic ?- not syncing:"),
    # Any other die(). Prose has footnotes and ticket numbers, so the counter needs a code or a dump beside it.
    Marker(SECOND, "oops", "[#", rf"(?:: 0[0-9a-f]{{3}}(?: ilc:\d)?|, sig: \d{{1,2}}) {_COUNTER}|{_COUNTER}(?=:? ?(?:PREEMPT|SMP|DEBUG_PAGEALLOC|KASAN|NOPTI|PTI|Modules linked|last sysfs|CPU:? \d|Cpu \d))"),
)  # fmt: skip

MARKERS = (*HEADLINES, *STRUCTURE)
