"""What every source yields."""

from dataclasses import dataclass

from kb.entry import Fix, Origin

NO_LOG = "no kernel trace or message in it"  # a reason for `Skipped`


@dataclass(frozen=True)
class Ticket:
    """A report as its source holds it. `texts` are searched for logs: description, comments, attachments."""

    id: str
    title: str
    origin: Origin
    texts: tuple[str, ...]
    fixes: tuple[Fix, ...] = ()
    is_fix: bool = False  # a fix to kernel code, which is worth an entry even with no log


@dataclass(frozen=True)
class Skipped:
    """Something that a source passed over. Equal reasons are counted together."""

    name: str
    reason: str


@dataclass(frozen=True)
class Checkpoint:
    """Where to resume. It is saved in one transaction with the tickets before it, so yield one a page."""

    key: str  # names the source and its query; holds no secret
    cursor: str  # the source's own; empty to forget it
