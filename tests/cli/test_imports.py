import gzip
import os

import pytest

from kb.paths import default_database
from tests.site.samples import MESSAGE, answer, oops, output, small_corpus, syslog  # noqa: F401


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "cases" / "sub").mkdir(parents=True)
    return tmp_path / "cases"


def ids(cli):
    return [entry["id"] for entry in output(cli("list", "--json", "--no-corpus"))["entries"]]


def test_each_file_is_an_entry_named_by_its_stem(cli, folder):
    (folder / "Case 1.v2.txt").write_text(syslog(oops()))
    (folder / "sub" / "bare.log").write_text(MESSAGE)
    assert "2 taken" in cli("import", "files", str(folder)).stdout
    assert ids(cli) == ["Case 1.v2", "bare"]
    assert answer(cli, oops()) == ("known", "Case 1.v2")
    assert answer(cli, MESSAGE.replace("172.20.1.5", "10.0.0.9"))[1] == "bare"
    assert "0 taken, 0 updated, 2 unchanged" in cli("import", "files", str(folder)).stdout


def test_the_summary_says_why_files_were_skipped(cli, folder):
    (folder / "a.log").write_text(oops())
    (folder / "sub" / "a.txt").write_text(oops("other"))
    (folder / "empty.log").touch()
    (folder / ".hidden").write_text(oops())
    (folder / "gone.log").symlink_to("nowhere")
    (folder / "loop").symlink_to(folder)
    os.mkfifo(folder / "pipe")
    summary = cli("import", "files", str(folder)).stdout
    assert "Read 5 files: 2 taken, 0 updated, 0 unchanged, 3 skipped." in summary
    for line in ("No such file or directory: gone.log", "not a regular file: pipe"):
        assert line in summary


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_how_a_file_was_saved_makes_no_difference(cli, folder, save):
    (folder / "a.log").write_text(oops())
    cli("import", "files", str(folder))
    (folder / "a.log").write_bytes(save(oops()))
    assert "1 unchanged" in cli("import", "files", str(folder)).stdout


def test_a_file_of_the_same_name_from_elsewhere_replaces_nothing(cli, folder):
    (folder / "dmesg.txt").write_text(oops())
    cli("import", "files", str(folder))
    (folder / "sub" / "dmesg.txt").write_text(oops("other"))
    assert "1 taken" in cli("import", "files", str(folder / "sub")).stdout
    assert answer(cli, oops()) == ("known", "dmesg")
    assert ids(cli) == ["dmesg", "sub-dmesg"]


def save_crash(folder, name):
    (folder / name).mkdir()
    (folder / name / "vmcore-dmesg.txt").write_text(oops(f"crash_{name}"))


def test_many_files_of_one_name_are_named_by_their_paths(cli, folder):
    for name in "abc":
        save_crash(folder, name)
    (folder / "a" / "vmcore-dmesg.log").write_text(oops())
    assert "4 taken" in cli("import", "files", folder).stdout
    assert ids(cli) == ["a-vmcore-dmesg", "b-vmcore-dmesg", "c-vmcore-dmesg", f"{folder.name}-a-vmcore-dmesg"]
    assert "4 unchanged" in cli("import", "files", folder).stdout


def test_a_file_keeps_its_id_when_others_of_its_name_arrive_or_the_folder_moves(cli, folder):
    save_crash(folder, "b")
    cli("import", "files", folder)
    save_crash(folder, "a")
    assert "1 taken, 0 updated, 1 unchanged" in cli("import", "files", folder).stdout
    assert "0 taken" in cli("import", "files", folder.rename(folder.with_name("moved"))).stdout
    assert ids(cli) == ["a-vmcore-dmesg", "vmcore-dmesg"]
    assert answer(cli, oops("crash_b")) == ("known", "vmcore-dmesg")


def test_a_removed_file_does_not_come_back_under_its_path(cli, folder):
    save_crash(folder, "a")
    cli("import", "files", folder)
    cli("remove", "vmcore-dmesg")
    save_crash(folder, "b")
    assert "removed here earlier" in cli("import", "files", folder).stdout
    assert ids(cli) == ["b-vmcore-dmesg"]


def test_neither_a_dry_run_nor_a_mistake_makes_a_database(cli, folder):
    (folder / "a.log").write_text(oops())
    assert "nothing stored. Read 1 file: 1 taken" in cli("import", "files", str(folder), "--dry-run").stdout
    result = cli("import", "files", str(folder / "missing"))
    assert (result.exit_code, "no such file or folder" in result.stderr) == (2, True)
    assert not default_database().exists()


def test_one_faulty_entry_file_stops_them_all(cli, folder):
    (folder / "good.toml").write_text('title = "Good"')
    (folder / "bad.toml").write_text('title = "Bad"\nseverty = "outage"')
    result = cli("import", "toml", str(folder))
    assert result.exit_code == 2
    assert "bad.toml: severty: no such field" in result.stderr
    assert ids(cli) == []


def test_logs_in_entry_files_are_redacted(cli, folder):
    (folder / "a.toml").write_text(f"title = 'A'\n[[seen]]\nlog = '''{MESSAGE}'''")
    assert "1 taken" in cli("import", "toml", str(folder)).stdout
    assert b"172.20" not in default_database().read_bytes()
