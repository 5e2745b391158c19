"""Compiles each regular expression on first use. Compiling all at import would double a cold paste's time."""

import re
from functools import cache


@cache
def regex(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)
