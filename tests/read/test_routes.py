"""However a log travels, it is the same incident."""

import bz2
import gzip
import html
import json
import lzma
import quopri
import textwrap
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.logs import OOPS, OOPS_STACK, hung, only, report, stamped
from tests.zstd import zstd
from triage.read.blocks import read_blocks
from triage.read.clock import wall_seconds
from triage.read.recognition import has_kernel_line
from triage.read.source import CHUNK_BYTES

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
    "rfc 5424, structured": '<4>1 2026-02-04T15:40:27Z node1 kernel - - [meta id="7"][x@1 a="b\\]"] ',
    "short-full": "Wed 2026-02-04 15:40:27 CET node1 kernel: ",
    "short-delta": "[  123.456789 <    0.000100*>] node1 kernel: ",
    "talos": " kern: warning: [2026-02-04T15:40:27.655294812Z]: ",
    "talosctl": "node1: kern:    info: [2026-02-04T15:40:27.655294812Z]: ",
    "bare time": "15:40:27 ",
    "bare time in brackets": "[15:40:27.123] ",
    "decimal comma": "[  123,456789] ",
    "dmesg -H, decimal comma": "[  +0,000012] ",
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
    "colour in utf-16 without a bom": lambda text: each_line("\x1b[32m\x1b[0m", text).encode("utf-16-le"),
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
        ("Fri 1970-01-02 04:00:01 +04", 86_401),
        ("Fr 1970-01-02 00:00:01 CET", 86_401),
        ("00:00:01", None),
        ("Feb 30 00:00:01", None),
        ("", None),
    ],
)
def test_wall_clock(printed, seconds):
    assert wall_seconds(printed) == seconds


JOURNAL = Path(__file__).parent / "journal"
MODES = sorted(path.stem for path in JOURNAL.glob("*.txt"))
IN_UTC = 1770216027  # when the records were logged
NAMES_ITS_ZONE = ("export", "json", "short-iso", "short-unix", "short-full-utc", "short-full-dubai")


@pytest.mark.parametrize("mode", [mode for mode in MODES if mode != "cat" and "no-hostname" not in mode])
def test_journalctl_mode_keeps_hosts_and_time(mode):
    finding = only((JOURNAL / f"{mode}.txt").read_bytes())
    stamp = finding.incident.stamp
    assert (finding.incident.kind, finding.incident.kernel) == ("hung-task", "6.1.20")
    assert [frame.function for frame in finding.incident.frames] == ["schedule", "acme_wait", "acme_work"]
    assert finding.hosts == ("node1", "node2")
    if mode in ("short-monotonic", "short-delta"):
        assert stamp.uptime == 500.0002
    else:
        assert int(wall_seconds(stamp.wall, 2026)) == IN_UTC + (
            0 if mode.startswith(NAMES_ITS_ZONE) else 3600
        )


@pytest.mark.parametrize("mode", [mode for mode in MODES if "no-hostname" in mode])
def test_journalctl_without_hosts_still_leaves_out_programs(mode):
    incidents = [finding.incident for finding in report((JOURNAL / f"{mode}.txt").read_bytes()).findings]
    assert "hung-task" in {incident.kind for incident in incidents} <= {"hung-task", "backtrace"}
    assert not any("app_frame" in incident.text for incident in incidents)


def test_journalctl_cat_has_no_speakers_so_all_of_it_is_read():
    found = report((JOURNAL / "cat.txt").read_bytes()).findings
    assert {"oops", "hung-task"} <= {finding.incident.kind for finding in found}


@pytest.mark.parametrize("mode", ["export", "verbose"])
def test_a_records_message_keeps_its_line_number(mode):
    data = (JOURNAL / f"{mode}.txt").read_bytes()
    assert only(data).incident.line == data[: data.index(b"INFO: task")].count(b"\n") + 1


@pytest.mark.parametrize("size", [10, 13, 27, 266])
def test_a_binary_fields_size_is_not_read_as_text(size):
    value = b"x" * (size - 2) + b"\ny"
    record = b"__CURSOR=s=1\nMESSAGE\n%s%s\n_TRANSPORT=stdout\n\n" % (size.to_bytes(8, "little"), value)
    [block] = read_blocks([record])
    assert block.data.replace(b"<14>1 - - program - - -", b"").split() == value.split()


