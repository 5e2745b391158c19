"""Binds the address, refuses an unsafe set-up, and runs the application."""

import ipaddress
import socket
from dataclasses import replace

import uvicorn

from kb.errors import TriageError
from triage.web.app import create_app
from triage.web.settings import Settings

_BACKLOG = 1024
_SHUTDOWN_SECONDS = 5


def listen(host: str, port: int, settings: Settings) -> tuple[socket.socket, Settings]:
    """Binds the address. Returns the socket, and settings that record whether it is loopback."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError) as error:
        raise TriageError(f"--host: cannot find the address {host!r}") from error
    loopback = ipaddress.ip_address(address[0]).is_loopback
    if not loopback and not (settings.token or settings.read_token):
        raise TriageError(
            f"{host} can be reached from other machines, so it needs a token:"
            " set TRIAGE_TOKEN or TRIAGE_READ_TOKEN, or give --token-file"
        )
    listener = socket.socket(family, kind, protocol)  # asyncio turns Nagle off only if the protocol is named
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen(_BACKLOG)
    except OSError as error:
        listener.close()
        raise TriageError(f"cannot listen on {host} port {port}: {error.strerror}") from error
    return listener, replace(settings, loopback=loopback)


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def make_server(settings: Settings) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(settings),
        log_level="warning",
        access_log=False,  # a search's words are often a line of someone's log
        server_header=False,
        ws="none",
        backlog=_BACKLOG,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)
