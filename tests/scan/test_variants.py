import pytest

from tests.scan.logs import dated, hang, lbug, oops

STACK = "quux_put@quux quux_release@quux quux_close@quux quux_reap@quux quux_work@quux"


def rows(scan, *reports):
    text = "".join(dated(report, f"n{number}", 60 * number) for number, report in enumerate(reports))
    return scan({"messages": text}, "--no-corpus")["groups"]


def test_variants_of_one_bug_are_one_row(scan):
    inlined = STACK.replace("quux_release@quux ", "")
    other_path = STACK.replace("quux_close", "quux_abort")
    [row] = rows(scan, oops(STACK), oops(inlined), oops(other_path), oops(STACK))
    assert (row["count"], row["node_set"]) == (4, "n[0-3]")
    assert [variant["count"] for variant in row["variants"]] == [2, 1, 1]


def test_wordings_of_one_message_are_one_row(scan):
    said = "LustreError: 9:0:(zork.c:8:zork_sync()) cannot flush the {} journal of this target to its disk: rc = {}"
    found = rows(scan, [said.format("old", -5)], [said.format("new", -5)], [said.format("old", -28)])
    assert [row["hosts"] for row in found] == [["n0", "n1"], ["n2"]]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (oops("ring_put ring_drain aa_poll@aa net_a net_b net_c"), oops("ring_put ring_drain bb_poll@bb net_a net_b net_c")),
        (oops("ring_put ring_drain aa_poll net_a net_b net_c"), oops("ring_put ring_drain bb_poll net_a net_b net_c")),
        (oops("put@a drop@a close@b end@b aa_work@aa"), oops("put@a close@b end@b bb_work@bb")),
        (oops(STACK), oops(STACK.replace("quux_put", "quux_get"))),
        (lbug("io->state == DONE"), lbug("io->refs > 0")),
    ],
    ids=["two drivers", "two built-in drivers", "two drivers further down", "two culprits", "two assertions"],
)  # fmt: skip
def test_look_alikes_stay_apart(scan, one, other):
    assert len(rows(scan, one, other)) == 2


def test_a_stack_cut_short_does_not_join_two_drivers(scan):
    found = rows(scan, *(oops(f"ring_put ring_drain {rest}") for rest in ("aa_poll@aa", "", "bb_poll@bb")))
    assert not any({"n0", "n2"} <= set(row["hosts"]) for row in found)


def test_tasks_that_wait_at_one_place_on_different_paths_stay_apart(scan):
    other = [line.replace("zork_thread", "zork_ioctl") for line in hang()]
    assert len(rows(scan, hang(), other)) == 2
