import bz2
import gzip
import json
import lzma
import os

import pytest

from tests.scan.logs import CHATTER, counts, dated, dmesg, hang, oops, storm, syslog, tar

SOS = "sosreport-oss3-2025-03-09-abcdefg"


def test_rotated_and_compressed_logs_are_one_row(scan):
    packers = {"": bytes, ".1.gz": gzip.compress, ".2.xz": lzma.compress, ".3.bz2": bz2.compress}
    files = {
        f"kern.log{suffix}": pack(dated([CHATTER, *oops()], f"node0{n + 1}", -600 * n).encode())
        for n, (suffix, pack) in enumerate(packers.items())
    }
    [group] = scan(files)["groups"]
    assert (group["count"], group["node_set"], group["verdict"]) == (4, "node[01-04]", "unknown")
    assert (group["first_host"], group["first_time"]) == ("node04", "2025-03-09T11:30:00")
    assert (group["last_time"], group["first_line"]) == ("2025-03-09T12:00:00", 2)
    assert group["first_file"].endswith("kern.log.3.bz2")
    assert group["culprit"] == "quux_put"


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.removesuffix("\n").encode(),
    ],
)
def test_a_file_as_people_save_it(scan, small_slices, save):
    clean = scan({"messages": storm(80)})
    saved = scan({"messages": save(storm(80))})
    assert (saved["groups"], saved["hosts"]) == (clean["groups"], clean["hosts"])


def test_a_sosreport_is_read_in_place_and_each_event_counts_once(scan, tmp_path):
    events = [(oops(), 0), (hang(), 120), (hang(), 240)]
    members = {
        f"{SOS}/var/log/messages": "".join(syslog(e, "oss3", at, uptime=False) for e, at in events),
        f"{SOS}/sos_commands/kernel/dmesg": "".join(dmesg(e, at) for e, at in events[1:]),
        f"{SOS}/sos_commands/logs/journalctl_--no-pager": "".join(
            syslog(e, "oss3.example", at + 1, uptime=False) for e, at in events
        ),
        f"{SOS}/proc/77/stack": dmesg(oops("other_thing")),
    }
    result = scan({f"{SOS}.tar.xz": tar(members, "w:xz")})
    assert (counts(result), result["hosts"], result["copies"]) == ({"oops": 1, "hung-task": 2}, ["oss3"], 5)
    assert result["groups"][0]["first_time"].startswith("2025-03-09T12:00:0")
    assert [file.name for file in (tmp_path / "logs").iterdir()] == [f"{SOS}.tar.xz"]


def test_the_same_words_at_another_time_or_on_another_host_are_no_copy(scan):
    result = scan(
        {
            "n1/messages": syslog(hang(), "n1", 0, uptime=False),
            "n1/messages.1": syslog(hang(), "n1", -120, uptime=False),
            "n2/dmesg": dmesg(hang(), 0),
            "n2/dmesg.0": dmesg(hang(), 120),
            "n3/dmesg": dmesg(hang(), 0),
        }
    )
    assert (counts(result), result["groups"][0]["node_set"]) == ({"hung-task": 5}, "n[1-3]")


def test_the_fuller_copy_of_a_report_is_kept(scan):
    [group] = scan({"a/kern.log": syslog(hang()[:2]), "a/dmesg": dmesg(hang())})["groups"]
    assert (group["count"], group["culprit"], group["hosts"]) == (1, "zork_wait", ["node01"])


def test_a_dmesg_that_starts_inside_a_report(scan):
    tail = "".join(dmesg(hang()).splitlines(keepends=True)[3:])
    assert counts(scan({"a/dmesg": tail})) == {"backtrace": 1}
    assert counts(scan({"a/kern.log": syslog(hang())})) == {"hung-task": 1}


def test_a_shared_log_is_not_taken_for_a_host(scan):
    text = dated(oops(), "n1") + dated(oops(), "n2") + "2025-03-09T12:00:01 -- MARK --\n"
    assert scan({"rack7.log": text})["hosts"] == ["n1", "n2"]


def test_archives_within_archives(scan):
    inner = tar({f"{SOS}/var/log/dmesg.1.gz": gzip.compress(dmesg(oops()).encode())}, "w:xz")
    [group] = scan({"collected.tar": tar({f"sos-collector/{SOS}.tar.xz": inner})})["groups"]
    assert group["hosts"] == ["oss3"]
    assert group["file"].endswith(f"collected.tar/sos-collector/{SOS}.tar.xz/{SOS}/var/log/dmesg.1.gz")


def test_archives_nested_too_deeply_are_refused(scan):
    packed = dated(oops())
    for _ in range(4):
        packed = tar({"inner": packed})
    result = scan({"deep.tar": packed, "good.log": dated(hang())})
    assert counts(result) == {"hung-task": 1}
    assert "nested more than 3 deep" in result["unreadable"][0]["reason"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: gzip.compress(text.encode())[:-900],
        lambda text: tar({"messages": text})[:90_000],
        lambda text: tar({"messages": text}, "w:gz")[:-900],
        lambda text: tar({"messages": text[:102_400], "more": text})[: 512 + 102_400],
    ],
)
def test_a_truncated_file_is_reported_and_what_it_holds_is_counted(cli, folder, damage):
    result = cli(
        "scan", folder({"cut": damage(storm(200)), "whole": dated(oops("other_bug"), "z1")}), "--json"
    )
    data = json.loads(result.stdout)
    assert result.exit_code == 0
    assert "cut short" in result.stderr
    assert 50 < sum(group["count"] for group in data["groups"]) < 201
    assert "z1" in data["hosts"]


def test_what_cannot_be_read_is_reported_and_the_scan_goes_on(cli, folder):
    logs = folder({"messages": dated(oops()), "wtmp": bytes(range(256)) * 9, "empty": ""})
    (logs / "dangling").symlink_to("nowhere")
    (logs / "loop").symlink_to(logs)
    (logs / "link").symlink_to("messages")
    os.mkfifo(logs / "pipe")
    result = cli("scan", logs, logs / "missing", "--json")
    data = json.loads(result.stdout)
    assert (counts(data), data["logs"]) == ({"oops": 1}, 1)
    assert [item["file"].rpartition("/")[2] for item in data["unreadable"]] == ["dangling", "missing"]
    assert [item["file"].rpartition("/")[2] for item in data["ignored"]] == ["empty", "wtmp"]


@pytest.mark.parametrize(
    ("content", "reason"), [(b"", "empty"), (b"\x7fELF" + bytes(99), "ELF"), (None, "No such")]
)
def test_with_nothing_readable_it_fails(cli, tmp_path, content, reason):
    if content is not None:
        (tmp_path / "log").write_bytes(content)
    result = cli("scan", tmp_path / "log")
    assert (result.exit_code, result.stdout) == (2, "")
    assert reason in result.stderr


def test_a_file_that_expands_without_end_is_refused(scan, monkeypatch):
    monkeypatch.setattr("triage.read.source.FREE_EXPANSION", 1 << 20)
    result = scan({"big.tar.bz2": tar({"a": bytes(3 << 20)}, "w:bz2"), "good.log": dated(hang())})
    assert "expands more than" in result["unreadable"][0]["reason"]


def test_standard_input(cli):
    result = cli("scan", "-", "--json", input=tar({"n4/dmesg": dmesg(oops())}, "w:gz"))
    assert json.loads(result.stdout)["groups"][0]["hosts"] == ["n4"]
