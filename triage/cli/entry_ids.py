"""Entry ids on the command line, and completing them in a shell."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from kb.errors import TriageError
from kb.fulltext import storable
from triage import open_knowledge

_MOST_COMPLETIONS = 200


def complete_id(ctx: typer.Context, incomplete: str) -> list[str]:
    """Never fails: an error would land in the middle of the command line."""
    db = ctx.params.get("db")
    with suppress(TriageError), open_knowledge(Path(db) if db else None) as base:
        sql = "SELECT id FROM entries WHERE id >= ?1 AND id < ?1 || char(1114111) ORDER BY id LIMIT ?2"
        ids = {
            row[0]
            for database in base.databases
            for row in database.query(sql, [storable(incomplete), _MOST_COMPLETIONS])
        }
        # Shells expand what they are offered, and an id may come from a file's name.
        return sorted(name for name in ids if all(c.isalnum() or c in "-_.+" for c in name))
    return []


IdArgument = Annotated[str, typer.Argument(metavar="ID", help="An entry's id.", autocompletion=complete_id)]
