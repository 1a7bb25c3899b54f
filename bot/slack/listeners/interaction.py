"""One thing that a person did in Slack, and the ways of answering them alone."""

import asyncio
import hashlib
import json
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

from redis.exceptions import RedisError

from bot.core.errors import Refusal
from bot.core.i18n import N_, _
from bot.engine.engine import Gone, Terms
from bot.slack.client.api import PATIENCE_S, Json, SlackError
from bot.slack.delivery.obstacles import mark_as_lost
from bot.slack.delivery.receipts import Receipt
from bot.slack.views.blocks import Ref, modal, safe, section
from bot.slack.views.form_fields import Submission
from bot.slack.views.private import given_back
from bot.slack.views.text import decode, fallback
from bot.slack.workspace import Workspace
from bot.table.action import Action, AnyAction, Args
from bot.table.models import Person
from bot.table.public_view import PublicRoundtable
from bot.table.roundtable import Roundtable

FORM_WAIT_S = 2  # A trigger lasts 3 s.
TRIGGER_LIFE_S = 2.5  # What is left of those 3 s, once the request has come and the answer has to travel.
LOOKUP_S = 1
NO_STORE = N_("Roundtable can't reach its storage just now. Try again in a minute.")


@dataclass
class Interaction:
    """One request from Slack: who sent it, which roundtable it is about, and how to answer that person."""

    space: Workspace
    body: Json
    thread_is_gone: bool = False  # If so, notes go to the channel, since nobody could see them in the thread.
    received_at: float = field(default_factory=time.monotonic)
    trigger_used: bool = False
    took_effect: bool = False  # What the person asked for is stored, whatever fails after this.
    collected: list[Json] | None = None  # While this is a list, what is shown goes into it instead.

    @property
    def is_command(self) -> bool:
        """A stored command lacks its `command` field, and a bare one may lack `text`."""
        return "user_id" in self.body

    @property
    def action(self) -> Json:
        """The button, menu or search box that was used."""
        return dict(self.body["actions"][0])

    @property
    def value(self) -> str:
        """What that button or the chosen entry of that menu carries, or what was typed into that box."""
        return (self.action.get("selected_option") or self.action).get("value") or ""

    @property
    def container(self) -> Json:
        """Where the clicked message is. It is empty for other requests."""
        return dict(self.body.get("container", {}))

    @property
    def event(self) -> Json:
        """If a direct message's text was edited, this is that message, in the form in which an edited mention comes."""
        event: Json = self.body.get("event", {})
        before, after = event.get("previous_message"), event.get("message")
        if before and after and "edited" in after and before.get("text") != after.get("text"):
            return {"channel": event["channel"], "channel_type": event.get("channel_type"), **after}
        return event

    @cached_property
    def ref(self) -> Ref:
        """What the pressed button, the chosen entry of a menu, or else the submitted form, carries."""
        return Ref.parse(self.value if "actions" in self.body else self.body["view"]["private_metadata"])

    @property
    def user_id(self) -> str:
        """Empty for an event from an app."""
        return str(
            self.body.get("user_id") or self.event.get("user") or self.body.get("user", {}).get("id", "")
        )

    @property
    def channel_id(self) -> str:
        return str(self.body.get("channel_id") or self.event.get("channel") or self.body["channel"]["id"])

    @property
    def request_id(self) -> str:
        """Tells this request from all others. It differs from `table_id` only for a click inside a view."""
        return _short_hash(self.body.get("event_id") or self.body["trigger_id"])

    @property
    def table_id(self) -> str:
        """The id for a roundtable that this starts. It is the same if Slack delivers the request again."""
        if "ts" in self.event:  # A mention, which comes again with a new event id whenever it is edited.
            return _short_hash(f"{self.channel_id}:{self.event['ts']}")
        view_id = self.body.get("view", {}).get("id")
        return _short_hash(view_id) if view_id else self.request_id

    async def person(self) -> Person:
        user = self.body.get("user", {})
        team = user.get("team_id") or self.event.get("user_team") or self.event.get("team")
        name = self.body.get("user_name") or user.get("username", "")
        person = await self.space.directory.person(
            self.user_id, name=name, team_id=team or self.body.get("team_id", "")
        )
        may_spend = not person.external or self.space.engine.config.limits.allow_external_users
        return person.model_copy(update={"may_spend": may_spend})

    async def typed(self) -> str:
        """The text of a slash command or of a mention, to give back, with the names that Slack turned into ids."""
        text = self.body.get("text") or self.event.get("text", "")
        with suppress(RedisError):  # The words must come back even when the storage is what failed.
            return await self.space.directory.decoded(text)
        return decode(text)

    async def locale(self) -> str | None:
        """The catalogue for what this person alone is shown."""
        return await self.space.directory.locale(self.user_id) if self.user_id else None

    async def table(self) -> Roundtable:
        """The roundtable, if this person can still see its channel. A form or the Home tab can outlast that."""
        with self._noting_loss():
            table = await self.space.engine.get(self.ref.id)
        assert table.channel
        # A click on a message in a public channel shows by itself that the person sees it.
        if table.channel.private or self.container.get("channel_id") != table.channel.id:
            await self.ensure_can_see(table.channel.id)
        return table

    async def ensure_can_see(self, channel_id: str) -> None:
        directory = self.space.directory
        facts = await directory.channel(channel_id)
        if facts is None or not await directory.can_see(self.user_id, facts.channel):
            raise Refusal(_("You or I can no longer see that channel, so nothing was done."))

    async def checked(self, action: AnyAction) -> Roundtable:
        """The roundtable, if this person may take this action on it now."""
        table = await self.table()
        action.check(table, await self.person(), self.ref.step)
        return table

    async def perform(
        self, action: Action[*Args], *arguments: *Args, overrules_credential_check: bool = False
    ) -> Roundtable:
        """Take an action in this person's name, at the step that their button or form was drawn at."""
        await self.table()
        by = await self.person()
        terms = Terms(step=self.ref.step, overrules_credential_check=overrules_credential_check)
        with self._noting_loss():
            table = await self.space.engine.perform(self.ref.id, action, by, *arguments, **terms)
        self.took_effect, self.thread_is_gone = True, table.deleted
        return table

    async def open(self, view: Json) -> str:
        """Open a dialog, and return its id. Slack allows one for each request, and only at once."""
        self.trigger_used = True
        if (tab := self.body.get("view", {})).get("type") == "home" and "private_metadata" in view:
            ref = Ref.parse(view["private_metadata"])
            ref.home = tab.get("private_metadata", "")
            view = view | {"private_metadata": str(ref)}
        reply = await self.space.api.call_with_retry(
            "views.open", within_s=FORM_WAIT_S, trigger_id=self.body["trigger_id"], view=view
        )
        return str(reply["view"]["id"])

    async def redraw(self, view_id: str, view: Json, *, within_s: float = PATIENCE_S) -> None:
        with suppress(SlackError):  # They may have closed it already.
            await self.space.api.call_with_retry(
                "views.update", within_s=within_s, view_id=view_id, view=view
            )

    async def tell(self, text: str, *, give_back: str = "") -> None:
        """Say something privately. `give_back` is what the person typed, so that they need not type it again."""
        for blocks in given_back(safe(text), give_back):
            await self.show(blocks)

    async def show(self, blocks: list[Json]) -> None:
        """Show something to this person alone, as near as possible to where they acted."""
        is_in_view = "view" in self.body and "trigger_id" in self.body and not self.body.get("response_url")
        if self.collected is not None:
            self.collected += blocks
        elif not is_in_view:
            await self._show_in_channel(blocks)
        elif self.trigger_used or time.monotonic() - self.received_at > TRIGGER_LIFE_S:
            await self._post_dm(blocks=blocks)
        else:
            await self.open(modal("Roundtable", blocks))

    async def _show_in_channel(self, blocks: list[Json]) -> None:
        api, url = self.space.api, self.body.get("response_url")
        thread_ts = self.container.get("thread_ts") or self.event.get("thread_ts")
        note: Json = {"blocks": blocks}
        if thread_ts and not self.thread_is_gone:
            note["thread_ts"] = thread_ts
        if not url:
            await api.call_with_retry(
                "chat.postEphemeral", channel=self.channel_id, user=self.user_id, **note
            )
            return
        if "thread_ts" in note:  # Slack promises to keep a note in its thread only through this method.
            with suppress(SlackError):
                await api.call("chat.postEphemeral", channel=self.channel_id, user=self.user_id, **note)
                return
        # The address works even where the bot is not a member.
        await api.respond(url, {"response_type": "ephemeral", "replace_original": False, **note})

    async def hand_over(self, name: str, text: str, note: str) -> None:
        """Send this person a file in a DM."""
        api, data = self.space.api, text.encode()
        dm = await self._post_dm(text=fallback(note))
        place = await api.call_with_retry("files.getUploadURLExternal", filename=name, length=len(data))
        await self._keep_receipt(*Receipt.of_dm(dm, file=place["file_id"]))
        await api.post_to(place["upload_url"], data=data)
        files = json.dumps([{"id": place["file_id"]}])
        await api.call_with_retry("files.completeUploadExternal", files=files, channel_id=dm["channel"])

    async def dismiss(self) -> None:
        """Take away the private message whose button was pressed."""
        if self.container.get("is_ephemeral"):
            with suppress(SlackError):
                await self.space.api.respond(self.body["response_url"], {"delete_original": True})

    async def reset_menu(self) -> None:
        """A select keeps showing its last choice, which cannot be chosen again, until its block has a new id."""
        blocks = self.body.get("message", {}).get("blocks", [])
        rows = [block for block in blocks if block["type"] == "actions"]
        # With a second row, the menu stands in a synthesis that is about to be amended. This copy could undo that.
        if len(rows) != 1:
            return
        rows[0]["block_id"] = self.request_id
        with suppress(SlackError):
            await self.space.api.respond(
                self.body["response_url"], {"replace_original": True, "blocks": blocks}
            )

    async def _post_dm(self, **content: Any) -> Json:
        posted = await self.space.api.call_with_retry("chat.postMessage", channel=self.user_id, **content)
        with suppress(RedisError, Refusal):  # The note may be that Redis is down, or the button unknown.
            await self._keep_receipt(*Receipt.of_dm(posted))
        return posted

    async def _keep_receipt(self, key: str, receipt: Receipt) -> None:
        """Deleting the roundtable takes down what has a receipt."""
        await self.space.engine.store.add_receipt(self.ref.id, key, receipt.encode())

    @contextmanager
    def _noting_loss(self) -> Iterator[None]:
        try:
            yield
        except Gone as gone:
            self.thread_is_gone = not gone.lost
            if gone.lost and (root_ts := self.container.get("thread_ts") or self.container.get("message_ts")):
                span = {"oldest": root_ts, "latest": root_ts, "inclusive": "true"}
                self.space.engine.spawn(
                    mark_as_lost(self.space.api, self.channel_id, self.ref.id, str(gone), **span)
                )
            raise

    async def offered_words(self) -> str:
        """The words of the mention whose offer holds the pressed button."""
        words = await self.space.engine.cache.get(self.ref.key)
        if words is None:
            raise Refusal(_("That offer has lapsed. Mention me again, or use the buttons in the thread."))
        return words


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


