"""Opens the site's database with this release's rules."""

from contextlib import AbstractContextManager, closing
from pathlib import Path

from kb.base import KnowledgeBase
from kb.corpus import open_corpus
from kb.history import open_history
from kb.paths import default_database
from kb.store import Store, open_store
from triage.match.indexing import INDEXER


def open_site(db: Path | None, *, dry_run: bool = False) -> AbstractContextManager[Store]:
    """Makes the database if need be. In a dry run, writes go to a temporary copy."""
    return open_store(db or default_database(), INDEXER, trial=dry_run)


def is_shipped(entry_id: str) -> bool:
    """Whether the corpus or the history index has this id."""
    with KnowledgeBase(open_corpus(INDEXER), None, open_history(INDEXER)) as base:
        return base.shipped_entry(entry_id) is not None


def shipped_ids() -> frozenset[str]:
    """The ids of the curated entries."""
    with closing(open_corpus(INDEXER)) as corpus:
        return frozenset(corpus.ids())
