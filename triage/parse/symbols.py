"""Turns a symbol as the kernel prints it into a function's name, the same in every build."""

from functools import lru_cache

from triage.read.regex import regex

_CLONE = r"\.(?:isra|part|constprop|cold|clone|lto_priv|llvm|localalias|cfi|cfi_jt|\d+)\b.*"
_MAX_BACK_REFERENCES = 20  # each can double a demangled name


def function_name(symbol: str) -> str:
    """Strips compiler suffixes and the leading dot of big-endian powerpc, and demangles Rust."""
    name = regex(_CLONE).sub("", symbol).lstrip(".") if "." in symbol else symbol
    return _rust_name(name) if name.startswith(("_RN", "_RI")) else name


@lru_cache(maxsize=1024)
def _rust_name(symbol: str) -> str:
    """Returns the path without generic arguments. A symbol that is cut short only loses its crate hashes."""
    from rust_demangler import demangle

    try:
        name: str = demangle(symbol) if symbol.count("B") <= _MAX_BACK_REFERENCES else ""
    except Exception:  # it raises whatever a malformed symbol leads to
        name = ""
    if not name:
        return regex(r"Cs[0-9A-Za-z]{1,16}_").sub("C", symbol)
    while (shorter := regex(r"(?:::|(?<=\w))<[^<>]*>").sub("", name)) != name:
        name = shorter
    return regex(r"^<([^<> ]+)(?: as [^<>]+)?>").sub(r"\1", name)
