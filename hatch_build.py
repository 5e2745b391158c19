"""Compiles corpus/ into the wheel's two databases, so that `triage paste` never reads it as text."""

import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileCorpus(BuildHookInterface):  # type: ignore[misc, type-arg, unused-ignore]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # a checkout compiles its own, as the files change
            return
        sys.path.insert(0, self.root)
        from kb.corpus import read_corpus, write_corpus
        from kb.history import write_history
        from kb.history_files import read_date, read_records
        from triage.match.indexing import INDEXER

        self._scratch = tempfile.TemporaryDirectory()
        target = Path(self._scratch.name, "corpus.db")
        write_corpus(read_corpus(Path(self.root, "corpus")), target, INDEXER)
        build_data["force_include"][str(target)] = "kb/corpus.db"
        records, target = Path(self.root, "corpus", "history"), target.with_name("history.db")
        write_history(read_records(records), target, INDEXER, read_date(records))
        build_data["force_include"][str(target)] = "kb/history.db"
