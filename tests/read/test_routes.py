"""However a log travels, it is the same incident."""

import bz2
import gzip
import html
import json
import lzma
import quopri
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.logs import OOPS, OOPS_STACK, hung, only, report, stamped
from tests.zstd import zstd
from triage.read.clock import wall_seconds

PREFIXES = {
    "dmesg": "[  123.456789] ",
    "caller id": "[  123.456789][ T811] ",
    "preempt rt": "[  123.456789] 003: ",
    "dmesg -r": "<4>[  123.456789] ",
    "dmesg -x": "kern  :warn  : [  123.456789] ",
    "dmesg -T": "[Wed Sep  2 22:49:08 2026] ",
    "dmesg -T, French": "[mer. sept.  2 22:49:08 2026] ",
    "dmesg -H": "[  +0.000012] ",
    "dmesg -d": "[  123.456789 <    0.000012>] ",
    "dmesg iso": "2026-01-02T03:04:05,123456+00:00 ",
    "kmsg": "4,1234,123456789,-;",
    "extended netconsole": "6.4.0,4,1234,123456789,-,caller=T811;",
    "rfc 3164": "<4>Feb  4 15:40:27 node1 kernel: ",
    "german": "Mär 04 15:40:27 node1 kernel: ",
    "french": "févr. 04 15:40:27 node1 kernel: ",
    "russian": "мая 04 15:40:27 node1 kernel: ",
    "japanese": " 2月 04 15:40:27 node1 kernel: ",
    "rfc 5424": "<4>1 2026-02-04T15:40:27.003Z node1 kernel - - - ",
    "short-iso": "2026-02-04T15:40:27+0100 node1 kernel: ",
    "short-monotonic": "[  123.456789] node1 kernel: ",
    "short-unix": "1770216027.123456 node1 kernel: ",
    "facility": "2026-02-04T15:40:27+01:00 node1 <kern.err> kernel: ",
    "conman": "2026-01-02 03:04:05 [  123.456789] ",
    "pdsh": "node1: [  123.456789] ",
    "grep -n": "/var/log/messages:1234:Feb  4 15:40:27 node1 kernel: ",
    "grep": "logs/kern.log:[  123.456789] ",
    "android": "<3>[  123.456789]  [6:        ethtool:  811] ",
    "mediatek": "[  123.456789]  (0)[811:ethtool]",
    "wall": " kernel:[  123.456789] ",
    "nested quote": "> >> ",
}


def each_line(prefix, text=OOPS):
    return "".join(f"{prefix}{line}\n" for line in text.splitlines())


def wrapped(text, width=60):
    return "\n".join(part for line in text.splitlines() for part in textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False))  # fmt: skip


def journal_json(text):
    records = ({"_HOSTNAME": "node1", "_TRANSPORT": "kernel", "MESSAGE": line} for line in text.splitlines())
    return "\n".join(map(json.dumps, [*records, {"MESSAGE": None}]))


def pstore(text):
    older, newer = text.split("Call Trace:\n")
    return f"Panic#1 Part1\n{each_line('<4>', newer)}Panic#1 Part2\n{each_line('<4>', older + 'Call Trace:')}"


def fragmented(text):
    lines = ((line[:20], line[20:]) for line in text.splitlines())
    return "".join(f"4,9,55,-,ncfrag=0/99;{head}\n4,9,55,-,ncfrag=20/99;{tail}\n" for head, tail in lines)


