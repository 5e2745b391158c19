"""`triage confirm` and `reject`."""

from pathlib import Path
from typing import Annotated

import typer

from kb.entry import Seen
from kb.ids import find_entry
from triage import open_knowledge
from triage.cli.console import read_log, say, warn
from triage.cli.entry_ids import IdArgument
from triage.cli.options import DbOption
from triage.render.safe import printable
from triage.site.database import open_site
from triage.site.lessons import Lesson, choose, lessons_in
from triage.site.teaching import teach

LogArgument = Annotated[
    Path | None, typer.Argument(metavar="FILE", help="A log; standard input without one.")
]
IncidentOption = Annotated[
    int | None, typer.Option(metavar="N", help="Which of the log's incidents, if it has several.")
]
_OTHERS_SHOWN = 9


def confirm(
    entry_id: IdArgument, file: LogArgument = None, incident: IncidentOption = None, db: DbOption = None
) -> None:
    """Teach an entry that this log is the same problem, so that it knows the variant next time.

    Example: triage confirm lu-15824 hang.txt
    """
    _teach(entry_id, file, incident, db, same=True)


def reject(
    entry_id: IdArgument, file: LogArgument = None, incident: IncidentOption = None, db: DbOption = None
) -> None:
    """Teach an entry that this log only looks like it, so that it stops claiming it.

    Example: triage reject lu-15824 other-hang.txt
    """
    _teach(entry_id, file, incident, db, same=False)


def _teach(entry_id: str, file: Path | None, incident: int | None, db: Path | None, *, same: bool) -> None:
    with open_knowledge(db, missing_ok=True) as base:
        entry = find_entry(base, entry_id)
        lessons = lessons_in(read_log(file), base)
    lesson = choose(lessons, incident, entry.id)
    with open_site(db) as store:
        is_new = teach(store, entry.id, Seen(lesson.log, same))
    mention_others(lessons, lesson)
    if is_new and same and not lesson.match(entry.id):
        warn(f"this log did not resemble {entry.id}; if that was a slip, `triage reject` undoes it")
    role = "a variant" if same else "a near miss"
    say(printable(f"{entry.id} {'now' if is_new else 'already'} has {role}: {lesson.title}"))


def mention_others(lessons: list[Lesson], chosen: Lesson) -> None:
    if len(lessons) == 1:
        return
    warn(f"the log has {len(lessons)} incidents; using {lessons.index(chosen) + 1} (--incident N chooses)")
    for number, lesson in enumerate(lessons[:_OTHERS_SHOWN], 1):
        warn(f"  {number}. line {lesson.line}: {lesson.title}")