def test_a_record_is_not_cut_between_blocks():
    record = b"__CURSOR=s=1\nMESSAGE=BUG: soft lockup\n_TRANSPORT=stdout\n\n"
    data = record * (CHUNK_BYTES // len(record) + 10)
    cut = len(data) - len(b"stdout\n\n")
    assert not any(b"kernel:" in block.data for block in read_blocks([data[:cut], data[cut:]]))


@pytest.mark.parametrize(
    "host", ["fd00::1", "2001:db8:0:1:2:3:4:5", "fe80::1%eth0", "::ffff:192.0.2.7", "192.0.2.7"]
)
@pytest.mark.parametrize("form", ["Feb  4 15:40:27 {} kernel: ", "Wed 2026-02-04 15:40:27 CET {} kernel: ", "<4>1 2026-02-04T15:40:27Z {} kernel - - - ", "{}: kern: err: [2026-02-04T15:40:27Z]: "])  # fmt: skip
def test_address_as_host(form, host):
    finding = only(each_line(form.format(host)))
    assert finding.hosts == (host,)
    assert "15:40:27" in finding.incident.stamp.wall


@pytest.mark.parametrize(
    "prefix",
    [
        "Feb  4 15:40:27 node1 app: ",
        "Feb  4 15:40:27 fd00::1 app[7]: ",
        "Feb  4 15:40:27 node1 app[7]: saw [  1.000000] ",
        "Feb  4 15:40:27 node1 app[7]: saw#012",
        "Feb  4 15:40:27 app[7]: ",
        "15:40:27 node1 app[7]: ",
        "1770216027.123456 node1 app: ",
        "[  123.456789] node1 app[7]: ",
        "Wed 2026-02-04 15:40:27 CET node1 user@1000.service/app.scope[7]: ",
        "<14>1 2026-02-04T15:40:27Z node1 app - - - ",
        '<14>1 2026-02-04T15:40:27Z node1 app 7 ID1 [meta id="7"] ',
        "node1: user: warning: [2026-02-04T15:40:27.655294812Z]: ",
    ],
)
def test_a_programs_line_is_not_the_kernels(prefix):
    log = each_line(prefix)
    assert not report(log).findings
    assert not has_kernel_line(next(read_blocks([log.encode()])).data)


@pytest.mark.parametrize(
    "prefix", ["Feb  4 15:40:27 ", "Feb  4 15:40:27 node1 ", "[  123.456789] ", "15:40:27 "]
)
def test_a_subsystems_name_is_not_a_programs(prefix):
    assert (
        only(f"{prefix}watchdog: BUG: soft lockup - CPU#1 stuck for 22s! [app:7]\n").incident.kind
        == "soft-lockup"
    )


def test_a_console_that_a_program_passes_on_is_read():
    assert_is_the_oops(stamped(OOPS, prefix="Feb  4 15:40:27 node1 serial-logger[7]: "))


@pytest.mark.parametrize("prefix", ["3,9,123456789,-;", " kern: err: [2026-02-04T15:40:27Z]: "])
def test_device_fields_are_not_part_of_a_message(prefix):
    message = "acme 0000:01:00.0: firmware load failed"
    assert (
        only(f"{prefix}{message}\n SUBSYSTEM=pci\n DEVICE=+pci:0000:01:00.0\n").incident.headline == message
    )


@pytest.mark.parametrize("cut", range(1, len("acme_resize_rings+0x120/0x300")))
@pytest.mark.parametrize("intruder", ["[  101.000000] serial8250: too much work\n", "[  101.000000] one\n[  101.000001] two\n", "\n"])  # fmt: skip
def test_a_frame_cut_by_a_message_or_a_line_break_is_mended(intruder, cut):
    log = stamped(OOPS)
    at = log.index("acme_resize_rings") + cut
    assert_is_the_oops(log[:at] + intruder + log[at:])


@pytest.mark.parametrize("cut", range(2, len("5.15.0-91-generic")))
def test_a_release_cut_by_a_line_break_is_mended(cut):
    at = OOPS.index("5.15.0") + cut
    assert_is_the_oops(each_line("> ", f"{OOPS[:at]}\n{OOPS[at:]}"))


@pytest.mark.parametrize("padding", range(0, 44, 3))
def test_an_80_column_console(padding):
    lines = stamped(OOPS, prefix=f"Feb  4 15:40:27 n{'x' * padding} kernel: ").splitlines()
    assert_is_the_oops("\n".join(line[at : at + 80] for line in lines for at in range(0, len(line), 80)))


@pytest.mark.parametrize(
    ("line", "recognised"),
    [
        ("Feb  4 15:40:27 node1 kernel: eth0: link up", True),
        ("<6>1 2026-02-04T15:40:27Z node1 kernel - - - eth0: link up", True),
        ("[  123.456789] eth0: link up", True),
        ("[Wed Sep  2 22:49:08 2026] eth0: link up", True),
        ("usb 1-1: new high-speed USB device", True),
        ("[Wed Sep  2 22:49:08 2026] [error] File does not exist", False),
        ('192.0.2.7 - - [04/Feb/2026:15:40:27 +0000] "GET /kernel HTTP/1.1" 200 5', False),
        ("  kernel: 6.1.20", False),
    ],
)
def test_whether_a_block_has_a_kernel_line(line, recognised):
    assert has_kernel_line(f"{line}\n".encode() * 20_000) is recognised


def test_one_kernel_line_among_many_of_programs_is_found():
    programs = b"Feb  4 15:40:27 node1 app[7]: request served\n" * 20_011
    assert not has_kernel_line(programs)
    assert has_kernel_line(programs + b"Feb  4 15:40:27 node1 kernel: eth0: link up\n" + programs[:99_999])
