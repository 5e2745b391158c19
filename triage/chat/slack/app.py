"""Slack's events and slash command, as messages for the bot."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from triage.chat.logs import LOG
from triage.chat.message import Attachment, Message
from triage.chat.running import ServingBot, with_retries
from triage.chat.service import NETWORK_ERRORS, Service
from triage.chat.slack.text import message_body, typed_text
from triage.errors import InputError

_USER_SUBTYPES = (None, "file_share", "thread_broadcast")  # other subtypes are edits, joins and bots


def error_code(error: SlackApiError) -> str:
    data = getattr(error.response, "data", None)
    return str(data.get("error")) if isinstance(data, dict) else "not an answer from Slack"


class SlackFront:
    def __init__(self, bot: ServingBot, client: AsyncWebClient, service: Service, user_id: str) -> None:
        self._bot = bot
        self._client = client
        self._service = service
        self._user_id = user_id

    def app(self, signing_secret: str = "") -> AsyncApp:
        """Builds the Bolt app. Listeners return at once, since Slack resends what is not acked in 3 s."""
        app = AsyncApp(name="kernel-triage", client=self._client, signing_secret=signing_secret)

        async def on_event(event: dict[str, Any]) -> None:
            if self._is_from_a_person(event):
                self._bot.start(self._answer_event(event))

        async def on_command(ack: AsyncAck, command: dict[str, Any]) -> None:
            await ack()
            self._bot.start(self._answer_command(command))

        app.event("app_mention")(on_event)
        app.event("message")(on_event)
        app.command(re.compile("/.+"))(on_command)  # by whatever name the workspace gave it
        return app

    def _is_from_a_person(self, event: Mapping[str, Any]) -> bool:
        by_person = event.get("user") not in (None, self._user_id) and not event.get("bot_id")
        return by_person and event.get("subtype") in _USER_SUBTYPES and "ts" in event

    def _message(self, event: Mapping[str, Any], channel: str) -> Message:
        text, thread = event.get("text") or "", event.get("thread_ts", "")
        mentioned = event.get("type") == "app_mention" or bool(re.search(f"<@{self._user_id}[|>]", text))
        return Message(
            # A mention comes as two events with two event ids, and a retry as more. All share this.
            id=event["ts"],
            channel=channel,
            sender=event.get("user", ""),
            text=typed_text(text),
            addressed=mentioned or event.get("channel_type") == "im",
            thread=thread,
            files=tuple(
                Attachment(file.get("name") or "", partial(self._download, file), file.get("mimetype") or "")
                for file in event.get("files") or ()
            ),
            sent=float(event["ts"]),
            parent=partial(self._first_of_thread, channel, thread) if thread else None,
        )

    async def _answer_event(self, event: Mapping[str, Any]) -> None:
        channel = event["channel"]
        if reply := await self._bot.reply_to(self._message(event, channel)):
            body = message_body(reply.sections)
            try:
                await with_retries(
                    lambda: self._client.chat_postMessage(channel=channel, thread_ts=reply.thread, **body)
                )
            except SlackApiError as error:
                LOG.error("Slack refused an answer in %s: %s", channel, error_code(error))

    async def _answer_command(self, command: Mapping[str, Any]) -> None:
        text = typed_text(command.get("text") or "")
        message = Message(
            command["trigger_id"],
            command["channel_id"],
            command["user_id"],
            text,
            addressed=True,
            command=True,
        )
        if reply := await self._bot.reply_to(message):
            body = message_body(reply.sections) | {"response_type": "ephemeral"}
            await with_retries(lambda: self._service.post_privately(command["response_url"], body))

    async def _first_of_thread(self, channel: str, thread: str) -> Message | None:
        try:
            found = await self._client.conversations_replies(channel=channel, ts=thread, limit=1)
        except SlackApiError as error:
            LOG.warning("Slack refused to show a thread in %s: %s", channel, error_code(error))
            return None
        except NETWORK_ERRORS:
            return None
        first = next(iter(found["messages"] or ()), None)
        return self._message(first, channel) if first and first.get("user") != self._user_id else None

    async def _download(self, file: Mapping[str, Any]) -> bytes:
        if not file.get("url_private"):  # an event from a channel shared with another workspace has only ids
            try:
                file = (await self._client.files_info(file=file.get("id", "")))["file"]
            except SlackApiError as error:
                raise InputError(f"Slack says {error_code(error)}") from error
            except NETWORK_ERRORS as error:
                raise InputError("the download failed") from error
        # Without files:read, Slack sends its login page with status 200.
        is_html = file.get("mimetype") == "text/html" or file.get("filetype") == "html"
        return await self._service.download(file.get("url_private") or "", html=is_html)
