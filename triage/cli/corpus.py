"""`triage corpus`."""

from pathlib import Path
from typing import Annotated

import typer

from kb.corpus import open_corpus, read_corpus, write_corpus
from kb.errors import TriageError
from kb.paths import data_folder
from triage.cli.console import say
from triage.match.indexing import INDEXER
from triage.render.safe import printable

app = typer.Typer(help="Build or inspect the compiled corpus.", no_args_is_help=True)


@app.command()
def build(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder of entry files.")],
    target: Annotated[Path, typer.Argument(metavar="FILE", help="The file to make.")],
) -> None:
    """Compile entry files into one file, to carry to a site with no network.

    \b
    Example:
      triage corpus build corpus/ corpus.db
    """
    if not (entries := read_corpus(folder)):
        raise TriageError(f"there are no .toml files in {folder}")
    if target.exists():
        raise TriageError(f"{target} exists; remove it, or choose another name")
    write_corpus(entries, target, INDEXER)
    say(printable(f"Compiled {len(entries)} entries into {target}."))


@app.command()
def info() -> None:
    """Say which corpus is in use, and where to put a newer one.

    \b
    Example:
      triage corpus info
    """
    corpus = open_corpus(INDEXER)
    say(printable(f"{len(corpus.ids())} entries of {corpus.meta('date')}, in {corpus.name}"))
    say(printable(f"A newer one is used if it is copied to {data_folder() / 'corpus.db'}"))
    corpus.close()
