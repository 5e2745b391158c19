"""Splits off the line prefixes added by loggers, consoles, mail and grep, which stack in any order."""

from collections.abc import Iterator
from typing import NamedTuple

from triage.read.regex import regex

_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?"
_MONTH = r"(?:[^\W\d]{2,9}\.?|\d{1,2}[月월])"  # in any language
_WALL = (
    rf"(?:\d{{2,4}}[-/]\d\d[-/]\d\d[T ]{_CLOCK}(?:Z| ?[+-]\d\d:?\d\d| UTC)?"
    rf"|(?:\w{{3}} )?{_MONTH} {{1,2}}\d{{1,2}}(?: \d{{4}})? {_CLOCK}(?: \d{{4}})?"
    rf"|\d{{1,2}} {_MONTH} (?:\d{{4}} )?{_CLOCK}|\d{{10}}\.\d{{6}}(?= \S+ kernel:))"
)
_KERNEL = r"(?:<?kern\.\w+>? )?(?:kernel|vmunix)(?::|\[\d*\]:| - - -)"
_UPTIME = r"\d{1,10}\.\d{3,9}"
_STAMP_AHEAD = rf"(?= ?(?:\[ *{_UPTIME}\]|\[\w{{3}} \w{{3}} |<\d+>|\d{{4}}-\d\d-|\w{{3}} +\d+ \d\d:))"
_LONGEST_LINE = 300  # beyond this, line breaks may have been lost

_ANY_LINE = (
    r"(?m)^([ \t>|]*)"
    # grep's `file:line:` and pdsh's `node:`. A wrapped `fs/inode.c:12:` is the kernel's own.
    rf"(?:(?!\d[\dT-]*:\d\d:\d\d|kernel:)([\w./~-]{{1,200}}?)"
    rf"(?:(?<!\.[chS]):\d+:|(?::|-\d+-){_STAMP_AHEAD}))?"
    r"(?:[ \t]{0,40}(?:"
    rf"\[ *({_UPTIME})(?: ?< *{_UPTIME}>)?\](?:\[ *([TC]\d+)\]| (\d{{3}}):)?"
    rf"|({_WALL})(?: ([\w.-]+) ([\w./-]+)(?<!kernel)\[\d+\]:| ([\w.-]+)(?= \[ *{_UPTIME}\]))?"
    rf"|(?:(?!kernel )([\w.-]{{1,255}}) )??{_KERNEL}"
    r"|\[\d{1,2}: *[^\]\n]{1,16}: *\d{1,7}\]|[.-]?\(\d{1,2}\)\[\d{1,7}:[^\]\n]{1,16}\]"  # Android
    r"|\[((?:[^\]\n]{3,24}[ T])\d\d:\d\d[^\]\n]{0,22})\]"  # dmesg -T and -H
    r"|\[ *([TC]\d+)\]"
    r"|(?:[\w.+-]{1,80},)?\d{1,3},\d+,(\d{1,16}),[-+c](?:,caller=(\w+))?[^;\n]{0,60};"  # kmsg, netconsole
    rf"|<\d{{1,3}}>(?:1 )?|<d>|kern *: ?\w+ *:|\[ *[+<] *{_UPTIME}>?\]|({_UPTIME})\]|>"
    r")){0,12}(.*)"
)
# Syslog and dmesg as they are usually written, which is ten times faster to match.
_USUAL_PREFIX = (
    r"(?a)(?:([A-Z][a-z][a-z] .. ..:..:..|\d{4}-..-..T[\d:.+Z-]{8,24}+) ([\w.-]{1,255}+) kernel: "
    rf"|(?=\[ {{0,8}}{_UPTIME}\] ))(?:\[ *+([0-9]{{1,10}}+\.[0-9]{{3,9}}+)\] |)"
)
_ANOTHER_PREFIX = (
    r"\[ *(?:\d+\.\d|[TC]\d|\w{3} \w{3} |\d\d?: )|[.-]?\(\d\d?\)\[|<[\dd]|>"
    r"|\d{3}: |\d{3,4}-\d\d-|\w{3} +\d+ \d\d:|kern *:"
)
_USUAL_LINE = rf"{_USUAL_PREFIX}(?! ?(?:{_ANOTHER_PREFIX}))(.{{0,{_LONGEST_LINE}}}+)\n|(.*\n)"

# Wall time, host, uptime, body, and mail's quote marks. A plain tuple, for speed.
Row = tuple[str, str, str, str, str]
WALL, HOST, UPTIME, BODY, QUOTE = range(5)


class Emitter(NamedTuple):
    """The source of a line, according to its prefixes."""

    file: str = ""
    host: str = ""
    caller: str = ""
    program: str = ""


def split_usual(text: str) -> list[Row]:
    """Returns a row for each line. A line in an unusual format goes, unsplit, in the last field only."""
    return regex(_USUAL_LINE).findall(text if text.endswith("\n") else text + "\n")


def is_machine_written(sample: str) -> bool:
    """Returns whether every line has a logger's prefix, which shows that none was wrapped."""
    return not regex(
        r"\n(?![A-Z][a-z][a-z] [ \d]\d \d\d:|\d{4}-\d\d-\d\d[T ]|(?:<\d>)?\[[ \w])(?=.{20})"
    ).search(sample)


def has_inner_prefix(text: str) -> bool:
    return "kernel:" in text or bool(regex(rf"\[ *{_UPTIME}\]").search(text))


def split_any(line: str) -> Iterator[tuple[Row, Emitter]]:
    """Yields one row for a line, or several if a single-line text field has joined lines together."""
    row, emitter = _split(line)
    if len(row[BODY]) <= _LONGEST_LINE and not has_inner_prefix(row[BODY]):
        yield row, emitter
        return
    wall, host, uptime, body, quote = row
    head, *rest = _break_at_prefixes(body, ">" in quote).split("\n")
    yield (wall, host, uptime, head, quote), emitter
    for piece in rest:
        inner, emitter = _split(piece)
        yield (*inner[:4], quote), emitter


def _split(line: str) -> tuple[Row, Emitter]:
    found = regex(_ANY_LINE).match(line)
    assert found, "the pattern fits any line"
    (quote, file, uptime, caller, cpu, wall, program_host, program, relayed, host,
     dmesg_wall, lone_caller, microseconds, kmsg_caller, cut_uptime, body) = found.groups("")  # fmt: skip
    uptime = uptime or cut_uptime or (microseconds and f"{int(microseconds) / 1e6:.6f}")
    host = host or program_host or relayed
    emitter = Emitter(file, host, caller or cpu or lone_caller or kmsg_caller, "" if uptime else program)
    return (wall or dmesg_wall, host, uptime, body, quote), emitter


def _break_at_prefixes(line: str, quoted: bool) -> str:
    if ":" in line or "]" in line or ";" in line:
        kernel = (
            rf"(?:{_WALL} +(?:[\w.-]{{1,255}} +)?|[\w.-]{{1,255}} ){_KERNEL}(?= ?\S)(?: ?\[ *{_UPTIME}\])?"
        )
        others = rf"{_WALL} [\w.-]+ [\w./-]+\[\d+\]:|\d{{1,3}},\d+,\d+,[-+c][,;]"
        dmesg = rf"(?:kern *: ?\w+ *: |<\d>)?\[ *{_UPTIME}\]|\[\w{{3}} \w{{3}} [ \d]\d {_CLOCK} \d{{4}}\]"
        line = regex(rf"(?<![\w.-])(?:{kernel}|{others})|{dmesg}").sub(r"\n\g<0>", line)
    return regex(r"(?m) >{1,8}(?= |$)").sub(" ", line) if quoted else line
