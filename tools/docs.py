"""Writes docs/commands.md, or with the argument `catalogue`, a list of the corpus in build/."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from kb.files import entry_files, read_entry
from triage.cli.app import app

ROOT = Path(__file__).resolve().parent.parent
_NOTICE = "<!-- Made by `make docs`. Do not edit. -->\n"


def _catalogue() -> Iterator[str]:
    areas = {
        folder.name: [read_entry(path) for path in entry_files(folder)]
        for folder in sorted((ROOT / "corpus").iterdir())
        if folder.is_dir() and folder.name != "history"
    }
    yield "# Catalogue\n"
    yield "Every shipped entry. [The corpus](../docs/corpus.md) says how they were written and checked.\n"
    yield "| Area | Entries | Bugs with a fix commit or release |\n|---|--:|--:|"
    for area, entries in {**areas, "all": [entry for same in areas.values() for entry in same]}.items():
        fixed = sum(entry.type == "bug" and bool(entry.fixes) for entry in entries)
        yield f"| {f'[{area}](#{area})' if area in areas else area} | {len(entries)} | {fixed} |"
    for area, entries in areas.items():
        yield f"\n## {area}\n\n| Entry | Type | Severity | Title |\n|---|---|---|---|"
        for entry in entries:
            title = "".join(f"\\{c}" if c in "|<>*[]" else c for c in entry.title)
            link = f"[{entry.id}](../corpus/{area}/{entry.id}.toml)"
            yield f"| {link} | {entry.type} | {entry.severity} | {title} |"


def _help(command: Any, parent: Any, name: str) -> Iterator[str]:
    context = command.context_class(command, info_name=name, parent=parent, terminal_width=100)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child in command.list_commands(context) if hasattr(command, "list_commands") else ():
        yield from _help(command.get_command(context, child), context, child)


def _commands() -> Iterator[str]:
    yield f"{_NOTICE}\n# Commands\n"
    yield from _help(typer.main.get_command(app), None, "triage")


def _page(lines: Iterator[str]) -> str:
    return "\n".join(lines).rstrip() + "\n"


def command_reference() -> str:
    return _page(_commands())


def catalogue() -> str:
    return _page(_catalogue())


if __name__ == "__main__":
    if sys.argv[1:] == ["catalogue"]:
        (ROOT / "build").mkdir(exist_ok=True)
        (ROOT / "build/catalogue.md").write_text(catalogue(), encoding="utf-8")
    elif sys.argv[1:]:
        sys.exit("usage: python -m tools.docs [catalogue]")
    else:
        (ROOT / "docs/commands.md").write_text(command_reference(), encoding="utf-8")
