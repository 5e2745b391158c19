"""Reports without their head, reports that collide, and the function that each of them blames."""

import pytest

from tests.logs import frames, hung, only, oops, report, stamped

TASK = "CPU: {} PID: {} Comm: app Not tainted 6.8.0 #1\n".format
STACK = frames("acme_put", "acme_close", "do_syscall_64")
END = "---[ end trace 0000000000000000 ]---\n"
SITE = "RIP: 0010:acme_drop+0x10/0x80\n"


def guesses(*functions):
    return "".join(f" ? {function}+0x10/0x80\n" for function in functions)


def crash_bt(*functions):
    lines = (f" #{n} [ffff9456c171c9a0] {name} at ffffffff87bbd5b7\n" for n, name in enumerate(functions))
    return 'PID: 7   TASK: ffff88c1c812f100  CPU: 1   COMMAND: "app"\n' + "".join(lines)


@pytest.mark.parametrize(
    ("log", "kind", "culprit", "crash"),
    [
        (guesses("__warn", "report_bug", "handle_bug", "exc_invalid_op") + STACK, "warning", "acme_put", False),
        (guesses("handle_bug", "exc_invalid_op") + STACK, "warning", "acme_put", False),
        (guesses("__die", "page_fault_oops", "exc_page_fault") + STACK, "oops", "acme_put", True),
        (guesses("exc_invalid_op", "do_exit") + frames("make_task_dead", "rewind_stack_and_make_dead"), "oops", None, True),
        (STACK + END + SITE, "oops", "acme_drop", True),
        (STACK + END + SITE + "Code: 00 <0f> 0b 90\n", "bug", "acme_drop", True),
        (SITE + "Code: 48 <8b> 07\nCall Trace:\n" + STACK + END, "oops", "acme_drop", True),
        (SITE + "Code: 48 <0f> 0b\nCall Trace:\n" + STACK + END, "warning", "acme_drop", False),
        (STACK + "Kernel panic - not syncing: Hard LOCKUP\n", "hard-lockup", "acme_put", True),
        (frames("watchdog_timer_fn", "hrtimer_interrupt", "apic_timer_interrupt") + STACK, "soft-lockup", "acme_put", False),
        (guesses("warn_slowpath_fmt", "watchdog_overflow_callback", "intel_pmu_handle_irq", "ghes_read"), "hard-lockup", None, False),
        (crash_bt("machine_kexec", "crash_kexec", "oops_end", "no_context", "acme_put"), "oops", "acme_put", True),
        (crash_bt("machine_kexec", "__crash_kexec", "panic", "acme_put"), "panic", "acme_put", True),
        ("list_add corruption. prev->next should be next\n" + STACK, "bug", "acme_put", False),
    ],
    ids=range(14),
)  # fmt: skip
def test_the_kind_is_inferred_from_what_is_left(log, kind, culprit, crash):
    finding = only(log)
    assert (finding.incident.kind, finding.signature.culprit, finding.incident.is_crash) == (
        kind,
        culprit,
        crash,
    )
    assert any("headline is missing" in text for _, text in finding.explanation.details)


@pytest.mark.parametrize(
    "log",
    [
        "Call Trace:\n" + frames("__schedule") + guesses("__warn") + frames("schedule") + STACK,
        "Call Trace:\n"
        + frames("dump_stack", "acme_put")
        + guesses("page_fault_oops")
        + frames("acme_close"),
        crash_bt("crash_nmi_callback", "nmi_handle", "acme_put"),
    ],
    ids=["a sleeping task", "a stale frame further down", "another CPU of a dump"],
)
def test_other_stacks_stay_plain(log):
    assert only(log).incident.kind == "backtrace"


def test_a_headline_below_its_stack_and_one_quoted_in_prose_are_no_second_incident():
    assert (
        only(STACK + "BUG: kernel NULL pointer dereference, address: 0000000000000000\n").incident.kind
        == "oops"
    )
    assert only('We get "BUG: unable to handle page fault" daily:\n' + oops("g")).signature.culprit == "g"


def test_crashs_backtrace_of_the_same_task_joins_the_report():
    finding = only(
        stamped(oops("acme_put", "acme_close")) + crash_bt("machine_kexec", "oops_end", "acme_put")
    )
    assert (finding.count, finding.incident.facts["panicked"]) == (1, True)


