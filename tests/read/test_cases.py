"""Whole cases: folders, archives, bundles and pstore."""

import gzip
import io
import json
import zipfile
import zlib

import pytest

from tests.scan.logs import CHATTER, counts, dated, dmesg, hang, oops, syslog, tar
from triage import InputError, analyze
from triage.read import cases, source

KERNEL, OLDER = "5.14.0-70.el9.x86_64", "5.14.0-1.el9.x86_64"
UNAME = f"Linux oss3.example {KERNEL} #1 SMP x86_64 GNU/Linux\n"
IDLE = "".join(f"[<0>] {name}+0xa6/0xb0\n" for name in ("ep_poll", "do_epoll_wait", "do_syscall_64"))
CRASH = "var/crash/127.0.0.1-2025-03-09-12:00:00/vmcore-dmesg.txt"
IO_ERROR = (
    "blk_update_request: I/O error, dev sdc, sector 2048 op 0x0:(READ) flags 0x0 phys_seg 1 prio class 0"
)


def banner(kernel=KERNEL):
    return [f"Linux version {kernel} (mockbuild@builder) (gcc 11) #1 SMP"]


def zipped(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def write(top, members):
    for name, content in members.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return top


def sos(files):
    """The member that tells it for a sosreport comes last."""
    return {
        f"x/{name}": content for name, content in {**files, "sos_commands/kernel/uname_-a": UNAME}.items()
    }


def found(report):
    return sorted((finding.incident.kind, finding.count) for finding in report.findings)


def versions(files, **options):
    [finding] = analyze(tar(sos(files)), **options).findings
    return dict(finding.versions)


@pytest.fixture(params=["folder", "tar", "zip", "piped tar", "piped zip", "zip in tar"])
def paste(request, cli, tmp_path):
    """Pastes the same members in each kind of wrapping."""

    def run(members):
        data = zipped(members) if "zip" in request.param else tar(members, "w:xz")
        if request.param == "folder":
            result = cli("paste", write(tmp_path / "case", members), "--json")
        elif "piped" in request.param:
            result = cli("paste", "--json", input=gzip.compress(data))
        else:
            (tmp_path / "case").write_bytes(tar({"a.zip": data}) if " in " in request.param else data)
            result = cli("paste", tmp_path / "case", "--json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return run


def test_a_sosreport_gives_one_answer_from_its_logs_alone(paste):
    answer = paste(
        sos({
            "proc/1/stack": IDLE,
            "root/notes.txt": dmesg(oops("someone_elses")),
            "sys/module/zfs/version": "2.1.5-1\n",
            CRASH: dmesg(hang(), 10) + dmesg(oops(), 60),
            "var/log/messages": syslog(hang(), "oss3", 10, False) + syslog(banner(), "oss3", 200, False),
            "sos_commands/logs/journalctl_--no-pager": syslog(hang(), "oss3.example", 10, False),
            "sos_commands/kernel/dmesg": dmesg(banner(), -90000),
        })
    )  # fmt: skip
    incidents = {incident["kind"]: incident for incident in answer["incidents"]}
    assert sorted((i["kind"], i["count"], i["hosts"], i["boot"]) for i in answer["incidents"]) == [
        ("hung-task", 1, ["oss3"], 0), ("oops", 1, ["oss3"], 0),
    ]  # fmt: skip
    assert (incidents["oops"]["file"].endswith(f"x/{CRASH}"), incidents["oops"]["line"]) == (True, 12)
    assert incidents["oops"]["versions"] == answer["versions"] == {"linux": KERNEL, "zfs": "2.1.5-1"}
    assert (answer["boots"], answer["warnings"]) == (2, [])


def test_any_other_folder_gives_all_but_what_is_never_a_log(paste):
    never = (
        "proc/7/stack",
        "debug/dynamic_debug/control",
        "kallsyms",
        "driver.c",
        "README",
        "kexec-dmesg.log",
    )
    members = dict.fromkeys(never, dmesg(oops("no_log"))) | {
        "notes.txt": dmesg(hang()),
        "wtmp": bytes(range(99)),
    }
    answer = paste(members | {"screen.png": b"\x89PNG\r\n"})
    assert [incident["kind"] for incident in answer["incidents"]] == ["hung-task"]
    [warning] = answer["warnings"]
    assert "screen.png: the input is a picture" in warning


def test_scan_knows_a_bundle_by_its_contents_too(cli, tmp_path):
    members = sos(
        {"root/notes.txt": dmesg(oops()), "var/log/dmesg": dmesg(hang()), "sys/fs/lustre/version": "2.15.5"}
    )
    (tmp_path / "a.tar").write_bytes(tar(members))
    for path in (tmp_path / "a.tar", write(tmp_path / "unpacked", members)):
        result = json.loads(cli("scan", path, "--json").stdout)
        assert (counts(result), result["hosts"]) == ({"hung-task": 1}, ["oss3.example"])
        assert result["groups"][0]["versions"]["lustre"] == "2.15.5"


def test_a_bundles_link_is_not_followed_to_this_machines_log(tmp_path):
    top = write(tmp_path, sos({"var/log/dmesg": dmesg(hang())}) | {"ours": dmesg(oops())})
    (top / "x/var/log/messages").symlink_to(top / "ours")
    assert found(analyze(top / "x")) == [("hung-task", 1)]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("installed-rpms", "lustre-client-2.15.5-1.el9.x86_64   Fri Apr 18\nlustre-iokit-2.1-1.x86_64\n", {"lustre": "2.15.5"}),
        ("installed-rpms", "kmod-lustre-2.14.0_ddn154-1.el8.x86_64\n", {"lustre": "2.14.0_ddn154"}),
        ("installed-rpms", "kmod-zfs-5.14.0-70.el9.x86_64-2.1.5-1.el9.x86_64\nzfs-2.1.5-1.el9.x86_64\n", {"zfs": "2.1.5"}),
        ("sos_commands/rpm/sh_-c_rpm_--nodigest_-qa_--qf_x", "nvidia-driver-550.54.15-1.el9.x86_64\n", {"nvidia": "550.54.15"}),
        ("sos_commands/dpkg/dpkg_-l", "ii  zfs-dkms  2.1.11-1  all  x\nrc  nvidia-driver-535  535.1.2-0  amd64  x\n", {"zfs": "2.1.11"}),
        ("installed-debs", "ii  nvidia-dkms-535-server  535.161.08-0ubuntu2  amd64  x\n", {"nvidia": "535.161.08"}),
        ("proc/fs/lustre/version", "lustre: 2.5.3\nkernel: patchless_client\n", {"lustre": "2.5.3"}),
        ("sos_commands/lustre/lctl_get_param_version", "version=2.15.5\n", {"lustre": "2.15.5"}),
        ("proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.104.05  Sat Aug 19\n", {"nvidia": "535.104.05"}),
        ("ofed_info_-s", "MLNX_OFED_LINUX-5.8-3.0.7.0:\n", {"mofed": "5.8-3.0.7.0"}),
        ("sys/module/mlx5_core/version", "23.10-1.1.9\n", {"mofed": "23.10-1.1.9"}),
        ("sys/module/mlx5_core/version", "5.0-0\n", {}),  # the kernel's own driver
    ],
)  # fmt: skip
def test_version_files(name, content, expected):
    assert versions({name: content, "var/log/dmesg": dmesg(oops())}) == {"linux": KERNEL} | expected


