import io
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from kb.corpus import open_corpus
from triage.cli import run
from triage.match.indexing import INDEXER

os.environ["TRIAGE_HISTORY"] = ""  # wider fixtures and imports run before `isolated`
SHARED = Path(__file__).resolve().parents[2] / "shared"


class Result(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str


def pytest_make_parametrize_id(val, argname):
    """gzip and tar put the time in their output, and parallel workers must agree on every test's name."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def cache_home(tmp_path_factory):
    """One compiled corpus serves the whole run."""
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder))
        open_corpus(INDEXER).close()  # so that no test sees the notice that it is being compiled
    return folder


@pytest.fixture(autouse=True)
def isolated(tmp_path, cache_home, monkeypatch):
    monkeypatch.setenv("TRIAGE_DB", str(tmp_path / "site.db"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache_home))
    monkeypatch.delenv("TRIAGE_CORPUS", raising=False)
    monkeypatch.setenv("TRIAGE_HISTORY", "")


@pytest.fixture
def cli(capsys, monkeypatch):
    def invoke(*arguments, input=b""):
        data = input.encode() if isinstance(input, str) else input
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    return invoke


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the labelled logs in ../shared are not here")
    return SHARED
