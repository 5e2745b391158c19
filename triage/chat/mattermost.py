"""Mattermost's slash command and outgoing webhook, and with a bot account, its files and threads."""

import asyncio
import hashlib
import hmac
import json
import re
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import parse_qsl

import aiohttp
from aiohttp import web

from kb.errors import TriageError
from triage.chat.intent import without_trigger
from triage.chat.layout import Markup, render
from triage.chat.logs import LOG
from triage.chat.message import Attachment, Message, Reply, Settings, remark
from triage.chat.recent import Recent
from triage.chat.running import Outage, ServingBot, with_retries
from triage.chat.service import NETWORK_ERRORS, TIMEOUT, Service
from triage.chat.webhooks import serve
from triage.render.markdown import code_span
from triage.render.rows import Section

COMMAND_SECONDS = 2.5  # a later answer goes to the command's response_url
_WEBHOOK_SECONDS = 25  # the server waits 30 by default
_ID = re.compile(r"[a-z0-9]{26}")
_MARKDOWN = Markup(partial(re.sub, r"[\[\]<>|&!]", r"\\\g<0>"), code_span, "**{}**".format, str, "- ")


def markdown(sections: Sequence[Section]) -> str:
    # The server makes a link of <a|b> in a webhook's answer, even within code.
    return re.sub(r"(<[^\n<|>]+)\|(?=[^|\n>]+>)", "\\1\N{BROKEN BAR}", render(sections, _MARKDOWN))


async def run_mattermost(
    settings: Settings, url: str, tokens: Sequence[str], bot_token: str, host: str, port: int
) -> None:
    """Runs the bot until cancelled. `tokens` are those that Mattermost sends; `bot_token` may be empty."""
    service = Service(url, bot_token)
    account = _Account(service, bot_token) if bot_token else None
    if account:
        await account.sign_in()
    async with ServingBot(settings) as bot:
        front = _Front(bot, service, tokens, account)
        await serve(host, port, "/mattermost", front.is_authentic, front.handle)


class _Account:
    """A REST API client, for a post's thread and files. A webhook gives only the text."""

    def __init__(self, service: Service, token: str) -> None:
        self._service = service
        self._headers = {"Authorization": f"Bearer {token}"}
        self.user_id = ""

    async def call(self, path: str, body: Mapping[str, str] | None = None) -> Any:
        url, method = f"{self._service.url}/api/v4/{path}", "POST" if body else "GET"
        async with (
            aiohttp.ClientSession(timeout=TIMEOUT, headers=self._headers, raise_for_status=True) as session,
            session.request(method, url, json=body, allow_redirects=False) as response,
        ):
            return await response.json()

    async def sign_in(self) -> None:
        outage = Outage("Mattermost")
        while not self.user_id:
            try:
                self.user_id = (await self.call("users/me"))["id"]
            except NETWORK_ERRORS as error:
                if isinstance(error, aiohttp.ClientResponseError) and error.status < 500:
                    problem = f"status {error.status}; check --url and MATTERMOST_BOT_TOKEN"
                    raise TriageError(f"cannot sign in to Mattermost: {problem}") from error
                await outage.wait(type(error).__name__)

    async def post(self, post_id: str) -> Mapping[str, Any]:
        """Returns a post, or an empty mapping if it cannot be fetched."""
        try:
            found: Mapping[str, Any] = await self.call(f"posts/{post_id}") if _ID.fullmatch(post_id) else {}
        except NETWORK_ERRORS as error:
            LOG.warning("cannot read a post (%s)", getattr(error, "status", type(error).__name__))
            return {}
        return found

    def files(self, ids: Sequence[str]) -> tuple[Attachment, ...]:
        return tuple(
            Attachment(
                f"file {number}", partial(self._service.download, f"{self._service.url}/api/v4/files/{id}")
            )
            for number, id in enumerate(filter(_ID.fullmatch, ids), 1)
        )

    async def message(self, post_id: str) -> Message | None:
        post = await self.post(post_id)
        if post.get("user_id") in (None, self.user_id):
            return None
        files = self.files(post.get("file_ids") or ())
        return Message(post_id, post["channel_id"], post["user_id"], post["message"], files=files)