def test_the_user_outranks_the_log_which_outranks_the_module_which_outranks_the_package():
    files = {"var/log/dmesg": dmesg(oops()), "installed-rpms": "lustre-2.15.4-1.el9.x86_64\n"}
    assert versions(files)["lustre"] == "2.15.4"
    files["sys/fs/lustre/version"] = "2.15.3\n"
    assert versions(files)["lustre"] == "2.15.3"
    files["var/log/dmesg"] = dmesg(["Lustre: Lustre: Build Version: 2.15.2", *oops()])
    assert versions(files)["lustre"] == "2.15.2"
    assert versions(files, have={"lustre": "2.15.1"})["lustre"] == "2.15.1"
    assert versions({"var/log/dmesg": dmesg([IO_ERROR])}, have={"linux": "6.1.0"}) == {"linux": "6.1.0"}


def test_several_installed_versions_are_ambiguous():
    rpms = "kmod-lustre-client-2.15.4-1.el9.x86_64\nkmod-lustre-client-2.15.6-1.el9.x86_64\n"
    report = analyze(tar(sos({"var/log/dmesg": dmesg(oops()), "installed-rpms": rpms})))
    assert report.findings[0].versions == {"linux": KERNEL}
    assert report.warnings == (
        "several versions of lustre are installed (2.15.4, 2.15.6); give one with --have",
    )


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({CRASH: dmesg(oops()).replace(KERNEL, OLDER)}, {"linux": OLDER}),
        ({CRASH: dmesg([IO_ERROR]), "sos_commands/kernel/dmesg": dmesg(banner())}, {}),
        ({"var/log/messages": syslog([*banner(OLDER), IO_ERROR, *banner()])}, {"linux": OLDER}),
        ({"var/log/messages": syslog([IO_ERROR, *banner()])}, {}),
        ({"var/log/messages-20250302": syslog([IO_ERROR]), "var/log/messages": syslog(banner(), at=99)}, {}),
        ({"var/log/messages": syslog([*banner(OLDER), CHATTER, *banner(), IO_ERROR])}, {"linux": KERNEL, "zfs": "2.2.0"}),
        ({"sos_commands/kernel/dmesg": dmesg([IO_ERROR])}, {"linux": KERNEL, "zfs": "2.2.0"}),
    ],
)  # fmt: skip
def test_a_bundles_versions_are_not_an_older_boots(files, expected):
    assert versions(files | {"sys/module/zfs/version": "2.2.0\n"}) == expected