ROUTES = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a bom": lambda text: text.encode("utf-16-be"),
    "latin-1": lambda text: f"Grüße\n{text}".replace(" ", "\xa0").encode("latin-1"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "colour": lambda text: each_line("\x1b[31m", text),
    "nul runs": lambda text: "\0" * 70_000 + text.replace("Call Trace", "\0" * 4096 + "Call Trace"),
    "invalid bytes": lambda text: b"\xff\xc3(\n" + text.encode(),
    "wrapped": lambda text: wrapped(stamped(text)),
    "wrapped and quoted": lambda text: each_line("> ", wrapped(stamped(text, prefix="Feb  4 15:40:27 n1 kernel: "))),
    "one line": lambda text: " ".join(text.splitlines()),
    "one line with stamps": lambda text: " ".join(stamped(text).splitlines()),
    "quoted-printable": lambda text: quopri.encodestring(stamped(text + "order=3 ü", prefix="x" * 30 + " kernel: ").encode()),
    "html": lambda text: "<div><p>" + html.escape(text).replace("\n", "<br>") + "</p></div>",
    "slack": lambda text: "```" + html.escape(text, quote=False).replace("acme_clean_ring.isra", "<http://acme_clean_ring.isra|acme_clean_ring.isra>") + "```",
    "jira": lambda text: "h3. Any idea?\n{code:none|title=log}" + text + "{code}",
    "bbcode": lambda text: f"[QUOTE=someone][CODE][B]{text}[/B][/CODE][/QUOTE]",
    "escaped markdown": lambda text: text.replace("_", "\\_").replace("+", "\\+"),
    "json field": lambda text: json.dumps({"event": {"id": 1, "description": text}}, indent=2),
    "json string": json.dumps,
    "journal json": journal_json,
    "journal json, bytes": lambda text: "\n".join(json.dumps({"MESSAGE": list(line.encode())}) for line in text.splitlines()),
    "journal export": lambda text: "".join(f"__CURSOR=s=1\n_TRANSPORT=kernel\nMESSAGE={line}\n\n" for line in text.splitlines()),
    "rsyslog escapes": lambda text: "Feb  4 15:40:27 n1 kernel: " + text.replace("\n", "#012"),
    "pstore, reversed": pstore,
    "netconsole fragments": fragmented,
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "zstd": lambda text: zstd.compress(text.encode()),
    "utf-32 without a bom": lambda text: text.encode("utf-32-le"),
    "a serial break first": lambda text: "\0" + text,
    "xz of utf-16": lambda text: lzma.compress(text.encode("utf-16")),
    "after a program's line": lambda text: "Feb  4 15:40:27 n1 systemd[1]: Started.\n" + text,
    "in a long boot log": lambda text: stamped("usb 1-1: new device\n" * 12_000 + text + "eth0: up\n" * 5_000),
    "wrapped, in a long mail": lambda text: "Some prose of no interest.\n" * 12_000 + wrapped(stamped(text), 40),
}  # fmt: skip


def assert_is_the_oops(log):
    finding = only(log)
    assert finding.incident.kind == "oops"
    assert finding.signature.functions == OOPS_STACK
    assert finding.incident.kernel == "5.15.0-91-generic"
    assert finding.fingerprint == only(OOPS).fingerprint


@pytest.mark.parametrize("name", PREFIXES)
def test_prefix(name):
    log = each_line(PREFIXES[name])
    assert_is_the_oops(log)
    finding = only(log)
    assert finding.incident.headline == OOPS.splitlines()[0]
    assert finding.hosts == (("node1",) if "node1" in PREFIXES[name] else ())


@pytest.mark.parametrize("name", ROUTES)
def test_route(name):
    assert_is_the_oops(ROUTES[name](OOPS))


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.sampled_from(sorted(PREFIXES)),
    st.integers(66, 120),
    st.sampled_from(["crlf", "html", "json field", "gzip"]),
)
def test_damage_upon_damage_leaves_the_fingerprint_alone(prefix, width, route):
    assert_is_the_oops(ROUTES[route](each_line("> ", wrapped(each_line(PREFIXES[prefix]), width))))


@pytest.mark.parametrize("speakers", [("Feb  4 15:40:27 a kernel: ", "Feb  4 15:40:27 b kernel: "), ("[ 1.000000][ T1] ", "[ 1.000001][ C2] ")])  # fmt: skip
def test_interleaved_traces_are_separated(speakers):
    first = each_line(speakers[0], hung("alpha_wait", "alpha_work")).splitlines()
    second = each_line(speakers[1], hung("beta_wait", "beta_work")).splitlines()
    found = report("\n".join(line for pair in zip(first, second, strict=True) for line in pair)).findings
    assert [f.signature.functions for f in found] == [
        ("alpha_wait", "alpha_work"),
        ("beta_wait", "beta_work"),
    ]


def test_line_numbers_are_those_of_the_file():
    assert only(stamped("quiet\n" * 200_000 + OOPS)).incident.line == 200_001


@pytest.mark.parametrize(
    ("printed", "seconds"),
    [
        ("1970-01-02T00:00:01.5+01:00", 86_401.5 - 3600),
        ("Fri Jan  2 00:00:01 1970", 86_401),
        ("mar. janv.  2 00:00:01 1970", 86_401),
        ("Feb 30 00:00:01", None),
        ("", None),
    ],
)
def test_wall_clock(printed, seconds):
    assert wall_seconds(printed) == seconds
