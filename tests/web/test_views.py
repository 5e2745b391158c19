import html
import json

import pytest

from tests.web.samples import HANG, oops
from triage import open_knowledge
from triage.web.jobs.logs import Upload
from triage.web.jobs.views import MOST_CARDS, answer_view

FILLER = "Mar  3 10:00:01 node1 sshd[1]: session opened for user root by (uid=0)\n"
COUNTED = ["INFO: task", "rdma_connect", "kiblnd_cm_callback", "cma_cm_event_handler", "cma_work_handler"]


def view_of(log):
    with open_knowledge() as base:
        return json.loads(answer_view(base, Upload(log.encode(), 1 << 30), {}))


@pytest.mark.parametrize(
    "log",
    [
        HANG.replace("\n", "\r\n"),
        "a page\fbreak\u2028and more\n" + HANG,
        json.dumps({"message": HANG}),
        html.escape(HANG).replace("\n", "<br>"),
        FILLER * 70_000 + HANG + FILLER * 10,
    ],
    ids=["crlf", "odd breaks", "json", "html", "several blocks"],
)
def test_the_marked_lines_are_the_ones_that_counted(log):
    view = view_of(log)
    lines = dict(view["logs"][0]["lines"])
    marked = [lines[number] for number in view["cards"][0]["counted"]]
    assert [word in line for word, line in zip(COUNTED, marked, strict=True)] == [True] * 5
    assert len(lines) < 50


def test_the_view_of_any_log_is_bounded():
    drivers = [first + second + "drv" for first in "abcdefg" for second in "hijklmn"]
    view = view_of("x" * 50_000 + "\n" + "".join(map(oops, drivers)))
    assert (len(view["cards"]), view["left_out"]) == (MOST_CARDS, len(drivers) - MOST_CARDS)
    assert len(view["logs"][0]["lines"][0][1]) < 2_000