def test_a_log_that_overlaps_another_does_not_start_in_its_last_boot():
    old, new = (
        syslog([IO_ERROR]),
        syslog([*banner(), "ZFS: Loaded module v2.2.0-1, ZFS pool version 5000"], at=900),
    )
    files = {
        "var/log/kern.log": old + new + syslog(oops(), at=999),
        "var/log/syslog": syslog(hang(), at=20) + new,
    }
    by_kind = {finding.incident.kind: finding for finding in analyze(tar(sos(files))).findings}
    assert ("zfs" in by_kind["hung-task"].versions, by_kind["hung-task"].boot, by_kind["oops"].boot) == (
        False,
        0,
        1,
    )


def test_one_message_under_two_kernels_is_no_copy():
    files = {
        CRASH: dmesg([*banner(OLDER), IO_ERROR]),
        "var/log/messages": syslog([*banner(), IO_ERROR], uptime=False),
    }
    assert found(analyze(tar(sos(files)))) == [("message", 2)]


def test_two_crashes_are_two_boots(tmp_path):
    write(tmp_path, {"a/vmcore-dmesg.txt": dmesg(oops()), "b/vmcore-dmesg.txt": dmesg(oops(pid=9), 500)})
    report = analyze(tmp_path)
    assert (found(report), report.boots) == ([("oops", 2)], 2)


def test_a_machine_that_booted_under_another_name_is_one_host():
    journal = syslog([*banner(), IO_ERROR], "ubuntu") + syslog([IO_ERROR], "oss3", 60)
    [finding] = analyze(tar(sos({"sos_commands/logs/journalctl_--no-pager": journal}))).findings
    assert (finding.count, finding.hosts) == (2, ("oss3",))


def test_each_bundle_of_a_collection_keeps_its_own_versions():
    def node(name, version, log):
        files = {
            "sos_commands/host/hostname": name,
            "sys/fs/lustre/version": version,
            "var/log/dmesg": dmesg(log),
        }
        return tar({f"r/{path}": content for path, content in files.items()}, "w:xz")

    members = {"c/sos_logs/sos.log": "x", "c/sosreport-a.tar.xz": node("n1", "2.15.1", oops()), "c/sosreport-b.tar.xz": node("n2", "2.15.2", hang())}  # fmt: skip
    report = analyze(tar(members))
    assert [(f.hosts, f.versions["lustre"]) for f in report.findings] == [
        (("n1",), "2.15.1"),
        (("n2",), "2.15.2"),
    ]


def section(kind, title, text):
    return f"#==[ {kind} ]======================================#\n# {title}\n{text}\n"


BOOT_TXT = (
    section("Command", "/bin/uname -a", UNAME)
    + section("Configuration File", "/etc/motd", dmesg(oops("no_log")))
    + section("Command", "/usr/bin/journalctl --no-pager --boot=0 --output=short-iso", dated(hang(), "oss3"))
    + section("Command", "/bin/dmesg -T", dmesg(hang()))
)


