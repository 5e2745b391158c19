"""One bug has one fingerprint, whichever version printed it."""

import pytest

from tests.logs import frames, hung, only
from triage.parse.symbols import function_name


def verify(expression):
    return f"{expression} failed (1 >= 2)\nPANIC at tree.c:5:tree_remove()\nCall Trace:\n" + frames("spl_panic", "tree_remove")  # fmt: skip


def rust_panic(crate_hash, symbol="11rust_binder4nodeNtB5_4Node7release"):
    return "rust_kernel: panicked at drivers/acme/node.rs:8:1:\nindex out of bounds\nkernel BUG at rust/helpers/bug.c:7!\nOops: invalid opcode: 0000 [#1] SMP\nRIP: 0010:rust_helper_BUG+0x8/0x10\nCall Trace:\n" + frames(
        f"_RNvCs{crate_hash}_7___rustc17rust_begin_unwind",
        f"_RNvNtCs{crate_hash}_4core9panicking9panic_fmt",
        f"_RNvMs0_NtCs{crate_hash}_{symbol}",
    )  # fmt: skip


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (verify("VERIFY3(end(rs, rt) >= end)"), verify("VERIFY3U(end(rs, rt), >=, end)")),
        (verify("VERIFY3(p == ((void *)0))"), verify("VERIFY3P(p, ==, NULL)")),
        (verify("VERIFY3(0 == f(a))"), verify("VERIFY0(f(a))")),
        (hung("mempool_alloc", "acme_split"), hung("mempool_alloc_noprof", "acme_split")),
        (rust_panic("bDqzXfLQacH"), rust_panic("9ZZzXfLQa11")),
    ],
    ids=range(5),
)
def test_two_versions_give_one_fingerprint(old, new):
    assert only(old).fingerprint == only(new).fingerprint


def test_a_rust_panic_is_known_by_its_own_function():
    first, second = (
        only(rust_panic("bDqzXfLQacH")),
        only(rust_panic("bDqzXfLQacH", "4nova5vbiosNtB5_5Vbios3new")),
    )
    assert first.signature.functions == ("rust_binder::node::Node::release",)
    assert (first.incident.message, first.incident.names) == ("index out of bounds", ("file=node.rs",))
    assert first.fingerprint != second.fingerprint


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_RNvXs0_Csabc_4acmeNtB5_3FooNtNtCsd_6kernel4file10Operations5ioctl", "acme::Foo::ioctl"),
        ("_RINvNtCs9Wv_4core3ptr13drop_in_placeINtNtCsaY_6kernel4sync3ArcpEEB4_", "core::ptr::drop_in_place"),
        ("_RNvNtCsbDqzXfLQacH_4core9panic", "_RNvNtC4core9panic"),
        ("_RNv" + "B_" * 200, "_RNv" + "B_" * 200),
    ],
    ids=["a trait's method", "generics", "cut short", "endless"],
)
def test_rust_names(symbol, name):
    assert function_name(symbol) == name
