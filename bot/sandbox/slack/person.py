"""A person at Slack's client. What they do reaches the app as the payloads that Slack would send."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from bot.sandbox.slack import api, forms, reading, wire
from bot.sandbox.slack.errors import CannotDo, SlackError
from bot.sandbox.slack.link import Ack, Link
from bot.sandbox.slack.model import (
    APP_ID,
    BOT_USER_ID,
    ENTERPRISE_ID,
    TEAM_ID,
    Channel,
    Content,
    File,
    Message,
    User,
    View,
)
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import Workspace

TEAM_DOMAIN = "standin"

# A control's label, block id or action id, or its block id and action id together.
Name = str | tuple[str, str]


class Person:
    """One user of the stand-in, with a method for each thing that they can do in Slack."""

    def __init__(self, user: User, space: Workspace, link: Link) -> None:
        self.user = user
        self.id = user.id
        self.name = user.name
        self._space = space
        self._link = link

    def __repr__(self) -> str:
        return f"<Person {self.name}>"

    @property
    def modal(self) -> View | None:
        return self.user.modals[-1] if self.user.modals else None

    @property
    def home(self) -> View | None:
        return self.user.home

    @property
    def ephemerals(self) -> list[Message]:
        return list(self.user.ephemerals)

    def can_see(self, channel: Channel) -> bool:
        is_full_member = not self.user.guest and self.user.team_id == channel.team_id
        return self.id in channel.members or (channel.kind == "public_channel" and is_full_member)

    async def command(self, channel: Channel, text: str = "") -> Ack:
        """Run the app's slash command. `text` may start with the command or leave it out."""
        self._enter_channel(channel)
        command = self._space.manifest["features"]["slash_commands"][0]["command"]
        text = re.sub(rf"^{command}(\s|$)", "", text).strip()
        response_url = self._space.new_response_url(self.user, channel)
        payload = {
            "command": command,
            "text": reading.encode(text, self._space.names, in_command=True),
            "team_id": TEAM_ID,
            "team_domain": TEAM_DOMAIN,
            "api_app_id": APP_ID,
            "channel_id": channel.id,
            "channel_name": wire.channel_name(channel),
            "user_id": self.id,
            "user_name": self.user.handle,
            "is_enterprise_install": "false",
            "response_url": response_url,
            "trigger_id": self._space.new_trigger(self.user),
        }
        ack = await self._link.send("slash_commands", payload)
        error = ack.error
        if ack.body.get("text") or ack.body.get("blocks"):
            try:
                self._space.answer(self.user, channel, ack.body)
            except SlackError as refusal:
                self._space.log("ack", ack.body, refusal)
                error = refusal.code
        if error:
            self._space.post_ephemeral(
                channel, self.user, Content(f'{command} failed with the error "{error}"')
            )
        return Ack(ack.sent_at, ack.latency, ack.body, error)

    async def say(
        self,
        channel: Channel,
        text: str,
        thread_ts: str | None = None,
        files: Sequence[tuple[str, bytes] | File] = (),
        *,
        blocks: Sequence[Json] = (),
        attachments: Sequence[Json] = (),
    ) -> Message:
        """Post a message. A pasted table or a forwarded message is in `attachments` or `blocks`, never in the text."""
        self._enter_channel(channel)
        content = Content(reading.encode(text, self._space.names), expanded=list(blocks))
        attached = [
            file if isinstance(file, File) else self._space.new_file(self.user, *file) for file in files
        ]
        message = self._space.post(
            channel, self.id, content, thread_ts, attached=attached, attachments=list(attachments)
        )
        await self._report_mention(message)
        await self._report_direct(
            channel, wire.message(self._space, message) | ({"subtype": "file_share"} if files else {})
        )
        return message

    async def _report_direct(self, channel: Channel, event: Json) -> None:
        subscribed = self._space.manifest["settings"]["event_subscriptions"]["bot_events"]
        if channel.kind == "im" and channel.has_bot and "message.im" in subscribed:
            place = {"type": "message", "channel": channel.id, "channel_type": "im", "event_ts": event["ts"]}
            await self._link.send_event(event | place)

    async def _report_mention(self, message: Message, **more: object) -> None:
        channel = message.channel
        if channel.has_bot and not channel.is_dm and BOT_USER_ID in reading.mentions(message.text):
            event = wire.message(self._space, message) | {
                "type": "app_mention",
                "channel": channel.id,
                "event_ts": message.ts,
                "user_team": self.user.team_id,
            }
            await self._link.send_event(event | more, shared=channel.shared)

    def invite_bot(self, channel: Channel) -> None:
        self._enter_channel(channel)
        if channel.is_dm:
            raise CannotDo("An app cannot be invited to a direct message.")
        if not channel.has_bot:
            channel.members.append(BOT_USER_ID)

    def delete(self, message: Message) -> None:
        self._space.delete(message)

    async def open_home(self) -> Ack:
        event: Json = {"type": "app_home_opened", "user": self.id, "tab": "home", "channel": f"D{self.id}"}
        if self.home:
            event["view"] = wire.view(self._space, self.home)
        return await self._link.send_event(event | {"event_ts": self._space.new_ts()})

    async def shortcut(self, message: Message, callback_id: str) -> Ack:
        if all(
            known["callback_id"] != callback_id for known in self._space.manifest["features"]["shortcuts"]
        ):
            raise CannotDo(f"The manifest has no shortcut {callback_id!r}.")
        return await self._interact(
            "message_action",
            self._place(message),
            callback_id=callback_id,
            message_ts=message.ts,
            action_ts=self._space.new_ts(),
            response_url=self._space.new_response_url(self.user, message.channel),
        )

    async def click(self, surface: Message | View, label: Name) -> Ack:
        """Press a button, and confirm if it asks."""
        buttons = [control for control in reading.controls(surface.blocks) if control[1]["type"] == "button"]
        block, button = forms.find(buttons, label)
        action = {key: value for key, value in button.items() if key != "confirm"}
        return await self._act(surface, block, button, action)

    async def enter(self, surface: Message | View, label: Name, value: object) -> Ack:
        """Use a field that acts at once: a menu outside a form, or an input with `dispatch_action`."""
        block, element = forms.find(forms.fields(surface.blocks), label)
        if block["type"] == "input" and not block.get("dispatch_action"):
            raise CannotDo(f"{label!r} reaches the app only when its form is submitted.")
        entered = surface.entered if isinstance(surface, View) else {}
        entered[forms.key(block, element)] = self._accept(block, element, value)
        action = forms.state([block], entered)[block["block_id"]][element["action_id"]]
        return await self._act(surface, block, element, action)

    def fill(self, view: View, values: Mapping[Any, object]) -> None:
        """Fill in fields without sending anything.

        An option goes by its label or value, a user as a `Person`, and a file as a path or (name, bytes).
        """
        for name, value in values.items():
            block, element = forms.find(forms.fields(view.blocks), name)
            view.entered[forms.key(block, element)] = self._accept(block, element, value)

    async def submit(self) -> Ack:
        """Submit the open form. It stays open if the app objects or does not answer."""
        view = self.modal
        if not view or "submit" not in view.body:
            raise CannotDo(f"{self.name} has no form to submit: {view}")
        forms.require_filled(view.blocks, view.entered)
        ack = await self._interact(
            "view_submission", {"view": wire.view(self._space, view)}, response_urls=[]
        )
        try:
            if ack.ok:
                api.apply_response(self._space, view, ack.body)
        except SlackError as refusal:
            self._space.log("ack", ack.body, refusal)
            return Ack(ack.sent_at, ack.latency, ack.body, refusal.code)
        self._space.changed()
        return ack

    async def close_modal(self) -> None:
        view = self.modal
        if not view:
            raise CannotDo(f"{self.name} has no form open.")
        sent = {"view": wire.view(self._space, view)}
        cleared = view.body.get("clear_on_close", False)
        del self.user.modals[0 if cleared else -1 :]
        self._space.changed()
        if view.body.get("notify_on_close"):
            await self._interact("view_closed", sent, is_cleared=cleared)

    def _enter_channel(self, channel: Channel) -> None:
        if not self.can_see(channel):
            raise CannotDo(f"{self.name} is not in #{channel.name}.")
        if channel.archived:
            raise CannotDo(f"#{channel.name} is archived.")
        if self.id not in channel.members:
            channel.members.append(self.id)

    def _accept(self, block: Json, element: Json, given: object) -> object:
        value = forms.accept(block, element, given)
        if value and element["type"] == "file_input":
            files = [self._space.new_file(self.user, *file) for file in value]
            return [self._file_in_form(file) for file in files]
        return value

    def _file_in_form(self, file: File) -> Json:
        return wire.file(self._space, file)

    def _place(self, message: Message) -> Json:
        if not self.can_see(message.channel) or message.only_for not in (None, self.id):
            raise CannotDo(f"{self.name} cannot see that message.")
        place = {"channel": {"id": message.channel.id, "name": wire.channel_name(message.channel)}}
        # Slack keeps no ephemeral, so a click on one comes without its message.
        return place if message.only_for else place | {"message": wire.message(self._space, message)}

    async def _act(self, surface: Message | View, block: Json, element: Json, action: Json) -> Ack:
        ids = {"block_id": block["block_id"], "action_id": element["action_id"]}
        actions = [action | ids | {"action_ts": self._space.new_ts()}]
        if isinstance(surface, View):
            place = {
                "container": {"type": "view", "view_id": surface.id},
                "view": wire.view(self._space, surface),
            }
            return await self._interact("block_actions", place, actions=actions)
        container = {
            "type": "message",
            "message_ts": surface.ts,
            "channel_id": surface.channel.id,
            "is_ephemeral": surface.only_for is not None,
        }
        return await self._interact(
            "block_actions",
            self._place(surface),
            actions=actions,
            container=container | ({"thread_ts": surface.thread_ts} if surface.thread_ts else {}),
            state={"values": forms.state(surface.blocks, {})},
            response_url=self._space.new_response_url(self.user, surface.channel, surface),
        )

    async def _interact(self, kind: str, place: Json, **more: object) -> Ack:
        handle = self.user.handle
        payload = {
            "type": kind,
            "api_app_id": APP_ID,
            "team": {"id": TEAM_ID, "domain": TEAM_DOMAIN},
            "user": {"id": self.id, "username": handle, "name": handle, "team_id": self.user.team_id},
            "enterprise": None,
            "is_enterprise_install": False,
            "trigger_id": self._space.new_trigger(self.user),
        }
        if self._space.org_wide:
            payload |= {"team": None, "enterprise": {"id": ENTERPRISE_ID}, "is_enterprise_install": True}
        return await self._link.send("interactive", payload | place | more)
