"""Writes an entry as TOML."""

import json

import tomli_w

from kb.codec import entry_to_mapping
from kb.entry import Entry


def entry_toml(entry: Entry) -> str:
    """Returns the text of the entry's file. The id is left out, since it is the file's name."""
    mapping = entry_to_mapping(entry)
    del mapping["id"]
    # A multi-line string would turn CR LF into LF.
    return tomli_w.dumps(mapping, multiline_strings=r"\r\n" not in json.dumps(mapping))
