import gzip
import io
import random
import tarfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.logs import OOPS, hung, only, report, stamped
from triage import InputError, analyze
from triage.read import blocks, source
from triage.read.scanner import hyperscan_scanner, make_scanner, plain_scanner
from triage.render.markdown import report_markdown
from triage.render.text import report_text


def tar_of_one_file():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("messages"))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        (b"", "empty"),
        (b" \r\n\0\0", "empty"),
        (b"\xef\xbb\xbf", "empty"),
        (b"\xff\xfe", "empty"),
        (b"\x7fELF\x02\x01" + bytes(100), "an ELF file"),
        (b"KDUMP   " + bytes(100), "makedumpfile --dump-dmesg"),
        (gzip.compress(b"KDUMP   " + bytes(100)), "makedumpfile --dump-dmesg"),
        (b"LPKSHHRH" + bytes(100), "journalctl --file=FILE _TRANSPORT=kernel"),
        (b"\x89PNG\r\n", "picture"),
        (tar_of_one_file(), "found no logs"),
        (random.Random(1).randbytes(5000), "binary"),
        (gzip.compress(b"quiet")[:12], "cut short"),
        (gzip.compress(gzip.compress(gzip.compress(b"x"))), "more than 2 times"),
    ],
    ids=range(13),
)
def test_refusal_names_the_cause(data, advice):
    with pytest.raises(InputError, match=advice):
        report(data)


def test_a_truncated_archive_gives_what_it_holds_and_says_so():
    noise = "".join(f"line {random.Random(n).random()}\n" for n in range(20_000))
    result = report(gzip.compress((OOPS + noise).encode())[:-5000])
    assert [finding.incident.kind for finding in result.findings] == ["oops"]
    assert "cut short" in result.warnings[0]


@pytest.mark.parametrize(
    ("module", "limit", "data", "message"),
    [
        (source, "MAX_BYTES", b"line\n" * 500_000, "larger than the limit"),
        (source, "FREE_EXPANSION", gzip.compress(gzip.compress(b"\n" * 20_000_000)), "expands more than"),
        (blocks, "MAX_LINE_BYTES", b"word " * 1_000_000, "a line is longer"),
    ],
    ids=["size", "expansion", "line"],
)
def test_limits(monkeypatch, module, limit, data, message):
    monkeypatch.setattr(module, limit, 1 << 20)
    with pytest.raises(InputError, match=message):
        report(data)


def test_an_incident_survives_inside_a_huge_line():
    filler = "lorem ipsum " * 300_000
    assert only(filler + " ".join(OOPS.splitlines()) + " " + filler).fingerprint == only(OOPS).fingerprint


def test_a_report_cut_by_a_break_in_a_huge_line_is_still_one():
    assert only(" ".join(stamped(hung("f", "g")).splitlines() * 9_000)).signature.functions == ("f", "g")


def test_no_incident_is_lost_or_doubled_at_the_edge_of_a_block(monkeypatch):
    monkeypatch.setattr(source, "CHUNK_BYTES", 70_000)
    monkeypatch.setattr(blocks, "CHUNK_BYTES", 70_000)
    log = "".join(stamped(hung("acme_wait", "acme_work"), start=100 + n) for n in range(900))
    assert only(log).count == 900


PIECES = [*OOPS.splitlines(), *hung("f").splitlines(), "\n", "\n", " ", "> ", "[ 1.000000] ", "\x1b]0;x\a", "\x9b2J", "=\n", "&#27;",
          "ASSERTION( x ) failed", "(a.c:1:f()) LBUG", "cut here", "Jan  1 00:00:00 h kernel: ", "\f", "x invoked oom-killer: order=1",
          "Out of memory: Killed process 1 (x)", "WARNING: at a.c:1 f+0x1/0x2()", '{"MESSAGE": 1}', " #0 [ffff0000] f at ffff0000"]  # fmt: skip


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=30))
def test_any_text_gets_a_report_or_a_clear_refusal_and_no_escape_gets_out(pieces):
    try:
        result = analyze("".join(pieces))
    except InputError:
        return
    shown = report_text(result, explain=True) + report_markdown(result)
    assert all(character.isprintable() or character in "\n\t" or character > "\x9f" for character in shown)
    assert len(result.to_dict()["incidents"]) == len(result.story)


def test_every_scanner_finds_the_same_hits():
    phrases = [b"BUG: ", b"BUG", b"kernel BUG at", b"G: un", b"BUG"]
    data = b"kernel BUG at x\nBUG: unable\xff"
    expected = sorted(make_scanner(phrases, long_input=True)(data))
    assert len(expected) == 7
    assert sorted(plain_scanner(phrases)(data)) == expected
    pytest.importorskip("hyperscan")
    assert sorted(hyperscan_scanner(phrases)(data)) == expected
