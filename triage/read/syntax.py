"""Patterns for the times, hosts and program names that loggers put before a line."""

CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?"
_NAME = r"(?:[^\W\d]{2,9}\.?|\d{1,2}[月월])"  # of a month, in any language
WALL_TIME = (
    rf"(?:\d{{2,4}}[-/]\d\d[-/]\d\d[T ]{CLOCK}(?:Z| ?[+-]\d\d:?\d\d| UTC)?"
    rf"|[^\W\d]{{1,4}}\.? \d{{4}}-\d\d-\d\d {CLOCK} (?:[A-Z]{{3,5}}|[+-]\d{{2,4}})(?= )"  # -o short-full
    rf"|(?:\w{{3}} )?{_NAME} {{1,2}}\d{{1,2}}(?: \d{{4}})? {CLOCK}(?: \d{{4}}(?![\w.:-]))?"
    rf"|\d{{1,2}} {_NAME} (?:\d{{4}} )?{CLOCK}|\d{{10}}\.\d{{6}}(?= (?:\S{{1,255}} )?\S{{1,140}}:))"
)
SECONDS = r"\d{1,10}(?:\.\d{3,9}|,\d{6})"  # since boot; dmesg follows the locale's decimal comma
DELTA = rf"(?: ?< {{0,12}}{SECONDS}[ *]?>| {{1,20}})?"  # dmesg -d and journalctl -o short-delta
_IPV6 = r"(?=[0-9a-f:]{0,37}::|(?:[0-9a-f]{1,4}:){7})[0-9a-f:.]{3,45}(?:%\w{1,15})?"
HOST_NAME = rf"(?:[\w.-]{{1,255}}|{_IPV6})"
PROGRAM = r"[^\s\[\]]{1,128}"  # or a unit, such as `user@1000.service/app.scope`
CONTINUATION = " " * 16  # journalctl indents the later lines of a message by at least this much
