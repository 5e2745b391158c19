import os
import sqlite3
import threading
from contextlib import closing

import pytest

from kb import migrations, store
from kb.corpus import write_corpus
from kb.database import Database
from kb.entry import Entry, Origin
from kb.errors import DatabaseError, EntryError
from kb.index import Indexer, IndexItem
from kb.store import open_store, saved_cursor

RULES = Indexer("1", lambda entry: [IndexItem("{}", terms=("old",))])


def opened(path, indexer=RULES, **options):
    return open_store(path, indexer, **options)


def put(path, *ids):
    with opened(path) as site, site.transaction():
        for entry_id in ids:
            site.put(Entry(entry_id, "A title", cause="words " * 300))


def rows(path, sql="SELECT id FROM entries ORDER BY id"):
    with closing(sqlite3.connect(path)) as connection, connection:
        return [row[0] for row in connection.execute(sql)]


@pytest.fixture
def db(tmp_path):
    path = tmp_path / "new folder?" / "site#1.db"
    put(path, "a")
    return path


def test_a_failed_transaction_leaves_nothing(db):
    with pytest.raises(EntryError, match="title"), opened(db) as site, site.transaction():
        site.put(Entry("b", "Fine"))
        site.save_cursor("key", "page 2")
        site.put(Entry("c"))
    assert rows(db) == rows(db, "SELECT entry FROM search_ids") == ["a"]
    assert saved_cursor(db, "key") == ""


def test_a_trial_changes_and_makes_nothing(db, tmp_path):
    before = db.read_bytes()
    for path in (db, tmp_path / "missing.db"):
        with opened(path, trial=True) as site, site.transaction():
            site.put(Entry("b", "Title"))
            assert site.entry("b") and bool(site.entry("a")) == (path == db)
    assert db.read_bytes() == before
    assert saved_cursor(tmp_path / "missing.db", "key") == ""
    assert not (tmp_path / "missing.db").exists()


def test_only_an_imported_entry_leaves_a_tombstone(db):
    with opened(db) as site, site.transaction():
        site.put(Entry("b", "Title", origin=Origin("jira")))
        site.remove("a")
        site.remove("b")
        assert (site.was_removed("a"), site.was_removed("b")) == (False, True)
    assert rows(db, "SELECT rowid FROM search UNION ALL SELECT item FROM terms") == []


def overwrite_a_page(path):
    put(path, *map(str, range(50)))
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 8192 * 4096)
        file.write(b"\xff" * 4096 * 4)


def foreign(path):
    path.unlink()
    rows(path, "CREATE TABLE accounts (name)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("my notes\n" * 100), "damaged or not a database"),
        (lambda path: os.truncate(path, 6000), "damaged"),
        (overwrite_a_page, "damaged"),
        (lambda path: rows(path, "PRAGMA user_version = 99"), "format 99.*upgrade"),
        (foreign, "not a kernel-triage database"),
        (lambda path: write_corpus([], path, RULES), "compiled corpus"),
    ],
)
def test_a_database_that_cannot_be_used_is_left_untouched(db, spoil, message):
    spoil(db)
    before = db.read_bytes()
    with pytest.raises(DatabaseError, match=message):
        put(db, "b")
    assert db.read_bytes() == before


def test_a_full_database_keeps_what_it_had(db):
    with opened(db) as site:
        site._connection.execute("PRAGMA max_page_count = 1")  # SQLite raises this to the present size
        with pytest.raises(DatabaseError, match="disk is full"), site.transaction():
            for number in range(200):
                site.put(Entry(str(number), "Title", cause="words " * 1000))
    put(db, "b")
    assert rows(db) == ["a", "b"]


def test_a_reader_sees_the_last_commit_while_a_writer_works(db):
    with opened(db) as site, site.transaction():
        site.put(Entry("b", "Title"))
        with closing(Database.open(db, RULES)) as database:
            assert [entry.id for entry in database.entries()] == ["a"]


def test_a_writer_that_waits_too_long_says_why(db, monkeypatch):
    monkeypatch.setattr(store, "BUSY_SECONDS", 0.05)
    with opened(db) as site, site.transaction(), pytest.raises(DatabaseError, match="another process"):
        put(db, "b")


@pytest.mark.parametrize("attempt", range(5))
def test_several_writers_can_make_the_database_at_once(tmp_path, attempt):
    path = tmp_path / "site.db"
    writers = [threading.Thread(target=put, args=(path, name)) for name in "abcd"]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert rows(path) == list("abcd")


def test_new_rules_derive_the_index_and_the_sightings_again(db):
    with opened(db) as site, site.transaction():
        site.add_sighting("1:log", "T-1", "2024-01-02", "log")
    with opened(db, Indexer("2", lambda entry: [IndexItem("{}", terms=("new",))], lambda log: f"2:{log}")):
        assert rows(db, "SELECT term FROM terms") == ["new"]
        assert rows(db, "SELECT fingerprint FROM sightings WHERE ticket = 'T-1'") == ["1:log", "2:log"]


def test_migration_is_all_or_nothing(db, monkeypatch):
    for module in (store, migrations):
        monkeypatch.setattr(module, "FORMAT_VERSION", 3)
    monkeypatch.setitem(
        migrations.STEPS, 1, lambda database: database.execute("ALTER TABLE cursors ADD note")
    )
    monkeypatch.setitem(migrations.STEPS, 2, lambda database: database.execute("DROP TABLE missing"))
    columns = "SELECT name FROM pragma_table_info('cursors')"
    with pytest.raises(DatabaseError):
        put(db, "b")
    assert (rows(db, "PRAGMA user_version"), rows(db, columns)) == ([1], ["key", "cursor"])
    monkeypatch.setitem(migrations.STEPS, 2, lambda database: None)
    put(db, "b")
    assert (rows(db, "PRAGMA user_version"), rows(db, columns)) == ([3], ["key", "cursor", "note"])
    assert rows(db) == ["a", "b"]
