"""The calls to git that an import makes. Each answers for many commits at once."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from kb.errors import TriageError

# Not --all: refs/pull, refs/changes and the stash hold patches that nobody accepted.
_ACCEPTED = ("--branches", "--tags", "--remotes")
_TAG_FIELDS = "--format=%(objectname) %(refname:strip=2)"
# A hook sets these, and they would overrule the path that the user gave.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE")
_COMMIT_FIELDS = ("--encoding=UTF-8", "--format=%P%n%at %ae%n%ct%n%B%x00")
_DIFF_TREE = ("diff-tree", "--stdin", "-r", "--root", "--always", "--format=%x00%H")
# A hunk's header is the last such line above it. Git's own rule takes a label for a function, and
# does not see a function end.
_HUNK_HEADER = "!^[A-Za-z_][A-Za-z0-9_]*[ \t]*:\n^[A-Za-z_}].*"


class Commit(NamedTuple):
    sha: str
    parents: str  # with spaces between
    authored: str  # when and by whom, which cherry-picks and rebases keep
    committed: str  # seconds since 1970
    message: str


class Repository:
    """Uses plumbing alone, so that neither the user's settings nor the repository's change the output."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_dir():
            raise TriageError(f"{path}: no such folder. Give the path of a clone, bare or not")
        found = self._lines("rev-parse", "--is-shallow-repository", "--revs-only", "HEAD^{commit}")
        self.shallow = found[0] == "true"
        self.head = found[1] if len(found) > 1 else ""  # empty where HEAD names an unborn branch

    def top_level_names(self) -> list[str]:
        return self._lines("ls-tree", "--name-only", "--full-tree", self.head) if self.head else []

    def tags(self) -> dict[str, str]:
        """The commit of each tag. A tag can also name another tag or, in Linux, a tree."""
        rows = [line.split(" ") for line in self._lines("for-each-ref", _TAG_FIELDS, "refs/tags")]
        peeled = self._lines("cat-file", "--batch-check", feed=(f"{sha}^{{}}" for sha, _ in rows))
        targets = (line.split() for line in peeled)
        return {row[1]: it[0] for row, it in zip(rows, targets, strict=False) if it[1] == "commit"}

    def commits(self) -> Iterator[Commit]:
        """By date, newest first. For any stricter order, git would hold every message in memory."""
        tips = (*_ACCEPTED, self.head) if self.head else _ACCEPTED
        return self._commits(*tips)

    def named_commits(self, shas: Iterable[str]) -> Iterator[Commit]:
        return self._commits("--no-walk", "--stdin", feed=shas)

    def changed_files(self, shas: Iterable[str]) -> Iterator[tuple[str, dict[str, list[str]]]]:
        """Each commit's paths, with the blobs before and after. A merge has none."""
        for sha, listing in self._diffs(shas, "--raw", "--no-abbrev", "--no-renames"):
            rows = (line.split("\t", 1) for line in listing.split("\n") if line.startswith(":"))
            yield (
                sha,
                {path.strip('"'): [it for it in row.split()[2:4] if it.strip("0")] for row, path in rows},
            )

    def patches(self, shas: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Each commit's changes to C files, with no context and no changes of white space."""
        return self._diffs(shas, "-U0", "-w", "-M", "--indent-heuristic", "--", ":/*.c", ":/*.h")

    def missing(self, objects: Iterable[str]) -> set[str]:
        """Unlike `cat-file`, this neither fetches nor stops at what a partial clone lacks."""
        wanted = set(objects)
        options = ("--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin")
        return wanted.difference(self._lines("rev-list", *options, feed=wanted))

    def _commits(self, *arguments: str, feed: Iterable[str] = ()) -> Iterator[Commit]:
        with self._run("rev-list", *_COMMIT_FIELDS, *arguments, "--", feed=feed) as output:
            for record in _records(output):
                header, *fields = record.decode(errors="replace").lstrip().split("\n", 4)
                yield Commit(header.removeprefix("commit "), *fields)

    def _diffs(self, shas: Iterable[str], *options: str) -> Iterator[tuple[str, str]]:
        settings = (
            it for name in ("default", "cpp") for it in ("-c", f"diff.{name}.xfuncname={_HUNK_HEADER}")
        )
        with self._run(*settings, *_DIFF_TREE, *options, feed=shas) as output:
            for record in _records(output):
                sha, _, text = record.decode(errors="replace").partition("\n")
                if sha:
                    yield sha, text

    def _lines(self, *arguments: str, feed: Iterable[str] = ()) -> list[str]:
        with self._run(*arguments, feed=feed) as output:
            return output.read().decode(errors="replace").split("\n")[:-1]

    @contextmanager
    def _run(self, *arguments: str, feed: Iterable[str] = ()) -> Iterator[IO[bytes]]:
        environment = {name: value for name, value in os.environ.items() if name not in _LOCATING}
        environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_FLUSH": "0"}
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as stderr:
            given.writelines(f"{line}\n".encode() for line in feed)
            given.seek(0)
            # `diff-tree` reads a work tree's index, and for that would run a program that the clone names.
            command = ["git", "-c", "core.fsmonitor=", "-C", str(self.path), *arguments]
            try:
                git = subprocess.Popen(
                    command, stdin=given, stdout=subprocess.PIPE, stderr=stderr, env=environment
                )
            except OSError as error:
                raise TriageError(f"cannot run git, which this import needs: {error.strerror}") from error
            with git:
                assert git.stdout is not None
                try:
                    yield git.stdout
                except BaseException:
                    git.kill()
                    raise
            if git.returncode:
                stderr.seek(0)
                errors = " ".join(stderr.read(1000).decode(errors="replace").split())
                reason = errors.removeprefix("fatal: ") or f"git ended with status {git.returncode}"
                raise TriageError(f"{self.path}: {reason}")


def _records(stream: IO[bytes]) -> Iterator[bytes]:
    unfinished: list[bytes] = []
    while block := stream.read(1 << 16):
        *finished, rest = block.split(b"\0")
        if finished:
            finished[0] = b"".join((*unfinished, finished[0]))
            unfinished.clear()
            yield from finished
        unfinished.append(rest)
    if (last := b"".join(unfinished)).strip():
        yield last