@pytest.mark.parametrize(
    ("log", "mixed"),
    [
        (oops("a", "b", "c"), False),
        (oops("a", "b").replace(" do_sys", "R13: ffff8a6be3db05e0 R14: ffffd62079a74a3e R15: ffff8a6d4acd4f5f\n do_sys"), True),
        (stamped("Oops: 0000 [#1] SMP\n" + TASK(3, 9) + "Oops: 0000 [#2] SMP\n" + TASK(5, 11) + "Call Trace:\n" + STACK), True),
        (stamped("Oops: 0000 [#1] SMP\n" + TASK(3, 9) + "Oops: 0000 [#2] SMP\n" + TASK(3, 9) + "Call Trace:\n" + STACK), False),
        (stamped(oops("a", "b") + oops("c", "d", number=2)), False),
    ],
    ids=["one report", "another CPU's registers", "two heads", "a nested fault", "one after the other"],
)  # fmt: skip
def test_reports_that_collide_say_so(log, mixed):
    assert any("Mixed" in dict(finding.explanation.details) for finding in report(log).findings) == mixed


def test_reports_with_caller_ids_are_kept_apart():
    first, second = (stamped(oops(site, "caller"), prefix="").replace("] ", f"][ T{n}] ").splitlines(True) for n, site in enumerate(("a_put", "b_put"), 1))  # fmt: skip
    findings = report("".join(line for pair in zip(first, second, strict=True) for line in pair).replace("PID: 7", "PID: 8", 1)).findings  # fmt: skip
    assert [(f.signature.culprit, "interleaved" in f.incident.facts) for f in findings] == [("a_put", False), ("b_put", False)]  # fmt: skip


ARM_OOPS = (
    "Internal error: Oops: 5 [#1] ARM\nPC is at {}+0x10/0x80\nLR is at acme_copy+0x20/0x90 [acme]\n".format
)
STALL = "rcu: INFO: rcu_sched self-detected stall on CPU\nrcu: RCU grace-period kthread stack dump:\ntask:rcu_sched state:I stack:0 pid:14 ppid:2\nCall Trace:\n" + frames("__schedule", "rcu_gp_fqs_loop", "rcu_gp_kthread", "kthread")  # fmt: skip


@pytest.mark.parametrize(
    ("log", "culprit", "task"),
    [
        ("Kernel panic - not syncing: stack-protector: Kernel stack is corrupted in: acme_fill+0x21/0x40\nCall Trace:\n" + frames("panic", "acme_probe"), "acme_fill", None),
        (ARM_OOPS("memcpy"), "acme_copy", None),
        (ARM_OOPS("acme_read"), "acme_read", None),
        (ARM_OOPS("memcpy") + "Backtrace:\n" + frames("acme_ioctl"), "acme_copy", None),
        (STALL, None, None),
        (STALL + "NMI backtrace for cpu 1\n" + TASK(1, 9) + "Call Trace:\n" + STACK, "acme_put", "app"),
        ("Oops: 0000 [#1] SMP\nCPU: 4 PID: 6 Comm: CPU 0/KVM Not tainted 6.8.0 #1\n" + SITE, "acme_drop", "CPU 0/KVM"),
        ("Web Content invoked oom-killer: gfp_mask=0xcc0, order=0\n", None, "Web Content"),
        ("Oops: 0000 [#1] SMP\nRIP: 0010:__list_del_entry_valid+0x73/0x270\n", "__list_del_entry_valid", None),
        (oops("process_one_work", "worker_thread"), "process_one_work", "app"),
        (hung("folio_wait_bit_common", "filemap_write_and_wait_range", "acme_fsync"), "acme_fsync", "worker"),
        ("WARNING: bad unlock balance detected!\nsh/9 is trying to release lock (&a->lock) at:\n[<c02533da>] acme_put+0x190/0x357\n", "acme_put", None),
    ],
    ids=range(12),
)  # fmt: skip
def test_the_culprit_and_the_task(log, culprit, task):
    finding = only(log)
    assert (finding.signature.culprit, finding.incident.facts.get("task")) == (culprit, task)


@pytest.mark.parametrize(
    ("line", "release"),
    [
        ("Comm: app Not tainted 6.3.0-rc1-\nnext-20240711+ #1", "6.3.0-rc1-next-20240711+"),
        ("Comm: app Tainted: G W 5.15.0-1.fc32.qu\nbes.x86_64 #1", "5.15.0-1.fc32.qubes.x86_64"),
        ("Comm: app Tainted: G W\n5.5.0-rc5 #58", "5.5.0-rc5"),
        ("Comm: app 6.14.0-rc2 #1", "6.14.0-rc2"),
        ("Comm: app Tainted G 6.8.5", "6.8.5"),
        ("Comm: app Not tainted 6.8.5 SMP #1", "6.8.5"),
    ],
)
def test_a_release_that_was_wrapped_or_trimmed(line, release):
    assert only(f"Oops: 0000 [#1] SMP\nCPU: 0 PID: 7 {line}\n").incident.kernel == release


