import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.chat.samples import NOISY, UNKNOWN
from triage import analyze, open_knowledge
from triage.chat.layout import MOST_CHARACTERS, PLAIN, render
from triage.chat.slack.text import message_body, typed_text
from triage.render.outline import entry_section, outline
from triage.render.rows import CODE, LINK, Row, Section

PIECES = [
    "@channel", "@here", "@ann", "<!everyone>", "<@U0000001>", "http://", "bait.example", "www.", "[a](b)", "![a](b)",
    "<", ">", "|", "`", "``", "*", "_", "__", "\\", " ", "\n", "&", "&lt;", "#", "~", "<b>", "a", "\x1b[31m", ":x:",
]  # fmt: skip
awkward = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def sections_with(text):
    rows = [Row("Seen", text), Row("Stack", text + "a"), Row("Collect", "ls " + text, CODE, text)]
    return [Section("unknown", text, rows, text)]


def slack_text(sections):
    return message_body(sections)["blocks"][0]["text"]["text"]


@seeded
@given(awkward)
def test_in_slack_any_text_stays_text(text):
    sent = slack_text(sections_with(text))
    assert not re.search(r"[<>\x1b]|@(channel|here)", sent)
    outside_code = re.sub(r"`[^`\n]+`", "", sent)
    assert not re.search(r"[@`~]|://|bait\.example", outside_code) and outside_code.count("*") <= 8


@seeded
@given(awkward)
def test_in_mattermost_any_text_stays_text(text):
    pytest.importorskip("aiohttp")
    from triage.chat.mattermost import markdown

    sent = markdown(sections_with(text))
    assert not re.search(r"<[^\n<|>]+\|[^|\n>]+>|<[!@]|@(channel|here)", sent)
    tokens = [child for token in MarkdownIt().parse(sent) for child in token.children or ()]
    assert {token.type for token in tokens} <= {"text", "code_inline", "strong_open", "strong_close"}
    assert not any(
        re.search(r"@|://|bait\.example", token.content) for token in tokens if token.type == "text"
    )


def test_nothing_in_an_answer_links_to_what_the_log_says():
    sections = outline(analyze(NOISY)) + outline(analyze(UNKNOWN))
    assert any(row.style == LINK for section in sections for row in section.rows)
    text = render(sections, PLAIN)
    assert "frob0" in text and "://" not in text and "@channel" not in text


def test_only_a_plain_web_address_becomes_a_source_link():
    def source(url):
        return slack_text([Section("", "Entry", [Row("Source", url, LINK)])])

    assert "<https://example.org/a?b=1&amp;c=2>" in source("https://example.org/a?b=1&c=2")
    assert "<" not in source("https://example.org/|@here>") + source("javascript:alert(1)")


def test_a_long_answer_keeps_its_verdict_caution_and_advice():
    rows = [Row(label, "word & " * 200) for label in ("Seen", "Why", "Cause", "Fix", "Ticket")]
    first = Section(
        "known", "Title", [Row("Caution", "Has the fix."), *rows, Row("Now", "Do not reboot.")], "id-1"
    )
    text = slack_text([first, *[Section("unknown", "Other " * 50, rows)] * 12])
    assert len(text) <= MOST_CHARACTERS
    assert all(part in text for part in ("*KNOWN* `id-1`", "Has the fix.", "Do not reboot.", "Shortened"))


def test_text_that_grows_when_escaped_still_fits():
    assert (
        len(slack_text([Section("known", "&" * 5000, [Row("Now", "&" * 5000)], "&" * 5000)]))
        <= MOST_CHARACTERS
    )


def test_a_command_is_whole_or_absent():
    assert "rm" not in render([Section("", "Entry", [Row("Check", "rm -r /var/" + "x" * 900, CODE)])], PLAIN)


def test_every_shipped_entry_fits_with_its_advice():
    with open_knowledge() as base:
        for entry in base.entries():
            text = slack_text([entry_section(entry)])
            assert len(text) <= MOST_CHARACTERS and ("*Now:*" in text) == bool(entry.workaround), entry.id


def test_slacks_escapes_are_undone():
    sent = "<@U0000001> &lt;TASK&gt; <http://node1.example|node1.example> <mailto:a@o2ib|a@o2ib> <https://b.example/c> &amp;lt;"
    assert typed_text(sent) == " <TASK> node1.example a@o2ib https://b.example/c &lt;"
    assert typed_text("<TASK> <#DF> [<ffffffff8100>]") == "<TASK> <#DF> [<ffffffff8100>]"
