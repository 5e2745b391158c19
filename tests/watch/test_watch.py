import gzip
import json
import os
import select
import signal
import subprocess
import sys

import pytest

from tests.scan.logs import CHATTER, dated, dmesg, hang, oops, storm
from triage.analysis import open_knowledge
from triage.parse.parser import Parser
from triage.watch.alerts import Reporter
from triage.watch.feeds import follow_file
from triage.watch.settling import Settler


def events(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_a_report_from_a_slow_console_is_told_once_and_whole():
    settler, told = Settler(Parser()), []
    for number, line in enumerate(dmesg(hang()).splitlines(keepends=True)):
        told += settler.feed(line[:20].encode(), 0.6 * number) + settler.feed(
            line[20:].encode(), 0.6 * number + 0.3
        )
    assert told == []
    [incident] = settler.feed(b"", 9)
    assert len(incident.frames) == 7
    assert settler.feed(b"", 20) + settler.finish() == []


def test_other_lines_do_not_hold_a_report_back():
    settler = Settler(Parser())
    told = settler.feed(dmesg(oops()).encode(), 0)
    for step in range(1, 5):
        told += settler.feed(dmesg([CHATTER], step).encode(), 0.4 * step)
    assert [incident.kind for incident in told] == ["oops"]


def test_a_flood_is_counted_exactly_in_bounded_memory():
    data, settler, told, held = storm(2500).encode(), Settler(Parser()), [], 0
    for start in range(0, len(data), 99_991):
        told += settler.feed(data[start : start + 99_991], 0)
        held = max(held, sum(map(len, settler._lines)))
    assert [incident.facts["pid"] for incident in told + settler.finish()] == list(range(1, 2501))
    assert held < 1_500_000 < len(data) / 2


def test_a_line_without_end_is_not_kept():
    settler = Settler(Parser())
    for step in range(30):
        settler.feed(b"x" * 100_000, step)
    assert sum(map(len, settler._lines)) + len(settler._partial) < 500_000


def incident_in(report):
    settler = Settler(Parser())
    return (settler.feed(dated(report).encode(), 0) + settler.finish())[0]


def test_repeats_are_told_at_intervals():
    with open_knowledge(corpus=False) as base:
        reporter, incident = Reporter(base, {}, every=60), incident_in(oops())
        assert [news.repeats for at in (0, 1, 2) for news in reporter.add([incident], at)] == [0]
        assert reporter.due(59) == []
        assert [(news.repeats, news.finding.count) for news in reporter.due(60)] == [(2, 3)]
        assert reporter.due(500) == []


def test_the_least_recent_problem_is_forgotten_with_its_count_told(monkeypatch):
    monkeypatch.setattr("triage.watch.alerts.MOST_PROBLEMS", 2)
    with open_knowledge(corpus=False) as base:
        reporter = Reporter(base, {}, every=60)
        told = [news for name in "aabca" for news in reporter.add([incident_in(oops(f"bug_{name}"))], 0)]
    assert [(news.finding.signature.culprit[-1], news.repeats) for news in told] == [
        ("a", 0), ("b", 0), ("c", 0), ("a", 1), ("a", 0),
    ]  # fmt: skip


def drain(feed):
    return b"".join(iter(lambda: next(feed), b"")).split()


def test_a_file_is_followed_through_renaming_and_truncation(tmp_path, monkeypatch):
    monkeypatch.setattr("triage.watch.feeds.POLL_SECONDS", 0)
    path = tmp_path / "messages"
    path.write_text("before\n")
    feed = follow_file(path, False, lambda note: None)
    assert drain(feed) == []
    with path.open("a", buffering=1) as logger:
        logger.write("one\n")
        path.rename(tmp_path / "messages.1")
        assert drain(feed) == [b"one"]
        path.touch()
        assert drain(feed) == []
        logger.write("two\n")
    path.write_text("three\n")
    assert drain(feed) == [b"two", b"three"]
    path.write_text("longer-than-before\n")
    assert drain(feed) == [b"longer-than-before"]
    feed.close()


def test_a_pipe_is_folded(cli):
    told = events(cli("watch", "--json", input=storm(9)))
    assert [(e["event"], e["kind"], e["count"]) for e in told] == [
        ("incident", "oops", 1), ("incident", "hung-task", 1), ("repeat", "oops", 5), ("repeat", "hung-task", 4),
    ]  # fmt: skip
    assert (
        "AGAIN  task hung in zork_wait: 3 more on node[02,04], 4 in all"
        in cli("watch", input=storm(9)).stdout
    )


def test_a_growing_file_is_reported_while_the_watch_runs(tmp_path):
    path = tmp_path / "messages"
    path.write_text(dated(hang()))
    command = [sys.executable, "-m", "triage", "watch", path, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watch:
        try:
            assert watch.stderr.readline().startswith("Watching")
            with path.open("a") as log:
                log.write(dated(oops(), at=1) + dated(oops(), at=2))
            assert select.select([watch.stdout], [], [], 60)[0]
            assert json.loads(watch.stdout.readline())["culprit"] == "quux_put"
        finally:
            watch.send_signal(signal.SIGTERM)
        assert json.loads(watch.stdout.read())["count"] == 2
    assert watch.returncode == 0


@pytest.mark.parametrize(("option", "program"), [("--dmesg", "dmesg"), ("--journal", "journalctl")])
def test_a_command_that_fails_loses_nothing(cli, tmp_path, monkeypatch, option, program):
    (tmp_path / "log").write_text(dmesg(oops()))
    (tmp_path / program).write_text(f"#!/bin/sh\ncat {tmp_path}/log\nexit 1\n")
    (tmp_path / program).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    result = cli("watch", option, "--json")
    assert ([event["kind"] for event in events(result)], result.exit_code) == (["oops"], 2)
    assert "ended with status 1" in result.stderr


def test_fail_on_stops_at_the_first(cli):
    result = cli("watch", "--json", "--fail-on", "unknown", input=storm(4))
    assert (len(events(result)), result.exit_code) == (1, 1)


@pytest.mark.parametrize(
    ("arguments", "given", "complaint"),
    [
        ([], b"", "empty"),
        ([], gzip.compress(b"text"), "cannot be followed"),
        (["missing.log"], b"", "No such file"),
        (["."], b"", "Is a directory"),
        (["x", "--dmesg"], b"", "choose one"),
    ],
    ids=range(5),
)
def test_bad_input(cli, arguments, given, complaint):
    result = cli("watch", *arguments, input=given)
    assert result.exit_code == 2
    assert complaint in result.stderr