def test_a_group_kill_is_one_incident_with_the_chosen_victim():
    kill = "Memory cgroup out of memory: Killed process {} total-vm:9kB, anon-rss:{}kB, file-rss:0kB\n".format
    group = "Tasks in /pod are going to be killed due to memory.oom.group set\n"
    log = "db invoked oom-killer: gfp_mask=0xcc0, order=0\n" + kill("12 (db)", 2048) + group
    finding = only(stamped(log + kill("10 (sh)", 4) + kill("11 (tini)", 4) + kill("12 (db)", 2048)))
    assert (finding.count, finding.victims, finding.incident.facts["also_killed"]) == (
        1,
        ("db",),
        ["sh", "tini"],
    )


def test_the_errors_before_a_report_stay_with_it():
    before = stamped("acme 1-2: probe failed: -5\n", 1) + stamped("acme 1-2: rx urb failed: -71\nacme 1-2: rx urb failed: -71\nacme 1-2: link is fine\n", 990)  # fmt: skip
    details = only(before + stamped(oops("acme_rx"), 1000)).explanation.details
    assert [text for label, text in details if label == "Earlier"] == ["acme 1-2: rx urb failed: -71"]
    assert dict(details)["Error"].startswith("-71 is EPROTO")


def test_a_run_of_frames_deeper_than_any_stack_does_not_hide_what_follows():
    flood = "Call Trace:\n" + frames(*(f"step_{n}" for n in range(9000)))
    first, second = report(flood + oops("acme_put")).findings
    assert (len(first.incident.frames), second.signature.culprit) == (256, "acme_put")


def test_an_uptime_without_brackets_is_not_a_host():
    finding = only("".join(f"14.{n:06} kernel: {line}\n" for n, line in enumerate(hung("f").splitlines())))
    assert (finding.signature.culprit, finding.hosts, finding.incident.stamp.uptime) == ("f", (), 14)


def test_a_page_fault_is_known_by_the_address_that_x86_repeats_last():
    log = f"{SITE}Call Trace:\n{STACK}CR2: 0000000000000000\n{END}"
    assert only(log).incident.kind == "oops"


def test_arm_calls_a_page_fault_a_bug_if_it_is_built_without_bug_support():
    head = "Unable to handle kernel paging request at virtual address fffffe93\n"
    assert only(f"{head}Internal error: Oops - BUG: 1 [#1] ARM\n{TASK(0, 5)}{STACK}").incident.kind == "oops"


@pytest.mark.parametrize(
    "source",
    [
        '+\tpr_warn("%s invoked oom-killer: gfp_mask=%#x(%pGg), order=%d\\n",\n',
        '> -\tprintk(KERN_EMERG "BUG: soft lockup - CPU#%d stuck for %us!\\n", cpu);\n',
    ],
)
def test_a_format_string_in_a_patch_is_no_report(source):
    assert not [found for found in report(source).findings if found.incident.kind != "message"]


def test_a_hung_task_is_known_by_the_hint_below_its_lost_headline():
    hint = '"echo 0 > /proc/sys/kernel/hung_task_timeout_secs" disables this message.\n'
    assert only(f"{hint}Call Trace:\n{frames('schedule')}{STACK}").incident.kind == "hung-task"


def test_arm64s_panic_after_a_bug_is_part_of_it():
    reason = "Kernel panic - not syncing: Oops - BUG: Fatal exception in interrupt"
    head = f"kernel BUG at lib/acme.c:9!\n{TASK(0, 5)}Call trace:\n{STACK}{END}"
    assert only(f"{head}{reason}\nMemory Limit: none\n---[ end {reason} ]---\n").incident.facts["panicked"]


@pytest.mark.parametrize(
    "top", ["OUTLINED_FUNCTION_6", "___cache_free", "kvasprintf_const", "sun4v_nonres_mondo"]
)
def test_a_compilers_or_a_librarys_function_is_not_the_culprit(top):
    assert only(f"Call Trace:\n{frames(top)}{STACK}").explanation.culprit == "acme_put"


@pytest.mark.parametrize(
    "head", ["-> #0 (&acme->lock){+.+.}-{3:3}:\n", f"stack backtrace:\n{TASK(0, 5)}Call Trace:\n"]
)
def test_a_part_of_a_lockdep_report_is_known_by_its_heading(head):
    assert only(head + frames("__lock_acquire", "lock_acquire") + STACK).incident.kind == "lockdep"


def test_a_comma_in_the_prose_above_a_proc_stack_does_not_hide_its_first_frame():
    log = "Here it is,\n" + "".join(f"[<0>] {line.strip()}\n" for line in STACK.splitlines())
    assert only(log).explanation.culprit == "acme_put"


def test_a_report_after_an_endless_stack_is_read_at_its_own_line():
    endless = "Call Trace:\n" + frames(*(f"acme_{n}" for n in range(9_000)))
    first, second = report(endless + oops("quux_put", "quux_close")).findings
    assert (first.explanation.culprit, second.explanation.culprit) == ("acme_0", "quux_put")
    assert second.incident.line == endless.count("\n") + 1
