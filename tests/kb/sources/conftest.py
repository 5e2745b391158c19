import os
from types import SimpleNamespace

import pytest

from tests.kb.sources.histories import Clone
from tests.kb.sources.servers import GitHub, Jira, Mock


@pytest.fixture
def clone(tmp_path):
    return Clone(tmp_path / "acme")


@pytest.fixture
def pauses(monkeypatch):
    """The waits that the client would have made. It also keeps real tokens and proxies from the tests."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("JIRA_", "GITHUB_", "GH_")):
            monkeypatch.delenv(name)
    made = []
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=made.append))
    return made


def _served(kind):
    @pytest.fixture
    def served(pauses):
        server = kind()
        yield server
        server.stop()

    return served


jira, github, tracker, elsewhere = _served(Jira), _served(GitHub), _served(Mock), _served(Mock)
