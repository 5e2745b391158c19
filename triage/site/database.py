"""Opens the site's database with this release's rules."""

from contextlib import AbstractContextManager, closing
from pathlib import Path

from kb.corpus import open_corpus
from kb.paths import default_database
from kb.store import Store, open_store
from triage.match.indexing import INDEXER


def open_site(db: Path | None, *, dry_run: bool = False) -> AbstractContextManager[Store]:
    """Makes the database if need be. In a dry run, writes go to a temporary copy."""
    return open_store(db or default_database(), INDEXER, trial=dry_run)


def shipped_ids() -> frozenset[str]:
    with closing(open_corpus(INDEXER)) as corpus:
        return frozenset(corpus.ids())