def test_a_supportconfig_gives_only_its_log_sections(paste):
    answer = paste({
        "scc/network.txt": section("Log File", "/var/log/firewall", dmesg(oops("no_log"))),
        "scc/plugin.txt": dmesg(oops("no_log")),
        "scc/boot.txt": BOOT_TXT,
        "scc/messages.txt": section("Log File", "/var/log/messages - Last 500 Lines", dated(hang(), "oss3")),
        "scc/crash.txt": section("Configuration File", f"/{CRASH}", dmesg(oops(), -5000)),
        "scc/rpm.txt": section("Command", "/bin/rpm -qa --last", "lustre-client-kmp-default-2.15.5_k5.14.21_150500.55-1.x86_64  Fri"),
        "scc/basic-environment.txt": "=" * 77 + "\n  Support Utilities - Supportconfig\n" + section("Command", "/bin/uname -a", UNAME),
    })  # fmt: skip
    assert sorted((i["culprit"], i["count"], i["hosts"]) for i in answer["incidents"]) == [
        ("quux_put", 1, ["oss3"]), ("zork_wait", 1, ["oss3"]),
    ]  # fmt: skip
    assert answer["versions"] == {"linux": KERNEL, "lustre": "2.15.5"}


@pytest.mark.parametrize("chunk", [977, 1 << 20])
def test_a_sections_lines_are_numbered_as_in_its_file(monkeypatch, chunk):
    monkeypatch.setattr(source, "CHUNK_BYTES", chunk)
    text = section("Command", "/bin/ls", "file\n" * 50) * 99 + BOOT_TXT
    [finding] = analyze(text).findings
    assert finding.incident.file == "/usr/bin/journalctl --no-pager --boot=0 --output=short-iso"
    assert (finding.count, "INFO: task" in text.splitlines()[finding.incident.line - 1]) == (1, True)


def test_an_excerpt_of_a_supportconfig_is_read_whatever_its_title():
    assert found(analyze(section("Command", "dmesg | tail", dmesg(oops())))) == [("oops", 1)]


def test_an_nvidia_bug_report():
    parts = (
        f"Start of NVIDIA bug report log file.  Please include this file\n\nuname: {UNAME}",
        f"*** /var/log/nvidia-installer.log\n{dmesg(oops('no_log'))}",
        f"Scanning kernel log files for NVIDIA kernel messages:\n\n  /var/log/kern.log:\n{syslog(hang(), 'oss3')}"
        f"\n  journalctl -b -0:\n{syslog(hang(), 'oss3', uptime=False)}",
        f"dmesg:\n\n{dmesg(hang())}",
        "*** /proc/driver/nvidia/version\n*** ls: -r--r--r--\nNVRM version: NVIDIA UNIX Open Kernel Module for x86_64  570.86.15  Release\n",
    )
    report = analyze(gzip.compress("".join(f"{'_' * 44}\n\n{part}\n" for part in parts).encode()))
    assert (found(report), report.findings[0].versions["nvidia"]) == ([("hung-task", 1)], "570.86.15")


def parts_of(lines, second, folder=""):
    """As efi-pstore saves a log: Part1 is its end."""
    rows = dmesg(lines, second % 1000).splitlines(keepends=True)
    texts = ["".join(rows[at : at + 4]) for at in range(0, len(rows), 4)][::-1]
    return {
        f"{folder}dmesg-efi-{second}{n:02}001": f"Panic#1 Part{n}\n{text}" for n, text in enumerate(texts, 1)
    }


def stacks(answer):
    return [(i["count"], len(i["frames"])) for i in answer["incidents"]]


def test_pstore_parts_are_joined_crash_by_crash(paste):
    members = parts_of(oops(), 1741521600) | parts_of(oops(pid=5), 1741599999)
    packer = zlib.compressobj(wbits=-12)
    name = "dmesg-efi-174152160002001"
    members[f"{name}.enc.z"] = packer.compress(members.pop(name).encode()) + packer.flush()
    answer = paste(members | {"dmesg-ramoops-0.enc.z": b"\xff\xff\xff"})
    assert (stacks(answer), answer["boots"]) == ([(2, 7)], 2)
    assert "dmesg-ramoops-0.enc.z: this pstore record is damaged" in answer["warnings"][0]


def test_systemd_pstores_folders_and_its_joined_copy(paste):
    (first, text), *rest = parts_of(oops(), 1741521600, "pstore/1741521600/001/").items()
    members = {first: text, "pstore/1741521600/001/dmesg.txt": f"{first}:\n{text}"}
    assert stacks(paste(members | {name.replace("1600", "1601"): text for name, text in rest})) == [(1, 7)]