async def open_when_ready(act: Interaction, dialog: Awaitable[Json]) -> None:
    """A dialog has to open within 3 s. If the look-ups are slow, it opens empty and is filled afterwards."""
    view = act.space.engine.spawn(_or_why_not(dialog))
    await asyncio.wait([view], timeout=LOOKUP_S)
    if view.done():
        await act.open(view.result())
    else:
        view_id = await act.open(_saying(_("One moment…")))
        await act.redraw(view_id, await view)


async def _or_why_not(dialog: Awaitable[Json]) -> Json:
    try:
        return await dialog
    except Refusal as refusal:
        return _saying(safe(str(refusal)))
    except SlackError:
        return _saying(_("Slack did not say who is in that channel. Please try again."))
    except RedisError:
        return _saying(_(NO_STORE))


def _saying(text: str) -> Json:
    return modal("Roundtable", [section(text)])


A = TypeVar("A")
Handler = Callable[[Interaction], Awaitable[None]]
FormHandler = Callable[[Interaction, Submission], Awaitable[None]]
MoreFields = Callable[[Interaction], Awaitable[list[Json]]]  # The fields behind a form's More button.
Show = Callable[[Interaction, Roundtable], Awaitable[None]]


@dataclass(frozen=True)
class ActionForm(Generic[A]):
    """The modal for one action. The action's rules are checked when it opens, and again when it is submitted."""

    id: str  # Slack's callback id.
    action: Action[A]
    show: Show
    read: Callable[[Interaction, Submission], Awaitable[A]]
    on_home: bool = False  # The Home tab can open it, and so is drawn again after a submission.
    more: MoreFields | None = None


def showing(draw: Callable[[PublicRoundtable, str], Json]) -> Show:
    """For a form that is drawn from the public roundtable and the id of the user who opens it."""

    async def show(act: Interaction, table: Roundtable) -> None:
        await act.open(draw(PublicRoundtable.of(table), act.user_id))

    return show
