import re

import pytest

from kb.codec import entry_from_mapping, entry_to_mapping
from kb.corpus import write_corpus
from kb.errors import DatabaseError, EntryError
from kb.paths import data_folder
from kb.template import anchor_phrases, compile_template, template_keys, text_keys
from tests.logs import written
from triage import open_knowledge
from triage.match.indexing import INDEXER


@pytest.mark.parametrize(
    ("toml", "fault"),
    [
        ('casue = "x"', "casue: no such field; try 'cause'"),
        ('severity = "bad"', "severity: 'bad' is not one of"),
        ("cause = 3", "cause: must be text"),
        ("tags = ['a', 3]", "tags[2]: must be text"),
        ("extends = 1", "extends: must be true or false"),
        ("origin = 'jira'", "origin: must be a table"),
        ("patterns = ['x']", "patterns[1]: must be a table"),
        ("[[patterns]]\nfacts = 3", "patterns[1].facts: must be a table"),
        ("[[patterns]]\nkind = ['ops']", "patterns[1].kind: 'ops' is not one of"),
        ("[[fixes]]\ncomponnt = 'linux'", "fixes[1].componnt: no such field; try 'component'"),
        ("cause = ", "not valid TOML"),
        ('[[patterns]]\nkind = "oom"', "patterns[1]: needs a stack"),
        ('[[patterns]]\nstack = ["f+0x10"]', "patterns[1].stack: 'f+0x10' is not a bare function name"),
        ('[[patterns]]\nmessages = ["<word> error"]', "needs 8 literal characters"),
        ('[[patterns]]\nkind = "oom"\nfacts = { odor = 1 }', "facts.odor: no such fact"),
        ('[[fixes]]\ncommit = "abc"', "fixes[1].component: is missing"),
        ('[[fixes]]\ncomponent = "linux"\nversions = ["next"]', "'next' is not a version"),
    ],
)
def test_a_fault_names_the_field_and_the_reason(toml, fault):
    with pytest.raises(EntryError, match=re.escape(fault)):
        written(toml)


def test_a_lone_value_stands_for_a_list_and_defaults_are_left_out():
    entry = entry_from_mapping({"id": "x", "type": "bug", "tags": "nfs", "fixes": {"component": "linux"}})
    assert entry_to_mapping(entry) == {"id": "x", "tags": ["nfs"], "fixes": [{"component": "linux"}]}


def test_every_shipped_entry_survives_a_round_trip():
    with open_knowledge() as base:
        assert all(entry_from_mapping(entry_to_mapping(entry)) == entry for entry in base.entries())


@pytest.mark.parametrize(
    ("template", "text", "matches"),
    [
        ("Timed out tx for <nid>: <n> seconds", "Timed out tx for 10.0.0.1@o2ib:\n  12 seconds", True),
        ("link is <up|down> <now |>again", "link is down again", True),
        ("lookup failed: rc = -2", "lookup failed: rc = -28", False),
        ("correctable error", "uncorrectable error", False),
        ("stuck in <TASK> (a+b)", "stuck in <TASK> (a+b)", True),
        ("Link is Down", "eth0_Link is Downgraded", True),
        ("<GC|MM|>VM_FAULT_STATUS", "xGCVM_FAULT_STATUS2", True),
        ("<cannot|unable to> create<word>", "unable to creates", True),
        ("begin <...> end", "begin " + "x" * 200 + " end", False),
    ],
)
def test_templates(template, text, matches):
    assert bool(compile_template(template).search(text)) == matches
    assert not matches or any(phrase in " ".join(text.split()) for phrase in anchor_phrases(template))
    assert not matches or any(map(text_keys(text).issuperset, template_keys(template)))


def test_copying_one_file_updates_the_corpus_unless_it_is_older(monkeypatch):
    with open_knowledge() as base:
        shipped = base.corpus_date
    data_folder().mkdir(parents=True)
    for epoch, expected in (("4102444800", "2100-01-01"), ("0", shipped)):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", epoch)
        write_corpus([written("", "only-one")], data_folder() / "corpus.db", INDEXER)
        with open_knowledge() as base:
            assert (base.corpus_date, base.entry("only-one") is None) == (expected, expected == shipped)


def test_the_corpus_opens_with_nowhere_to_cache_it(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    with open_knowledge() as base:
        assert base.entry("lu-15824")


def test_a_mistyped_database_is_an_error_and_is_not_made(tmp_path):
    with pytest.raises(DatabaseError, match="no database at"):
        open_knowledge(tmp_path / "typo.db")
    open_knowledge().close()
    assert not list(tmp_path.glob("*.db"))
