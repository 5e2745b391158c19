"""The failures that the lab can make."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scenario:
    name: str
    script: str  # shell, run in the guest; guest/widget.c lists widgetctl's requests
    cause: str
    parameters: str = ""  # for the kernel's command line


_SLAB_DEBUG = "slub_debug=FZPU"
# Takes the number of tasks that will hang, so that each is reported once, however slow the guest is.
_HUNG_TASKS = "sysctl.kernel.hung_task_timeout_secs=4 sysctl.kernel.hung_task_warnings={}"

SCENARIOS = (
    Scenario(
        "null-dereference",
        "widgetctl read-null",
        "widget_read_status reads a field through a port pointer that widget_query left NULL.",
    ),
    Scenario(
        "use-after-free",
        "widgetctl read-freed",
        "widget_refresh frees an object, and widget_read_status then follows a poisoned pointer in it.",
        _SLAB_DEBUG,
    ),
    Scenario(
        "use-after-reuse",
        "taskset -c 1 widgetctl read-reused",
        "widget_rename frees an object, its memory is reused for text, "
        "and widget_read_status follows that text as a pointer.",
    ),
    Scenario(
        "double-free",
        "taskset -c 1 widgetctl free-twice",
        "widget_detach frees one object twice, through widget_destroy.",
    ),
    Scenario(
        "double-free-debug",
        "widgetctl free-twice",
        "widget_detach frees one object twice, through widget_destroy, with slab debugging on.",
        _SLAB_DEBUG,
    ),
    Scenario(
        "bit-flip",
        "widgetctl flip-bit",
        "Bit 55 of a valid pointer is flipped in memory before widget_read_status follows it.",
    ),
    Scenario(
        "list-corruption",
        "widgetctl damage-list",
        "widget_submit zeroes a node that is still on a list, and widget_dequeue then removes its neighbour.",
    ),
    Scenario(
        "stack-protector",
        "widgetctl overrun-stack",
        "widget_format_label writes 8 bytes past the end of a buffer on its stack.",
    ),
    Scenario(
        "mutex-deadlock",
        "widgetctl lock-forwards & widgetctl lock-backwards & sleep 15",
        "widget_configure and widget_drain take two mutexes in opposite orders, and wait for each other.",
        _HUNG_TASKS.format(2),
    ),
    Scenario(
        "holder-sleeps",
        "(sleep 0.5; widgetctl lock) & (sleep 0.5; widgetctl lock) & widgetctl lock-and-sleep & sleep 15",
        "One task holds a mutex while widget_send_command waits for a reply that never comes, "
        "and two more wait for that mutex in widget_get_config.",
        _HUNG_TASKS.format(3),
    ),
    Scenario(
        "holder-dies",
        # The hung task detector stops after an oops, so SysRq-w has to show the waiters.
        "widgetctl lock-and-die; widgetctl lock & widgetctl lock & sleep 4; echo w >/proc/sysrq-trigger",
        "A task dies of a NULL dereference in widget_clear_errors while it holds a mutex, "
        "and two more wait for that mutex in widget_get_config.",
    ),
    Scenario(
        "holder-dies-spinlock",
        "taskset -p 1 $$; widgetctl spinlock-and-die; taskset -c 1 widgetctl spin & sleep 14",
        "A task dies of a NULL dereference in widget_clear_errors while it holds a spinlock, "
        "and CPU 1 then spins on that lock in widget_calibrate.",
        "watchdog_thresh=4",
    ),
    Scenario(
        "holder-leaves",
        "widgetctl lock-and-return; widgetctl lock & widgetctl lock & sleep 14",
        "widget_apply_config returns with a mutex held and its task exits, "
        "so two more wait for that mutex in widget_get_config.",
        _HUNG_TASKS.format(2),
    ),
    Scenario(
        "interrupts-off",
        "taskset -p 1 $$; taskset -c 1 widgetctl spin-interrupts-off & sleep 12",
        "CPU 1 spins in widget_check_state with interrupts off, on a flag that is never set.",
        "rcupdate.rcu_cpu_stall_timeout=6",
    ),
    Scenario(
        "soft-lockup",
        "taskset -p 1 $$; taskset -c 1 widgetctl spin & sleep 14",
        "CPU 1 spins in widget_check_state with preemption off, on a flag that is never set.",
        "watchdog_thresh=4",
    ),
    Scenario(
        "oom-kernel-leak",
        "widgetctl leak",
        "widget_fill_ring fills all memory with 2 KiB slab objects that cannot be reclaimed.",
    ),
    Scenario(
        "oom-process",
        "indexer",
        "The process indexer grows until the machine has no memory left.",
    ),
    Scenario(
        "oom-cgroup",
        """
        cd /sys/fs/cgroup
        echo +memory >cgroup.subtree_control
        mkdir job
        echo 32M >job/memory.max
        echo 1 >job/memory.oom.group
        sh -c 'echo $$ >job/cgroup.procs; sleep 100 & sleep 100 & sleep 1; indexer'
        sleep 1
        """,
        "The process indexer outgrows its cgroup's limit of 32 MiB, "
        "and memory.oom.group has every process in the group killed with it.",
    ),
    Scenario(
        "warning-then-panic",
        "widgetctl warn; sleep 5; widgetctl read-null",
        "A NULL dereference in widget_read_status panics the machine; "
        "the earlier warning in widget_set_speed has nothing to do with it.",
        "oops=panic",
    ),
    Scenario(
        "two-cpus-oops",
        "taskset -c 0 widgetctl meet-and-read-null & taskset -c 1 widgetctl meet-and-write-null; wait",
        "Two CPUs follow NULL pointers at the same moment, in widget_read_status and widget_clear_errors.",
    ),
)
