"""`triage bot`. Nothing here imports an extra until its command runs."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from kb.errors import TriageError
from triage import open_knowledge
from triage.chat.message import Settings
from triage.cli.console import read_log, say, warn
from triage.cli.extras import require_extra
from triage.cli.options import DbOption, NoCorpusOption
from triage.read.source import read_text

app = typer.Typer(
    help="Answer in Slack, Mattermost or Matrix.\n\nExample: triage bot console",
    no_args_is_help=True,
    rich_markup_mode=None,
)

_Watch = Annotated[
    list[str] | None,
    typer.Option("--watch", metavar="ID", help="A channel where known and likely logs are answered unasked."),
]
_SiteChannel = Annotated[
    list[str] | None,
    typer.Option(
        "--site-channel", metavar="ID", help="A channel that may see the site's entries and sightings."
    ),
]
_Settle = Annotated[
    float,
    typer.Option("--settle", min=0, max=4, metavar="SECONDS", help="The wait for more of a split paste."),
]
_Rate = Annotated[int, typer.Option("--rate", min=1, help="Questions a minute from one person.")]
_Host = Annotated[str, typer.Option(help="The address to listen on.")]
_Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]
_DEFAULT = Settings()


@app.command()
def console(
    watch: Annotated[
        bool, typer.Option("--watch", help="Act as in a watched channel; ask with !triage.")
    ] = False,
    public: Annotated[bool, typer.Option("--public", help="Act as in a channel off the allow-list.")] = False,
    db: DbOption = None,
    no_corpus: NoCorpusOption = False,
) -> None:
    """Try the conversation in a terminal, with no account.

    Paste a log, type a few words, or attach one with /file PATH. In piped input, a line with only a
    full stop ends a message.

    Example: echo LU-15824 | triage bot console
    """
    from triage.chat.console import CHANNEL, converse, split_messages, typed_messages
    from triage.chat.logs import private_logging

    watched, site = [CHANNEL] * watch, [CHANNEL] * (not public)
    settings = _settings(db, no_corpus, watched, site, settle=0, rate=1_000_000)
    interactive = bool(sys.stdin and sys.stdin.isatty())
    if interactive:
        warn("Paste a log, or type an id, a few words, help, or /file PATH. Ctrl-D ends.")
    texts = typed_messages(sys.stdin.fileno()) if interactive else split_messages(read_text(read_log(None)))
    with private_logging():
        for answer in converse(settings, texts):
            if answer:
                say(answer + "\n")
            else:
                warn("(the bot stays silent)")


@app.command()
def slack(
    http: Annotated[bool, typer.Option("--http", help="Take events over HTTP, not in Socket Mode.")] = False,
    host: _Host = "127.0.0.1",
    port: _Port = 3000,
    watch: _Watch = None,
    site_channel: _SiteChannel = None,
    settle: _Settle = _DEFAULT.settle_seconds,
    rate: _Rate = _DEFAULT.per_minute,
    api_url: Annotated[str, typer.Option(metavar="URL", help="Slack's Web API.")] = "https://slack.com/api/",
    db: DbOption = None,
    no_corpus: NoCorpusOption = False,
) -> None:
    """Run the Slack bot.

    It needs $SLACK_BOT_TOKEN, and $SLACK_APP_TOKEN or, with --http, $SLACK_SIGNING_SECRET.

    Example: triage bot slack --watch C0123ABCD
    """
    require_extra("slack", "slack_bolt", "aiohttp")
    from triage.chat.running import run_until_stopped
    from triage.chat.slack.connection import run_slack

    token = _secret("SLACK_BOT_TOKEN")
    secret = _secret("SLACK_SIGNING_SECRET" if http else "SLACK_APP_TOKEN")
    settings = _settings(db, no_corpus, watch, site_channel, settle, rate)
    run_until_stopped(run_slack(settings, api_url, token, secret, (host, port) if http else None))


@app.command()
def mattermost(
    url: Annotated[str, typer.Option("--url", metavar="URL", help="The Mattermost server's Site URL.")],
    host: _Host = "127.0.0.1",
    port: _Port = 3001,
    site_channel: _SiteChannel = None,
    settle: _Settle = _DEFAULT.settle_seconds,
    rate: _Rate = _DEFAULT.per_minute,
    db: DbOption = None,
    no_corpus: NoCorpusOption = False,
) -> None:
    """Answer Mattermost's slash commands and outgoing webhooks.

    It needs their tokens in $MATTERMOST_TOKENS, with commas between. With $MATTERMOST_BOT_TOKEN it also
    reads files and follows threads.

    Example: triage bot mattermost --url https://chat.example.org
    """
    require_extra("mattermost", "aiohttp")
    from triage.chat.mattermost import run_mattermost
    from triage.chat.running import run_until_stopped

    tokens = _secret("MATTERMOST_TOKENS").replace(",", " ").split()
    if not tokens:
        raise TriageError("MATTERMOST_TOKENS holds no token")
    bot_token = _secret("MATTERMOST_BOT_TOKEN", needed=False)
    settings = _settings(db, no_corpus, None, site_channel, settle, rate)
    run_until_stopped(run_mattermost(settings, url, tokens, bot_token, host, port))


@app.command()
def matrix(
    homeserver: Annotated[str, typer.Option("--homeserver", metavar="URL", help="The bot's own homeserver.")],
    invites_from: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="A user or server that may invite the bot. Default: its own server."
        ),
    ] = None,
    watch: _Watch = None,
    site_channel: _SiteChannel = None,
    settle: _Settle = _DEFAULT.settle_seconds,
    rate: _Rate = _DEFAULT.per_minute,
    db: DbOption = None,
    no_corpus: NoCorpusOption = False,
) -> None:
    """Run the Matrix bot. It needs $MATRIX_ACCESS_TOKEN.

    Example: triage bot matrix --homeserver https://matrix.example.org
    """
    require_extra("matrix", "nio")
    from triage.chat.matrix.client import run_matrix
    from triage.chat.running import run_until_stopped

    token = _secret("MATRIX_ACCESS_TOKEN")
    settings = _settings(db, no_corpus, watch, site_channel, settle, rate)
    if names := [room for room in settings.watched | settings.site_channels if not room.startswith("!")]:
        raise TriageError(f"{names[0]} is not a room's id, which starts with ! and is in the room's settings")
    run_until_stopped(run_matrix(settings, homeserver, token, invites_from or ()))


def _settings(
    db: Path | None,
    no_corpus: bool,
    watched: list[str] | None,
    site: list[str] | None,
    settle: float,
    rate: int,
) -> Settings:
    with open_knowledge(db, not no_corpus) as base:  # a wrong path fails now, not at the first question
        if not site and (db or base.site):
            warn("triage: the site's database will not be used, since no channel is allowed to see it")
    return Settings(db, not no_corpus, _ids(watched), _ids(site), settle, rate)


def _ids(options: list[str] | None) -> frozenset[str]:
    return frozenset(name for option in options or () for name in option.replace(",", " ").split())


def _secret(variable: str, needed: bool = True) -> str:
    """From the environment, since a command line is there for every user to read."""
    value = os.environ.pop(variable, "").strip()  # Bolt warns of a token that is left there
    if needed and not value:
        raise TriageError(f"set {variable} in the environment")
    if not (value.isascii() and value.isprintable()):
        raise TriageError(f"{variable} holds a character that no token has")
    return value
