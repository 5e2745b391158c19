import json

import pytest

from kb.corpus import write_corpus
from kb.errors import TriageError
from tests.logs import oops, taught
from tools.training.__main__ import main
from tools.training.logs import log_of
from tools.training.mined import Trace, mined_collections, without_copies, without_labelled
from triage.match.clues import FEATURES
from triage.match.indexing import INDEXER
from triage.match.rarity import Rarity


def crash(number, kernel="6.1.20", offset="0x10"):
    stack = (f"d{number}_fault", f"d{number}_work", "vfs_read")
    return oops(*stack, kernel=kernel).replace("+0x10/", f"+{offset}/")


def trace(key, log, bug, **fields):
    return Trace(key, log, log_of(key, bug, bug, log).asked[0], bug, **fields)


@pytest.fixture
def labelled(tmp_path):
    """Each cluster has one stack: two logs of a bug, and a look-alike from years before."""
    rows = []
    for number in range(30):
        for name, kernel in (("a-1", "6.1.20"), ("a-2", "6.2.3"), ("b-1", "4.19.7")):
            (tmp_path / f"{number}{name}").write_text(crash(number, kernel))
            rows.append({"file": f"{number}{name}", "bug": f"{number}{name[0]}", "cluster": number})
    (tmp_path / "index.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path


def test_training_is_seeded_and_learns_what_tells_the_look_alikes_apart(labelled, capsys):
    history = labelled / "history.db"
    write_corpus([taught(crash(100 + n), f"old-{n}") for n in range(30)], history, INDEXER)
    models = []
    for _ in range(2):
        main([str(labelled), "--history", str(history), "--into", str(labelled)])
        models.append(json.loads((labelled / "model.json").read_text()))
    weights = models[0]["weights"]
    assert models[0] == models[1]
    assert list(weights) == list(FEATURES)
    assert weights["near_release"] > 0 > weights["far_release"]
    rarity = Rarity.parse((labelled / "frequencies.txt").read_text())
    assert (rarity.traces, rarity.of("vfs_read"), rarity.of("d100_fault")) == (30, 0, 1)
    assert "| Cross-validated, first round | 100% (30/30) | 100% (30/30) |" in capsys.readouterr().out


def test_training_needs_traces_to_count(labelled):
    with pytest.raises(TriageError, match="as many mined traces"):
        main([str(labelled), "--into", str(labelled)])


def test_a_thread_that_quotes_a_fixs_paste_gives_that_fix_its_other_logs():
    traces = [trace("fix", crash(1), "abc"), trace("copy", crash(1), "thread"), trace("reply", crash(1, offset="0x24"), "thread")]  # fmt: skip
    assert [(it.key, it.bug) for it in without_copies(traces)] == [("fix", "abc"), ("reply", "abc")]


def test_nothing_of_a_labelled_bug_is_mined():
    log = log_of("a", "a", "a", crash(1), "https://lore.kernel.org/all/one%2Ftwo@example.org")
    traces = [
        trace("its mail", crash(2), "x", is_fixed=True, message_ids=("one/two@example.org",)),
        trace("its bug", crash(3), "x", is_fixed=True),
        trace("its stack", crash(1), "y", is_fixed=True),
        trace("another", crash(4), "z", is_fixed=True),
    ]
    halves = mined_collections(without_labelled(traces, [log]), [log])
    assert [it.name for half in halves for it in half.logs] == ["another"]