def test_pstore_parts_named_one_by_one(cli, tmp_path):
    parts = write(tmp_path / "pstore", parts_of(oops(), 1741521600)).iterdir()
    assert stacks(json.loads(cli("paste", *parts, "--json").stdout)) == [(1, 7)]


def test_an_unreadable_member_is_a_warning():
    damaged = bytearray(zipped({"a.log": dmesg(hang()), "b.log": dmesg(oops())}))
    damaged[40:50] = bytes(10)
    for archive in (bytes(damaged), tar({"a.log": gzip.compress(b"x" * 99)[:12], "b.log": dmesg(oops())})):
        report = analyze(archive)
        assert (found(report), [warning[:6] for warning in report.warnings]) == ([("oops", 1)], ["a.log:"])


def test_an_archive_that_is_cut_short_gives_what_it_holds():
    report = analyze(tar({"notes.txt": dmesg(oops()), "more.txt": "x\n" * 9000})[:6000])
    assert (found(report), "cut short" in report.warnings[0]) == ([("oops", 1)], True)


def test_members_past_the_room_to_hold_them_are_read_at_once(monkeypatch):
    monkeypatch.setattr(cases, "MAX_HELD_BYTES", 100)
    assert found(analyze(tar({"notes.txt": dmesg(oops())}))) == [("oops", 1)]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (zipped({"a.log": "text"})[:-30], "zip archive is cut short"),
        (zipped({"a.log": "text"}, zipfile.ZIP_BZIP2), "other than deflate"),
        (zipped({"[Content_Types].xml": "<x/>"}), "office document"),
        (zipped({}), "found no logs"),
        (tar(sos({})), "found no logs"),
        (tar({"a": tar({"b": tar({"c": tar({"d": "text"})})})}), "nested more than 3 deep"),
    ],
)
def test_an_archive_with_no_readable_log_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        analyze(data)


@pytest.mark.parametrize(
    ("module", "limit", "value", "message"),
    [
        (cases, "MOST_MEMBERS", 2, "limit of 2 members"),
        (cases, "MAX_UNPACKED_BYTES", 1 << 20, "holds more than the limit"),
        (source, "FREE_EXPANSION", 1 << 20, "expands more than 1000 times"),
    ],
)
def test_past_a_limit_the_report_covers_what_came_before(monkeypatch, module, limit, value, message):
    monkeypatch.setattr(module, limit, value)
    report = analyze(tar({"dmesg": dmesg(oops()), "a": "a", "proc/kcore": bytes(4 << 20)}, "w:bz2"))
    assert (found(report), message in report.warnings[0]) == ([("oops", 1)], True)


def test_a_run_of_nuls_is_passed_over_up_to_the_limit(cli, monkeypatch):
    monkeypatch.setattr(source, "MAX_NUL_RUN", 16 << 20)
    log = dmesg(hang()).encode() + bytes(9 << 20) + dmesg(oops(), 9).encode() + bytes(9 << 20)
    assert found(analyze(log)) == [("hung-task", 1), ("oops", 1)]
    for command in ("paste", "scan"):
        result = cli(command, "/dev/zero")
        assert (result.exit_code, "more than 16 MiB of NUL bytes in a row" in result.stderr) == (2, True)


def test_a_boot_with_events_in_one_log_only_is_not_counted_twice():
    files = {"var/log/messages": syslog([*banner(), *oops(), *banner()]), "sos_commands/kernel/dmesg": dmesg([*banner(), *hang()])}  # fmt: skip
    report = analyze(tar(sos(files)))
    assert ([finding.boot for finding in report.findings], report.boots) == ([0, 1], 2)


@pytest.mark.parametrize(("name", "stopped"), [("vmcore-dmesg.txt", True), ("dmesg.log", False)])
@pytest.mark.parametrize("later", [0, 100])
def test_the_crash_that_ends_a_dumps_log_stopped_the_machine(tmp_path, name, stopped, later):
    (tmp_path / name).write_text(dmesg([*banner(), *oops(), *["eth0: link up"] * later]))
    [found] = analyze(tmp_path / name).findings
    assert found.incident.facts.get("panicked", False) is (stopped and not later)


def test_boots_past_the_limit_share_a_number_and_keep_their_versions(monkeypatch):
    monkeypatch.setattr("triage.group.boots.MOST_BOOTS", 2)
    lines = [*banner(), *banner(), *banner(OLDER), IO_ERROR, *banner()]
    report = analyze(dmesg(lines))
    assert (report.boots, report.findings[0].versions["linux"]) == (2, OLDER)
