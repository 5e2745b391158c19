"""Small public-inbox archives, and the mail to put in them."""

import subprocess
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.utils import format_datetime

TRACE = """\
BUG: kernel NULL pointer dereference, address: 0000000000000008
CPU: 3 PID: 812 Comm: foo Not tainted 6.1.2 #1
RIP: 0010:foo_submit+0x12/0x40 [foo]
Call Trace:
 foo_queue+0x22/0x90 [foo]
 foo_ioctl+0x33/0x190 [foo]
 __x64_sys_ioctl+0x97/0xe0
"""
TITLE = "foo: fix a crash on submit"


def diff(function="foo_submit", path="drivers/foo/main.c"):
    return (
        f"diff --git a/{path} b/{path}\nindex 1234567..89abcde 100644\n--- a/{path}\n+++ b/{path}\n"
        f"@@ -10,2 +10,3 @@ static int {function}(struct foo *foo)\n \tint error;\n+\tlock();\n \treturn 0;\n"
    )


def mail(name, subject, body, day=0, parent=None, sender="Ann <ann@example.org>", cte="8bit"):
    message = EmailMessage()
    message["From"], message["Subject"] = sender, subject
    message["Message-ID"] = f"<{name}>" if "@" in name else f"<{name}@example.org>"
    message["Date"] = format_datetime(datetime(2023, 1, 1, tzinfo=UTC) + timedelta(day))
    if parent:
        message["In-Reply-To"] = f"<{parent}@example.org>"
    message.set_content(body, cte=cte)
    return message


def patch(name, message=TRACE, tags="PATCH", title=TITLE, change=None, **headers):
    body = f"{message}\nSigned-off-by: Ann <ann@example.org>\n---\n 1 file changed\n\n{change or diff()}-- \n2.39.5\n"
    return mail(name, f"[{tags}] {title}", body, **headers)


class Inbox:
    def __init__(self, path):
        self.path = path
        self._started = False
        subprocess.run(["git", "init", "-q", "--bare", "-b", "master", path], check=True)

    def add(self, *mails, file="m"):
        script = b""
        for number, raw in enumerate(map(bytes, mails)):
            parent = "from refs/heads/master^0\n" if self._started and not number else ""
            script += (
                (
                    f"commit refs/heads/master\ncommitter list <{self.path.stem}@example.org> 1 +0000\ndata 0\n"
                    f"{parent}deleteall\nM 100644 inline {file}\ndata {len(raw)}\n"
                ).encode()
                + raw
                + b"\n"
            )
        subprocess.run(["git", "-C", self.path, "fast-import", "--quiet"], input=script, check=True)
        self._started = True
        return self
