"""Every log in tests/data gets its expected answer, and the same one from paste, scan and watch."""

import json
import tomllib
from pathlib import Path

import pytest

from triage import analyze

LOGS = sorted(Path(__file__).with_name("data").glob("*/*.txt"))


def name_of(log):
    return f"{log.parent.name}/{log.stem}"


def label_of(log):
    return tomllib.loads(log.with_suffix(".toml").read_text())


def with_known_fault(log):
    wrong = label_of(log).get("wrong")
    return pytest.param(log, marks=[pytest.mark.xfail(reason=wrong, strict=True)] if wrong else [])


def test_the_logs_are_many_and_varied():
    labels = list(map(label_of, LOGS))
    assert len(labels) >= 150
    assert len({incident["kind"] for label in labels for incident in label["incidents"]}) == 14
    assert len({label["arch"] for label in labels}) >= 8


@pytest.mark.parametrize("log", [with_known_fault(log) for log in LOGS], ids=name_of)
def test_expected_answer(log):
    report = analyze(log.read_bytes())
    answers = [
        {
            "kind": finding.incident.kind,
            "culprit": finding.explanation.culprit,
            "kernel": finding.incident.kernel,
            "count": finding.count,
            "entry": finding.answer and finding.answer.id,
        }
        for finding in (report.findings[number] for number in report.story)
    ]
    given = [{name: value for name, value in answer.items() if value is not None} for answer in answers]
    assert given == label_of(log)["incidents"]


def rows(incidents):
    """What the fronts must agree on, by fingerprint, verdict and entry."""
    return sorted(
        (
            incident["fingerprint"],
            incident["verdict"],
            [match["id"] for match in incident["matches"]],
            incident["line"],
            incident["count"],
            incident["kernel"] or "",
            sorted(incident["hosts"]),
            incident["boot"],
            -1 if incident["fallout_of"] is None else incidents[incident["fallout_of"]]["line"],
        )
        for incident in incidents
    )


def watched(output):
    incidents = []
    for event in map(json.loads, output.splitlines()):
        if event["event"] == "incident":
            incidents.append(event)
            continue
        [first] = (i for i in incidents if all(i[name] == event[name] for name in ("fingerprint", "verdict")))
        first.update(count=event["count"], hosts=list({*first["hosts"], *event["hosts"]}))
    return incidents


def assert_fronts_agree(cli, log):
    pasted = rows(json.loads(cli("paste", log, "--json").stdout)["incidents"])
    assert rows(json.loads(cli("scan", log, "--json").stdout)["groups"]) == pasted
    assert rows(watched(cli("watch", "--json", input=log.read_bytes()).stdout)) == pasted


@pytest.mark.parametrize("log", LOGS, ids=name_of)
def test_paste_scan_and_watch_agree(cli, log):
    assert_fronts_agree(cli, log)


@pytest.mark.scores
@pytest.mark.parametrize("folder", ["founding", "common", "formats", "cases", "match"])
def test_they_agree_on_the_shared_logs_too(cli, shared, folder):
    for log in sorted((shared / "data" / folder).glob("*.txt")):
        assert_fronts_agree(cli, log)
