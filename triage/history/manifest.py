"""The manifest of a public-inbox server or a grokmirror: which epochs each list has."""

import gzip
import io
import re
import zlib
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import httpx
import msgspec

from kb.errors import TriageError

_EPOCH = re.compile(r"/([^/]+)/git/([0-9]{1,4})\.git$")
_MOST_BYTES = 64 << 20


class Epoch(NamedTuple):
    number: int
    fingerprint: str  # changes with the repository's refs; empty if the server gives none


class _Repository(msgspec.Struct):
    fingerprint: str | None = None


def read_manifest(server: str) -> dict[str, list[Epoch]]:
    """Fetches each list's epochs, oldest first."""
    url = f"{server}/manifest.js.gz"
    try:
        data = _fetch(url)
        if data.startswith(b"\x1f\x8b"):  # a server that calls it an encoding has had it unpacked
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(_MOST_BYTES)
        repositories = msgspec.json.decode(data, type=dict[str, _Repository])
    except (msgspec.DecodeError, gzip.BadGzipFile, EOFError, zlib.error, RecursionError) as error:
        raise TriageError(f"{url} is not a manifest of mailing lists: {error}") from error
    except (OSError, ValueError, ImportError, httpx.HTTPError, httpx.InvalidURL) as error:
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise TriageError(f"cannot read {url}: {reason}") from error
    lists = defaultdict[str, list[Epoch]](list)
    for path, repository in repositories.items():
        if found := _EPOCH.search(path):
            lists[found[1]].append(Epoch(int(found[2]), repository.fingerprint or ""))
    return {name: sorted(epochs) for name, epochs in lists.items()}


def _fetch(url: str) -> bytes:
    if (parts := urlsplit(url)).scheme == "file":
        with Path(unquote(parts.path)).open("rb") as file:
            return file.read(_MOST_BYTES)
    body = bytearray()
    headers, timeout = {"User-Agent": "kernel-triage"}, httpx.Timeout(120, connect=15)
    with httpx.stream("GET", url, headers=headers, timeout=timeout, follow_redirects=True) as response:
        if not response.is_success:
            raise TriageError(f"cannot read {url}: the server answered {response.status_code}")
        for block in response.iter_bytes():
            body += block
            if len(body) > _MOST_BYTES:
                raise TriageError(f"{url} is larger than the limit of {_MOST_BYTES >> 20} MiB")
    return bytes(body)
