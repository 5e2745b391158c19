import gzip
import socket
from contextlib import ExitStack, contextmanager
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.web.samples import HANG, oops
from triage.errors import FloodError
from triage.serving.floods import Rates, Slots
from triage.web.settings import MOST_LARGE, MOST_OPEN_PER_CLIENT, SMALL_BYTES, Settings, Source

WRITES = ("/api/v1/entries", "/api/v1/entries/lu-15824/confirm", "/api/v1/entries/lu-15824/reject")
READS = ("/api/v1/entries", "/api/v1/search?q=x", "/api/v1/entries/x", "/page/entries/x")


@contextmanager
def unfinished(server, length, sent=b"", extra=""):
    """A request that has not sent all its body."""
    address = urlsplit(server.url)
    with socket.create_connection((address.hostname, address.port), timeout=60) as connection:
        head = f"POST /api/v1/triage HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n{extra}\r\n"
        connection.sendall(head.encode() + sent)
        yield connection


def first_refusal(send):
    """The server needs a moment to take in what other connections have sent."""
    return next((response for _ in range(200) if (response := send()).status_code == 429), None)


@pytest.mark.parametrize("path", WRITES)
def test_writes_need_the_token_in_its_header(server, path):
    for options in (
        {},
        {"headers": {"Authorization": f"Bearer {server.token[:-1]}"}},
        {"headers": {"Authorization": "Bearer é".encode()}},
        {"headers": {"Cookie": f"token={server.token}"}},
        {"params": {"token": server.token}},
    ):
        response = server.http.post(path, content=HANG, **options)
        assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")


def test_a_read_token_locks_reads_and_cannot_write(locked):
    reader = {"Authorization": "Bearer read-0123456789abcdef"}
    assert {locked.http.get(path).status_code for path in READS} == {401}
    assert {
        locked.http.post(path, content=HANG).status_code for path in ("/api/v1/triage", "/page/answer")
    } == {401}
    assert locked.triage(HANG, headers=reader).status_code == 200
    assert {locked.http.post(path, content=HANG, headers=reader).status_code for path in WRITES} == {403}
    assert locked.http.get("/").status_code == 200


@pytest.mark.parametrize(
    "headers",
    [{"Host": "rebound.test"}, {"Host": "localhost.rebound.test"}, {"X-Forwarded-For": "192.0.2.1"}],
)
def test_another_name_or_a_proxy_needs_a_token(server, headers):
    assert server.triage(HANG, headers=headers).status_code == 401
    assert server.triage(HANG, headers=headers | server.writer).status_code == 200


def test_off_loopback_a_local_host_header_earns_nothing(tmp_path):
    from triage.web.access import Access, granted

    settings = Settings(Source(tmp_path), loopback=False, token="t" * 16)
    assert granted(settings, {"host": "localhost"}) is Access.NONE
    assert (
        granted(Settings(Source(tmp_path)), {"host": "localhost", "authorization": "Bearer "}) is Access.READ
    )


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.test"},
        {"Origin": "null"},
        {"Origin": "http://["},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_sites_page_is_refused_even_with_the_token(server, headers):
    for path in (*WRITES, "/api/v1/triage"):
        response = server.http.post(path, content=HANG, headers=headers | server.writer)
        assert response.status_code == 403 and "access-control-allow-origin" not in response.headers


def test_with_no_token_it_is_read_only_local_and_can_limit_the_rate(serving):
    with serving("--no-corpus", "--rate", "4") as server:
        write = server.http.post(WRITES[1], content=HANG, headers={"Authorization": "Bearer"})
        assert write.status_code == 403 and "read-only" in write.json()["error"]
        assert server.http.get("/", headers={"Host": "rebound.test"}).status_code == 403
        refused = first_refusal(lambda: server.http.get("/"))
        assert 1 <= int(refused.headers["retry-after"]) <= 15
    assert server.process.returncode in (0, 130)


