"""Converts entries to and from the mappings that TOML files and databases hold, and checks them."""

import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, cast, get_args, get_origin

from kb.entry import BASES, FACTS, KINDS, SEVERITIES, TYPES, VERDICTS, Entry, Pattern
from kb.errors import EntryError
from kb.template import LEAST_MESSAGE, literal_length, template_fault

if TYPE_CHECKING:
    from cattrs import Converter

_Record = TypeVar("_Record")
_ALLOWED = {"type": TYPES, "severity": SEVERITIES, "basis": BASES, "kind": KINDS, "at_most": VERDICTS[1:]}
_TYPE_NAMES = {str: "text in quotes", bool: "true or false", Mapping: "a table"}


def entry_to_mapping(record: Any) -> dict[str, Any]:
    """Converts an entry, or a part of one, leaving out the fields that hold their defaults."""
    return dict(_converter().unstructure(record))


def entry_from_mapping(mapping: Mapping[str, Any]) -> Entry:
    """Converts a person's input. Raises `EntryError`, naming the field, for a wrong name, type or value."""
    try:
        entry = _converter().structure(mapping, Entry)
    except ExceptionGroup as errors:
        from cattrs import transform_error

        faults = transform_error(errors, format_exception=_reason)
        reason, _, path = min(faults, key=lambda fault: "no such field" not in fault).rpartition(" @ $")
        path = re.sub(r"\d+", lambda index: str(int(index[0]) + 1), path)
        raise EntryError((path + reason).lstrip(".")) from None
    for where, record in (("", entry), *((f"patterns[{n}].", p) for n, p in enumerate(entry.patterns, 1))):
        for name, allowed in _ALLOWED.items():
            given = getattr(record, name, ())
            for value in given if isinstance(given, tuple) else [given]:
                if value not in allowed:
                    raise EntryError(f"{where}{name}: {value!r} is not one of {', '.join(allowed)}")
    return entry


def stored_record(cls: type[_Record], mapping: Mapping[str, Any]) -> _Record:
    """Converts what this program stored, unchecked: importing cattrs would slow every paste."""
    values, parts = dict(mapping), _parts(cast(type, cls))
    for name, value in mapping.items():
        part = parts.get(name)
        if isinstance(value, list):
            values[name] = tuple([stored_record(part, item) for item in value] if part else value)
        elif part:
            values[name] = stored_record(part, value)
    return cls(**values)


@cache
def _parts(cls: Any) -> dict[str, Any]:
    """Maps each field that holds records to their class."""
    return {item.name: arg for item in fields(cls) for arg in get_args(item.type) if is_dataclass(arg)}


@cache
def _converter() -> "Converter":
    from cattrs import Converter

    converter = Converter(
        omit_if_default=True, forbid_extra_keys=True, unstruct_collection_overrides={tuple: list}
    )
    for shape in (str, bool):
        converter.register_structure_hook(shape, _exactly)
    converter.register_structure_hook_func(lambda shape: _origin(shape) is Mapping, _exactly)

    def as_list(shape: Any) -> Any:
        hook = converter.get_structure_hook(list[get_args(shape)[0]])  # type: ignore[misc]
        return lambda value, _: tuple(hook(value if isinstance(value, list | tuple) else [value], list))

    def as_table(cls: Any) -> Any:
        hook = converter.gen_structure_attrs_fromdict(cls)
        return lambda value, _: hook(_exactly(value, Mapping), cls)

    converter.register_structure_hook_factory(lambda shape: _origin(shape) is tuple, as_list)
    converter.register_structure_hook_factory(is_dataclass, as_table)
    return converter


def _origin(shape: Any) -> Any:
    return get_origin(shape) or shape


def _exactly(value: Any, shape: Any) -> Any:
    """Refuses a value of another type, which cattrs would coerce."""
    if not isinstance(value, wanted := _origin(shape)):
        raise TypeError(f"must be {_TYPE_NAMES[wanted]}")
    return value


def _reason(error: BaseException, _: type | None) -> str:
    from difflib import get_close_matches

    from cattrs import ForbiddenExtraKeysError

    if isinstance(error, ForbiddenExtraKeysError):
        name = min(error.extra_fields)
        close = get_close_matches(name, [item.name for item in fields(error.cl)], 1)
        return f".{name}: no such field" + (f"; try {close[0]!r}" if close else "")
    return ": is missing" if isinstance(error, KeyError) else f": {error}"


def check_entry(entry: Entry) -> None:
    """Raises `EntryError` for an entry that is well formed but could not work."""
    if not entry.id.strip() or re.search(r"[/\\\x00-\x1f\x7f]|^\.", entry.id):
        raise EntryError("id: must be usable as a file name")
    if not entry.title and not entry.extends:
        raise EntryError("title: is missing")
    _check_templates("fallout", entry.fallout)
    for number, pattern in enumerate(entry.patterns, 1):
        _check_pattern(f"patterns[{number}]", pattern)
    for number, fix in enumerate(entry.fixes, 1):
        for version in (*fix.versions, *fix.builds, *filter(None, [fix.introduced])):
            if not re.match(r"v?\d", version):
                raise EntryError(f"fixes[{number}]: {version!r} is not a version")


def _check_pattern(where: str, pattern: Pattern) -> None:
    if not (pattern.stack or pattern.messages or (pattern.kind and (pattern.facts or pattern.requires))):
        raise EntryError(f"{where}: needs a stack, messages, or a kind with facts or requires")
    for name in ("messages", "requires", "supporting"):
        _check_templates(f"{where}.{name}", getattr(pattern, name))
    _check_templates(f"{where}.excluding", tuple(t for t in pattern.excluding if not t.isidentifier()))
    if short := next((text for text in pattern.messages if literal_length(text) < LEAST_MESSAGE), None):
        raise EntryError(f"{where}.messages: {short!r} needs {LEAST_MESSAGE} literal characters or more")
    for function in pattern.stack:
        if not function.isidentifier():
            raise EntryError(f"{where}.stack: {function!r} is not a bare function name")
    for release in pattern.kernel:
        if not re.fullmatch(r"\d\S*( \.\. \d\S*)?", release):
            raise EntryError(f"{where}.kernel: {release!r} is neither a release nor 'FIRST .. LAST'")
    for name, wanted in pattern.facts.items():
        if name not in FACTS:
            raise EntryError(f"{where}.facts.{name}: no such fact; choose from {', '.join(FACTS)}")
        if isinstance(wanted, Mapping):
            fit = all(k in ("min", "max") and isinstance(v, int | float) for k, v in wanted.items())
        else:
            values = wanted if isinstance(wanted, list) else [wanted]
            fit = all(isinstance(value, str | int | float) for value in values)
        if not fit:
            raise EntryError(f"{where}.facts.{name}: must be a value, a list, or numbers min and max")


def _check_templates(where: str, templates: tuple[str, ...]) -> None:
    for template in templates:
        if fault := template_fault(template):
            raise EntryError(f"{where}: {template!r} {fault}")
