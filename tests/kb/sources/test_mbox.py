import gzip
from email.message import EmailMessage

import pytest

from kb.errors import TriageError
from kb.sources.attachments import AttachmentReader
from kb.sources.mbox import mbox_tickets, split
from kb.sources.ticket import Skipped
from tests.kb.sources.histories import trace
from tests.zstd import zstd

ENVELOPE = b"From dev@example.org Fri Mar  1 09:05:00 2024\n"


def mail(name, body, subject="Crash", parent=None, **content):
    message = EmailMessage()
    message["From"], message["Subject"], message["Message-ID"] = (
        "dev@example.org",
        subject,
        f"<{name}@example.org>",
    )
    if parent:
        message["In-Reply-To"] = f"<{parent}@example.org>"
    message.set_content(body, **content)
    return message


def box(*messages):
    return b"".join(ENVELOPE + bytes(message) + b"\n" for message in messages)


@pytest.fixture
def read(tmp_path):
    def run(*contents):
        paths = [tmp_path / f"{number}.mbox" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        return list(mbox_tickets(paths, AttachmentReader(bytes.decode, pytest.fail), print))

    return run


def test_a_thread_across_files_is_one_ticket_with_the_id_of_its_first_mail(read):
    first = mail("a", trace(), "[list] Café crash")
    reply, last = (
        mail("b", "dev wrote:\n> BUG\nUpgrade.", "Re: [list] Café crash", "a"),
        mail("c", "Worked.", "AW: Re: Café  crash", "b"),
    )
    [ticket] = read(box(last, reply), box(first, reply))
    assert (ticket.id, ticket.title, ticket.origin.key) == (
        read(box(first))[0].id,
        "Café crash",
        "a@example.org",
    )
    assert ticket.origin.text == f"{trace()}\n\nUpgrade.\n\nWorked."


def test_strangers_with_one_subject_and_patches_of_one_series_stay_apart(read):
    patch = f'{trace()}\n---\ndiff --git a/x b/x\n+\tpr_err("BUG: x");\n'
    tickets = read(
        box(
            mail("a", "One"),
            mail("b", "Two"),
            mail("c", patch, "[PATCH 1/2] Fix", "a"),
            mail("d", "Four", "[PATCH 2/2] Other", "a"),
        )
    )
    assert sorted(it.texts for it in tickets) == [(f"{trace()}\n---",), ("Four",), ("One",), ("Two",)]


@pytest.mark.parametrize(
    "content",
    [
        {"cte": "base64"},
        {"cte": "quoted-printable", "charset": "latin-1"},
        {"cte": "8bit", "charset": "latin-1"},
        {"cte": "base64", "charset": "utf-16"},
    ],
)
def test_transfer_encodings_and_charsets(read, content):
    assert read(box(mail("a", f"Café\n{trace()}", **content)))[0].texts[0].startswith(f"Café\n{trace()}")


def test_html_flowed_text_and_attachments(read):
    both = mail("a", "Plain\n-- \nSignature")
    both.add_alternative("<p>Rich</p>", subtype="html")
    both.add_attachment(b"attached", "application", "octet-stream", filename="dmesg.log")
    both.add_attachment(b"\x89PNG", "image", "png", filename="shot.png")
    both.add_attachment(mail("z", "Forwarded"))
    flowed = mail("b", "BUG: soft \nlockup\n  f+0x1/0x2", parent="a", params={"format": "flowed"})
    [ticket] = read(box(both, flowed, mail("c", "<div>a&lt;b<br>c</div>", parent="a", subtype="html")))
    assert ticket.texts == ("Plain\n\nForwarded", "attached", "BUG: soft lockup\n f+0x1/0x2", "a<b\nc")


def test_a_body_line_that_begins_with_from_does_not_split_a_message(read):
    [ticket] = read(ENVELOPE + b"Subject: x\n\nFrom the log\nBUG: x\n\n>From here\n")
    assert ticket.texts == ("From the log\nBUG: x\n\nFrom here",)


def test_saved_forms_change_nothing(read, tmp_path):
    message = mail("a", trace())
    clean = box(message)
    forms = [
        gzip.compress(clean),
        zstd.compress(clean),
        clean.replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf\n" + clean,
        clean.decode().encode("utf-16"),
        bytes(message),
    ]
    assert [read(form) for form in forms] == [read(clean)] * len(forms)
    (tmp_path / "Maildir/cur").mkdir(parents=True)
    (tmp_path / "Maildir/cur/1:2,S").write_bytes(bytes(message))
    (tmp_path / "Maildir/index").write_bytes(b"\1\2")
    skipped, ticket = mbox_tickets([tmp_path / "Maildir"], None, print)
    assert (skipped.name, [ticket]) == ("index", read(clean))


def test_damaged_headers_do_not_stop_the_import(read):
    odd = b"Subject: =?nope?Q?Caf=E9?= =?utf-8?B?x?=\nDate: 99 Foo 99999\nReferences: <a> <a>\nMessage-ID: <a>\nContent-Type: text/plain; charset=nope\n\n\xff body\n"
    bare = b"Subject: Caf\xc3\xa9 \xff\nContent-Type: multipart/mixed\n\nno parts\n"
    deep = b"Subject: x\n" + b"Content-Type: message/rfc822\n\n" * 2000
    found = read(ENVELOPE + odd + ENVELOPE + bare + ENVELOPE + deep)
    assert found[0] == Skipped("0.mbox message 3", "a message whose MIME structure cannot be read")
    assert {it.texts for it in found[1:]} == {("ÿ body",), ("no parts",)}
    assert "Café ÿ" in {it.title for it in found[1:]}


def test_an_oversized_message_is_skipped_alone(read, monkeypatch):
    monkeypatch.setattr(split, "MAX_MESSAGE_BYTES", 1000)
    skipped, ticket = read(box(mail("a", "x\n" * 600), mail("b", "small")))
    assert ("larger than" in skipped.reason, ticket.texts) == (True, ("small",))


@pytest.mark.parametrize(
    ("content", "said"),
    [(b"", "is empty"), (b"BUG: soft lockup\n", "not an mbox"), (b"\x1f\x8bxxxxxxxxxxxx", "gzip data")],
)
def test_other_files_are_refused_by_name(read, content, said):
    with pytest.raises(TriageError, match=f"0.mbox: .*{said}"):
        read(content)


@pytest.mark.parametrize("quote", ["", "> ", ">> "])
def test_text_below_a_diff_is_read(read, quote):
    diff = [
        "diff --git a/a.c b/a.c",
        "--- a/a.c",
        "+++ b/a.c",
        "@@ -1,3 +1,2 @@",
        " \ta();",
        "",
        '-\tpanic("no");',
    ]
    body = "Try:\n" + "".join(f"{quote}{line}\n" for line in diff) + f"\nI get:\n{trace()}"
    [ticket] = read(box(mail("a", body)))
    assert ticket.texts == (f"Try:\n\nI get:\n{trace()}".strip(),)