@pytest.mark.parametrize("extra", ["", "Expect: 100-continue\r\n"])
def test_413_comes_before_any_of_the_body(server, extra):
    with unfinished(server, 1 << 40, extra=extra) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_413_reaches_clients_that_send_everything_first(server):
    assert server.triage(b"x" * (1 << 20) for _ in range(5)).status_code == 413
    with pytest.raises(HTTPError, match="413"):
        build_opener(ProxyHandler({})).open(f"{server.url}/api/v1/triage", b"x" * (20 << 20))


def test_the_limit_is_on_the_decompressed_size(server):
    filler = "Mar  3 10:00:01 node1 sshd[1]: session opened\n"
    assert server.verdict(gzip.compress((filler * 20_000 + HANG).encode())) == "known"
    bomb = gzip.compress(filler.encode() * 100_000)
    for path in ("/api/v1/triage", "/page/answer", WRITES[1]):
        for body in (bomb, gzip.compress(bomb)):
            response = server.http.post(path, content=body, headers=server.writer)
            assert response.status_code == 413 and "4 MiB" in response.json()["error"]


def test_wrappings_that_are_not_read_are_named(server):
    assert server.triage(HANG, headers={"Content-Encoding": "br"}).status_code == 415
    assert "--data-binary" in server.http.post("/api/v1/triage", files={"log": HANG}).json()["error"]


def test_large_uploads_cannot_crowd_out_small_ones(server):
    large = b"x\n" * SMALL_BYTES
    with ExitStack() as held:
        for _ in range(MOST_LARGE):
            held.enter_context(unfinished(server, 2 * len(large), large))
        assert server.verdict(HANG) == "known"
        assert "large uploads" in first_refusal(lambda: server.triage(large)).json()["error"]


def test_a_flood_of_open_requests_gets_429_until_it_ends(locked):
    with ExitStack() as held:
        for _ in range(MOST_OPEN_PER_CLIENT):
            held.enter_context(unfinished(locked, 10, extra=f"Authorization: Bearer {locked.token}\r\n"))
        assert first_refusal(lambda: locked.http.get("/")).headers["retry-after"] == "1"
    assert any(locked.http.get("/").status_code == 200 for _ in range(200))


def test_a_body_that_stalls_is_given_up(tmp_path):
    anyio = pytest.importorskip("anyio")
    guard = pytest.importorskip("triage.web.guard")
    scope = {"type": "http", "method": "POST", "path": "/api/v1/triage", "headers": [(b"host", b"localhost")]}
    sent = []

    async def send(message):
        sent.append(message)

    anyio.run(
        guard.Guard(None, Settings(Source(tmp_path), body_seconds=0.01)), scope, anyio.sleep_forever, send
    )
    assert sent[0]["status"] == 408


def test_pastes_searches_and_tokens_are_neither_stored_nor_logged(server):
    assert server.triage(oops("bilby"), headers=server.writer).status_code == 200
    assert server.http.post("/page/answer", content=oops("bilby")).status_code == 200
    assert server.http.get("/api/v1/search?q=bilby").status_code == 200
    kept = b"".join(file.read_bytes() for file in server.db.parent.rglob("*") if file.is_file())
    assert b"Serving on" in kept and b"bilby" not in kept and server.token.encode() not in kept


def test_a_rate_is_each_clients_own_and_recovers():
    now = [0.0]
    rates = Rates(lambda: now[0])
    for client in "aab":
        rates.spend(client, 2)
    with pytest.raises(FloodError) as refused:
        rates.spend("a", 2)
    assert refused.value.retry_seconds == 30
    now[0] = 30
    rates.spend("a", 2)
    with pytest.raises(FloodError):
        rates.spend("a", 2)


def test_one_client_cannot_take_every_slot():
    slots = Slots("requests", 2, 1)
    with slots.hold("a"):
        with pytest.raises(FloodError), slots.hold("a"):
            pass
        with slots.hold("b"), pytest.raises(FloodError), slots.hold("c"):
            pass
