"""Confirm, reject and save. These alone store any of a log, and only a redacted excerpt."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from kb.base import KnowledgeBase
from kb.codec import check_entry, entry_from_mapping
from kb.entry import SURE_VERDICTS, Seen, entry_data
from kb.errors import TriageError
from kb.ids import find_entry
from triage.model import SCHEMA
from triage.site.database import open_site
from triage.site.lessons import Lesson, choose, lessons_in
from triage.site.teaching import add_entry, suggested_id, teach
from triage.web.jobs.logs import Upload

_LINES_NAMED = 20


def teach_entry(
    base: KnowledgeBase, upload: Upload, db: Path, entry_id: str, line: int | None, same: bool
) -> dict[str, Any]:
    entry = find_entry(base, entry_id)
    lesson = _lesson(base, upload, line, entry.id)
    with open_site(db) as store:
        changed = teach(store, entry.id, Seen(lesson.log, same))
    return {"schema": SCHEMA, "id": entry.id, "changed": changed, "stored": lesson.log}


def save_entry(
    base: KnowledgeBase, upload: Upload, db: Path, fields: Mapping[str, Any], line: int | None, dry_run: bool
) -> dict[str, Any]:
    lesson = _lesson(base, upload, line)
    title = " ".join(fields.get("title", "").split()) or lesson.title
    entry = entry_from_mapping({**fields, "id": fields.get("id") or suggested_id(title), "title": title})
    entry = replace(entry, seen=(Seen(lesson.log),))
    check_entry(entry)
    if not dry_run:
        with open_site(db) as store:
            entry = add_entry(store, entry, exact_id=bool(fields.get("id")))
    duplicates = [match.entry.id for match in lesson.matches if match.verdict in SURE_VERDICTS]
    return {"schema": SCHEMA} | entry_data(entry) | {"local": True, "resembles": duplicates}


def _lesson(base: KnowledgeBase, upload: Upload, line: int | None, entry_id: str = "") -> Lesson:
    upload.read()  # refuses what unpacks past the limit
    lessons = lessons_in(upload.body, base)
    lines = ", ".join(map(str, sorted({lesson.line for lesson in lessons})[:_LINES_NAMED]))
    candidates = [lesson for lesson in lessons if line in (None, lesson.line)]
    if not candidates:
        raise TriageError(f"no incident starts at line {line}; the log has them at {lines}")
    if entry_id and len(candidates) > 1 and not any(lesson.match(entry_id) for lesson in candidates):
        raise TriageError(f"no incident resembles {entry_id}, so say which is meant: line is one of {lines}")
    return choose(candidates, None, entry_id)