class _Front:
    def __init__(
        self, bot: ServingBot, service: Service, tokens: Sequence[str], account: _Account | None
    ) -> None:
        self._bot = bot
        self._service = service
        self._digests = [_digest(token) for token in tokens]
        self._account = account
        self._sent = Recent(1000)

    def is_authentic(self, request: web.Request, body: bytes) -> bool:
        given = _digest(_fields(request, body).get("token", ""))
        return sum(hmac.compare_digest(given, digest) for digest in self._digests) > 0

    async def handle(self, request: web.Request, body: bytes) -> web.Response:
        fields = _fields(request, body)
        if missing := [name for name in ("channel_id", "user_id") if not fields.get(name)]:
            return web.Response(status=400, text=f"the request has no {missing[0]}\n")
        return web.json_response(await (self._command if fields.get("command") else self._webhook)(fields))

    async def _command(self, fields: Mapping[str, str]) -> dict[str, object]:
        message = replace(_message(fields, "trigger_id"), addressed=True, command=True)
        if self._account and (root := fields.get("root_id")):
            message = replace(message, thread=root, parent=partial(self._account.message, root))
        answer = self._bot.start(self._bot.reply_to(message))
        if (await asyncio.wait([answer], timeout=COMMAND_SECONDS))[0]:
            return _private(answer.result())

        async def answer_later() -> None:
            body = _private(await answer)
            await with_retries(lambda: self._service.post_privately(fields.get("response_url", ""), body))

        self._bot.start(answer_later())
        return {"response_type": "ephemeral", "text": "Still reading that; the answer will follow."}

    async def _webhook(self, fields: Mapping[str, str]) -> dict[str, object]:
        message, trigger = _message(fields, "post_id"), fields.get("trigger_word", "")
        if _digest(message.text) in self._sent or (self._account and message.sender == self._account.user_id):
            return {}
        text, addressed = without_trigger(message.text)
        if trigger and not addressed and text.lstrip().startswith(trigger):
            text, addressed = text.lstrip().removeprefix(trigger), True
        message = replace(message, text=text, addressed=addressed, watched=True)
        if self._account:
            self._bot.start(self._answer_as(self._account, message, fields.get("file_ids", "")))
            return {}
        answer = self._bot.start(self._bot.reply_to(message))
        if (await asyncio.wait([answer], timeout=_WEBHOOK_SECONDS))[0]:
            reply = answer.result()
        else:
            reply = (
                Reply(remark("That took too long. Try the slash command."), message.id) if addressed else None
            )
        return {"response_type": "comment", "text": self._render(reply)} if reply else {}

    async def _answer_as(self, account: _Account, message: Message, file_ids: str) -> None:
        root = (await account.post(message.id)).get("root_id", "")
        parent = partial(account.message, root) if root else None
        message = replace(message, thread=root, files=account.files(file_ids.split(",")), parent=parent)
        if reply := await self._bot.reply_to(message):
            post = {"channel_id": message.channel, "root_id": reply.thread, "message": self._render(reply)}
            await with_retries(lambda: account.call("posts", post))

    def _render(self, reply: Reply) -> str:
        """Renders a reply and records its text: it is posted as the webhook's creator, not as the bot."""
        text = markdown(reply.sections)
        self._sent.add(_digest(text))
        return text


def _message(fields: Mapping[str, str], id_field: str) -> Message:
    message_id, stamp = fields.get(id_field) or uuid.uuid4().hex, fields.get("timestamp", "")
    sent = float(stamp) if stamp.isdecimal() else 0
    return Message(message_id, fields["channel_id"], fields["user_id"], fields.get("text", ""), sent=sent)


def _private(reply: Reply | None) -> dict[str, object]:
    text = markdown(reply.sections) if reply else ""
    return {"response_type": "ephemeral", "text": text, "skip_slack_parsing": True}


def _fields(request: web.Request, body: bytes) -> dict[str, str]:
    """Parses a form or a JSON object. Any other body gives an empty dict."""
    try:
        if request.content_type != "application/json":
            return dict(parse_qsl(body.decode(), max_num_fields=2000))
        return {name: str(value) for name, value in json.loads(body).items() if isinstance(value, str | int)}
    except (ValueError, AttributeError, RecursionError):
        return {}


def _digest(text: str) -> bytes:
    """Hashes text to a fixed length, so that comparing tokens does not leak their length."""
    return hashlib.sha256(text.strip().encode("utf-8", "replace")).digest()
