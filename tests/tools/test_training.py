import json

from kb.corpus import write_corpus
from kb.entry import Entry
from tools.training.__main__ import main
from triage.match.evidence import Features
from triage.match.indexing import INDEXER


def test_training_is_seeded_and_learns_that_differences_count_against(tmp_path, capsys):
    write_corpus([Entry("none", "No logs")], tmp_path / "history.db", INDEXER)
    models = []
    for _ in range(2):
        main([str(tmp_path / "history.db"), "--into", str(tmp_path)])
        models.append(json.loads((tmp_path / "model.json").read_text()))
    weights = models[0]["weights"]
    assert models[0] == models[1]
    assert tuple(weights) == Features._fields
    assert weights["agreed"] > 0 > max(weights["names_differ"], weights["other_culprit"], weights["fork"])
    assert "rules" in capsys.readouterr().out
