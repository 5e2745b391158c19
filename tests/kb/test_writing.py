from hypothesis import given, settings
from hypothesis import strategies as st

from kb.corpus import SOURCES, read_corpus
from kb.entry import Entry, Origin, Seen
from kb.files import parse_entry
from kb.writing import entry_toml


def test_every_shipped_entry_round_trips():
    entries = read_corpus(SOURCES)
    assert entries
    assert [parse_entry(entry_toml(entry), entry.id) for entry in entries] == entries


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(alphabet="a'\"\\\n\r\t\x00\x1b\x7f\x85é\u2028 #[]", max_size=12))
def test_any_text_round_trips(text):
    entry = Entry(
        "x", "Title", cause=text, tags=(text,), origin=Origin("jira", text=text), seen=(Seen(text),)
    )
    assert parse_entry(entry_toml(entry), "x") == entry


def test_a_log_is_written_line_by_line():
    assert '[[seen]]\nlog = """\none\ntwo\n"""\n' in entry_toml(Entry("x", "T", seen=(Seen("one\ntwo\n"),)))
