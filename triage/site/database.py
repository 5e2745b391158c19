"""Opens the site's database with this release's rules."""

import os
from contextlib import AbstractContextManager
from pathlib import Path

from kb.base import KnowledgeBase
from kb.corpus import open_corpus
from kb.paths import default_database
from kb.store import Store, open_store
from triage.match.indexing import INDEXER


def open_site(db: Path | None, *, dry_run: bool = False) -> AbstractContextManager[Store]:
    """Makes the database if need be. In a dry run, writes go to a temporary copy."""
    return open_store(db or default_database(), INDEXER, trial=dry_run)


def knowledge_before_writing(db: Path | None) -> KnowledgeBase:
    """Opens the knowledge base for a command that will make the database if it is missing."""
    if os.access(db or default_database(), os.F_OK):
        return KnowledgeBase.open(INDEXER, db)
    return KnowledgeBase(open_corpus(INDEXER), None)


def shipped_ids() -> frozenset[str]:
    corpus = open_corpus(INDEXER)
    try:
        return frozenset(entry_id for (entry_id,) in corpus.query("SELECT id FROM entries"))
    finally:
        corpus.close()
