"""Keeps a bare clone up to date. Git asks for nothing, and runs no hook."""

import os
import shutil
import subprocess
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

from kb.errors import TriageError
from kb.sources.git.repository import Repository
from triage.history.sources import SCHEMES

_SETTINGS = (
    "credential.helper=",
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=",
    "gc.autoDetach=false",  # it would hold the lock after the update has ended
    "maintenance.autoDetach=false",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=300",
)
_ENVIRONMENT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",  # which also overrules core.askPass and SSH_ASKPASS
    "GIT_ALLOW_PROTOCOL": ":".join(SCHEMES),  # ssh has prompts of its own
    "LC_ALL": "C",
}
_KEPT_VARIABLES = ("GIT_SSL_", "GIT_PROXY_SSL_", "GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_HTTP_")
_REFS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")  # not GitHub's pull requests
_FINGERPRINT = "manifest-fingerprint"


def download(
    url: str, clone: Path, progress: Callable[[str], None], locks: Sequence[int], fingerprint: str = ""
) -> None:
    """Clones, or fetches what is new. Nothing is asked of the server if `fingerprint` is as it last was.

    Git inherits `locks`, so that one that outlives a killed update keeps the next update out.
    """
    saved = clone / _FINGERPRINT
    if fingerprint and saved.exists() and saved.read_bytes() == ascii(fingerprint).encode():
        return
    if _is_usable(clone):
        saved.unlink(missing_ok=True)
        for pattern in ("*.lock", "refs/**/*.lock", "objects/pack/tmp_*"):  # what a killed git leaves
            for leftover in clone.glob(pattern):
                leftover.unlink()
        _git([f"--git-dir={clone}", "fetch", "--progress", "--prune", "--", url, *_REFS], progress, locks)
    if not _is_usable(clone):  # as it also is once the server has renamed its main branch
        partial = clone.with_suffix(".part")
        shutil.rmtree(partial, ignore_errors=True)
        _git(["clone", "--progress", "--bare", "--template=", "--", url, str(partial)], progress, locks)
        shutil.rmtree(clone, ignore_errors=True)
        partial.rename(clone)
    saved.write_text(ascii(fingerprint))


def _is_usable(clone: Path) -> bool:
    try:
        return (clone / "HEAD").exists() and bool(Repository(clone).head)
    except TriageError:
        return False


def _git(arguments: Sequence[str], progress: Callable[[str], None], locks: Sequence[int]) -> None:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
    }
    try:
        git = subprocess.Popen(
            ["git", *(part for setting in _SETTINGS for part in ("-c", setting)), *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=inherited | _ENVIRONMENT,
            pass_fds=locks,
            errors="replace",  # text mode also ends a line at the carriage return of a progress meter
        )
    except OSError as error:
        raise TriageError(f"cannot run git, which an update needs: {error.strerror}") from error
    errors = deque[str](maxlen=2)
    with git:
        assert git.stderr is not None
        try:
            for line in map(str.strip, git.stderr):
                if line.startswith(("fatal: ", "error: ")):
                    errors.append(line.partition(" ")[2][:300])
                elif "%" in line:
                    progress(line.removeprefix("remote: "))
        except BaseException:
            git.terminate()
            raise
    if git.returncode:
        reason = "; ".join(errors) or f"git ended with status {git.returncode}"
        if "terminal prompts disabled" in reason:
            reason = "the server asks for a login, so the repository has moved or is not public"
        raise TriageError(f"cannot download: {reason}")
