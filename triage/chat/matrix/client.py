"""The bot as a Matrix user: it syncs, accepts invitations and posts."""

import hashlib
import uuid
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import nio

from kb.errors import TriageError
from triage.chat.logs import LOG, describe
from triage.chat.matrix.events import message_of, notice, parent_id
from triage.chat.message import Message, Settings
from triage.chat.recent import Recent
from triage.chat.running import Outage, ServingBot, with_retries
from triage.chat.service import NETWORK_ERRORS, Service

_POLL_MILLISECONDS = 30_000
_NOTHING = {"not_types": ["*"]}
_FILTER = {
    "presence": _NOTHING,
    "account_data": _NOTHING,
    "room": {"timeline": {"limit": 200}, "ephemeral": _NOTHING, "account_data": _NOTHING},
}
_ENCRYPTED = "I cannot read encrypted rooms. Invite me to a room that has encryption turned off."


async def run_matrix(settings: Settings, homeserver: str, token: str, inviters: Collection[str]) -> None:
    """Runs the bot until cancelled. `inviters` are users and servers; the default is the bot's server."""
    service = Service(homeserver, token)
    config = nio.AsyncClientConfig(max_timeouts=0, max_limit_exceeded=20, encryption_enabled=False)
    client = nio.AsyncClient(service.url, config=config)
    client.access_token = token
    try:
        async with ServingBot(settings) as bot:
            await _Front(bot, client, service, settings.watched, inviters).run()
    finally:
        await client.close()


class _Front:
    def __init__(
        self,
        bot: ServingBot,
        client: Any,
        service: Service,
        watched: Collection[str],
        inviters: Collection[str],
    ) -> None:
        self._bot = bot
        self._client = client
        self._service = service
        self._watched = watched
        self._inviters = inviters
        self._outage = Outage("the homeserver")
        self._warned_of_encryption = Recent()

    async def run(self) -> None:
        client = self._client
        client.user_id = (await self._call(client.whoami, starting=True)).user_id
        # What was said before the bot started may have been answered already. The filter is unique,
        # or Synapse would answer a quick restart from its cache, with the last start's place in the stream.
        first = _FILTER | {"room": {"timeline": {"limit": 1, "not_types": [uuid.uuid4().hex]}}}
        self._accept_invitations(await self._call(partial(client.sync, 1, first)))
        LOG.info("signed in as %s", client.user_id)
        while True:
            response = await self._call(partial(client.sync, _POLL_MILLISECONDS, _FILTER))
            self._accept_invitations(response)
            for room_id, room in response.rooms.join.items():
                self._read_timeline(room_id, [event.source for event in room.timeline.events])

    async def _call(self, request: Callable[[], Awaitable[Any]], starting: bool = False) -> Any:
        """Retries through an outage. nio keeps its stream position, so no event is missed or repeated."""
        while True:
            try:
                response = await request()
            except Exception as error:  # anyone can send an event that nio trips on
                is_network = isinstance(error, NETWORK_ERRORS)
                await self._outage.wait(type(error).__name__ if is_network else describe(error))
                continue
            if not isinstance(response, nio.ErrorResponse):
                self._outage.end()
                return response
            status = response.transport_response.status
            if status == 401:
                raise TriageError("the homeserver refused MATRIX_ACCESS_TOKEN")
            if starting and status < 500 and status != 429:
                raise TriageError(f"{self._service.url} does not answer as a homeserver (status {status})")
            await self._outage.wait(f"status {status}")

    def _accept_invitations(self, response: Any) -> None:
        user_id = self._client.user_id
        allowed = self._inviters or [user_id.partition(":")[2]]
        for room_id, room in response.rooms.invite.items():
            members = [event for event in room.invite_state if isinstance(event, nio.InviteMemberEvent)]
            # The invitation itself comes last. What precedes it is the inviting server's word.
            sender = next((event.sender for event in reversed(members) if event.state_key == user_id), "")
            if sender in allowed or sender.partition(":")[2] in allowed:
                self._bot.start(self._join(room_id))
            else:
                LOG.info("ignored an invitation from %s, whom --invites-from does not name", sender)

    async def _join(self, room_id: str) -> None:
        response = await with_retries(lambda: self._client.join(room_id), NETWORK_ERRORS)
        if isinstance(response, nio.ErrorResponse):
            LOG.warning("cannot join %s: %s", room_id, response.status_code)
        else:
            LOG.info("joined %s", room_id)

    def _read_timeline(self, room_id: str, events: list[Mapping[str, Any]]) -> None:
        user_id = self._client.user_id
        invitations = [
            number
            for number, event in enumerate(events)
            if event.get("state_key") == user_id and event.get("content", {}).get("membership") == "invite"
        ]
        # A room that was just joined comes with its history. Only what followed the invitation counts.
        for event in events[max(invitations, default=0) :]:
            if event.get("sender") == user_id:
                continue
            if event.get("type") == "m.room.encrypted" and self._warned_of_encryption.add(room_id):
                content = {"msgtype": "m.notice", "body": _ENCRYPTED, "m.mentions": {}}
                self._bot.start(self._send(room_id, event["event_id"], content))
            elif message := self._message(room_id, event):
                self._bot.start(self._answer(message))

    def _message(self, room_id: str, event: Mapping[str, Any]) -> Message | None:
        user_id, room = self._client.user_id, self._client.rooms[room_id]
        localpart = user_id[1:].partition(":")[0]
        names = (user_id, localpart, room.user_name(user_id) or localpart)
        is_message = event.get("type") == "m.room.message"
        if not is_message or not (message := message_of(event, room_id, names, self._service)):
            return None
        direct = room.member_count == 2 and room_id not in self._watched
        parent = partial(self._fetch, room_id, earlier) if (earlier := parent_id(event)) else None
        return replace(message, addressed=message.addressed or direct, parent=parent)

    async def _fetch(self, room_id: str, event_id: str) -> Message | None:
        try:
            response = await self._client.room_get_event(room_id, event_id)
        except NETWORK_ERRORS:
            return None
        found = isinstance(response, nio.RoomGetEventResponse)
        return self._message(room_id, response.event.source) if found else None

    async def _answer(self, message: Message) -> None:
        if reply := await self._bot.reply_to(message):
            await self._send(message.channel, message.id, notice(reply, message.id))

    async def _send(self, room_id: str, answered: str, content: Mapping[str, Any]) -> None:
        # The server posts once for each transaction id, so trying again is safe.
        transaction = hashlib.sha256(answered.encode()).hexdigest()

        async def send() -> Any:
            response = await self._client.room_send(room_id, "m.room.message", content, transaction)
            if response.transport_response.status >= 500:
                raise ConnectionError
            return response

        response = await with_retries(send, NETWORK_ERRORS)
        if isinstance(response, nio.ErrorResponse):
            LOG.error("the homeserver refused an answer in %s: %s", room_id, response.status_code)
