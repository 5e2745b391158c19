"""An outdated database that is only read is indexed once, into the cache folder."""

import gzip
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from kb import notices
from kb.corpus import write_corpus
from kb.database import Database
from kb.entry import Entry, Pattern
from kb.index import Indexer, IndexItem
from kb.paths import cache_folder, data_folder
from kb.sightings import sightings_of
from kb.store import open_store
from triage import analyze, open_knowledge
from triage.match.indexing import INDEXER

OLD = Indexer("1", lambda entry: [IndexItem("{}", ("old",))])
NEW = Indexer("2", lambda entry: [IndexItem("{}", ("new",))], lambda log: f"2:{log}")


@pytest.fixture
def told(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    lines = []
    monkeypatch.setattr(notices, "listeners", [lines.append])
    return lines


def make(path):
    with open_store(path, OLD) as store, store.transaction():
        store.put(Entry("a", "Title"))
        store.add_sighting("1:log", "T-1", "2024-01-02", "log")
    return path


@pytest.fixture
def db(tmp_path):
    return make(tmp_path / "old.db")


def indexed(db):
    with closing(Database.open(db, NEW)) as database:
        return [entry_id for entry_id, _ in database.items(database.items_with("new", 9))]


def copies():
    return list(cache_folder().rglob("*.db"))


def test_readers_share_one_private_copy_and_leave_the_file_alone(db, told):
    before = db.read_bytes()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(indexed, [db] * 8)) == [["a"]] * 8
    [copy] = copies()
    assert (len(told), db.read_bytes()) == (1, before)
    assert (copy.stat().st_mode & 0o777, copy.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_sightings_are_found_under_the_new_fingerprint(db, told):
    with closing(Database.open(db, NEW)) as database:
        assert sightings_of(database, "2:log") == (("T-1", "2024-01-02"),)


def test_a_commit_that_is_still_in_the_write_ahead_log_renews_the_copy(db, told):
    with open_store(db, OLD) as store:
        assert indexed(db) == ["a"]
        with store.transaction():
            store.put(Entry("b", "Title"))
        assert indexed(db) == ["a", "b"]
    assert (len(told), len(copies())) == (2, 1)


def test_a_damaged_copy_is_made_again(db, told):
    indexed(db)
    copies()[0].write_bytes(b"")
    assert indexed(db) == ["a"]


def test_the_copy_of_a_deleted_database_is_removed(db, told, tmp_path):
    indexed(db)
    db.unlink()
    indexed(make(tmp_path / "other.db"))
    assert len(copies()) == 1


def test_reading_goes_on_if_the_cache_cannot_be_written(db, told, tmp_path):
    (tmp_path / "cache").touch()
    assert indexed(db) == ["a"]
    assert ["cannot be written" in line for line in told] == [True]


def test_a_write_indexes_in_place_and_removes_the_copy(db, told):
    indexed(db)
    with open_store(db, NEW, trial=True):
        assert len(told) == 1
    with open_store(db, NEW):
        assert "indexing it again" in told[1]
    assert (indexed(db), len(told), copies()) == (["a"], 2, [])


def test_an_outdated_corpus_is_indexed_only_if_it_is_used(monkeypatch):
    monkeypatch.setattr(notices, "listeners", [(lines := []).append])
    data_folder().mkdir(parents=True)
    for epoch, count in (("0", 0), ("4102444800", 1)):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", epoch)
        write_corpus([Entry("a", "Title")], data_folder() / "corpus.db", OLD)
        for _ in range(2):
            open_knowledge().close()
        assert len(lines) == count


def test_the_command_says_so_once_and_the_library_prints_nothing(cli, capsys, tmp_path):
    packed = Path(__file__).parents[1] / "site" / "formats" / "format-1.db.gz"
    first, second = tmp_path / "first.db", tmp_path / "second.db"
    for path in (first, second):
        path.write_bytes(gzip.decompress(packed.read_bytes()))
    runs = [cli("search", "edited", "--db", first) for _ in range(2)]
    assert [(run.stderr.count("\n"), "sup-1" in run.stdout) for run in runs] == [(1, True), (0, True)]
    analyze("nothing wrong", db=second)
    assert capsys.readouterr() == ("", "")
    with open_store(first, INDEXER), closing(sqlite3.connect(first)) as connection:
        assert not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'probes'").fetchall()


def test_a_long_paste_loads_only_the_templates_of_its_words(tmp_path, monkeypatch):
    entries = [
        Entry(f"e{n}", "T", patterns=(Pattern(messages=(f"acme: widget {n} jammed",)),)) for n in range(99)
    ]
    write_corpus(entries, tmp_path / "many.db", INDEXER)
    asked, anchors = [], Database.anchors
    monkeypatch.setattr(
        Database, "anchors", lambda self, keys: asked.append(keys is None) or anchors(self, keys)
    )
    for lines in (3_000, 9_000):
        log = "[    1.0] all is well\n" * lines + "[    2.0] acme: widget 7 jammed\n"
        assert analyze(log, db=tmp_path / "many.db", corpus=False).findings[0].answer.id == "e7"
    assert asked == [False, True]
