"""A person at Slack's client. What they do reaches the app as the payloads that Slack would send."""

import re
from collections.abc import Mapping, Sequence
from zoneinfo import ZoneInfo

from bot.sandbox.slack import forms, reading
from bot.sandbox.slack.forms import CannotDo
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.standin import Ack, Link
from bot.sandbox.slack.workspace import APP_ID, BOT_USER_ID, TEAM_ID, Channel, Content, Message, User, View


class Person:
    """One user of the stand-in, with a method for each thing that they can do in Slack."""

    def __init__(self, user: User, link: Link) -> None:
        self.user = user
        self.id = user.id
        self._space = link.space
        self._link = link

    def can_see(self, channel: Channel) -> bool:
        return self.id in channel.members

    async def command(self, channel: Channel, text: str = "") -> Ack:
        """Run the app's slash command. `text` may start with the command or leave it out."""
        self._enter_channel(channel)
        command = self._space.command
        text = re.sub(rf"^{command}(\s|$)", "", text).strip()
        payload = {
            "command": command,
            "text": reading.encode(text, self._space.names, in_command=True),
            "team_id": TEAM_ID,
            "api_app_id": APP_ID,
            "channel_id": channel.id,
            "channel_name": _name_in_payload(channel),
            "user_id": self.id,
            "user_name": self.user.handle,
            "response_url": self._space.new_response_url(self.user, channel),
            "trigger_id": self._space.new_trigger(self.user),
        }
        ack = await self._link.send("slash_commands", payload)
        if ack.error:
            failure = Content(f'{command} failed with the error "{ack.error}"')
            self._space.post_ephemeral(channel, self.user, failure)
        return ack

    async def say(
        self,
        channel: Channel,
        text: str,
        thread_ts: str | None = None,
        files: Sequence[tuple[str, bytes]] = (),
    ) -> Message:
        self._enter_channel(channel)
        content = Content(reading.encode(text, self._space.names))
        attached = [self._space.add_file(self.user, *file) for file in files]
        message = self._space.post(channel, self.id, content, thread_ts, attached=attached)
        await self._report(message, message.as_json())
        return message

    async def _report(self, message: Message, event: Json) -> None:
        """The app hears of a direct message, and of one that mentions it."""
        event |= {"channel": message.channel.id, "event_ts": event["ts"]}
        if message.channel.is_dm:
            await self._link.send_event(event | {"type": "message", "channel_type": "im"})
        elif BOT_USER_ID in reading.mentions(message.content.text):
            await self._link.send_event(event | {"type": "app_mention"})

    async def open_home(self) -> Ack:
        event: Json = {"type": "app_home_opened", "user": self.id, "tab": "home", "channel": f"D{self.id}"}
        if self.user.home:
            event["view"] = self.user.home.as_json()
        return await self._link.send_event(event | {"event_ts": self._space.new_ts()})

    async def shortcut(self, message: Message, callback_id: str) -> Ack:
        return await self._interact(
            "message_action",
            **self._place(message),
            callback_id=callback_id,
            message_ts=message.ts,
            action_ts=self._space.new_ts(),
            response_url=self._space.new_response_url(self.user, message.channel),
        )

    async def click(self, surface: Message | View, key: forms.Key) -> Ack:
        """Press a button, and confirm if it asks."""
        _, button = forms.find(surface.blocks, key)
        return await self._act(
            surface, key, {name: each for name, each in button.items() if name != "confirm"}
        )

    async def enter(self, surface: Message | View, key: forms.Key, given: object) -> Ack:
        """Use a field that acts at once: a menu outside a form, or an input with `dispatch_action`."""
        block, element = forms.find(surface.blocks, key)
        entered = surface.entered if isinstance(surface, View) else {}
        entered[key] = self._accept(block, element, given)
        return await self._act(surface, key, forms.field_state(block, element, entered))

    def fill(self, view: View, values: Mapping[forms.Key, object]) -> None:
        """Fill in fields without sending anything."""
        for key, given in values.items():
            view.entered[key] = self._accept(*forms.find(view.blocks, key), given)

    async def submit(self) -> Ack:
        """Submit the open form. It stays open if the app objects or does not answer."""
        if not (view := self.user.modal):
            raise CannotDo("That form is no longer open.")
        forms.require_filled(view.blocks, view.entered)
        ack = await self._interact("view_submission", view=view.as_json())
        return ack if ack.error else self._obey(view, ack)

    def _obey(self, view: View, ack: Ack) -> Ack:
        """Do what the app's acknowledgement of a submitted form asks."""
        match ack.body.get("response_action"):
            case "update":
                view.replace(self._space.view_body(ack.body["view"]))
            case "errors":
                view.errors = ack.body["errors"]
            case _ if self.user.modal is view:
                self.user.modal = None
        self._space.changed()
        return ack

    async def close_modal(self) -> None:
        self.user.modal = None
        self._space.changed()

    def _enter_channel(self, channel: Channel) -> None:
        if not self.can_see(channel):
            raise CannotDo(f"{self.user.name} is not in #{channel.name}.")

    def _accept(self, block: Json, element: Json, given: object) -> object:
        value = forms.accept(block, element, given, ZoneInfo(self.user.tz))
        if value and element["type"] == "file_input":
            return [self._space.add_file(self.user, *file).as_json() for file in value]
        return value

    def _place(self, message: Message) -> Json:
        if not self.can_see(message.channel) or message.only_for not in (None, self.id):
            raise CannotDo(f"{self.user.name} cannot see that message.")
        place = {"channel": {"id": message.channel.id, "name": _name_in_payload(message.channel)}}
        # Slack keeps no ephemeral, so a click on one comes without its message.
        return place if message.only_for else place | {"message": message.as_json()}

    async def _act(self, surface: Message | View, key: forms.Key, action: Json) -> Ack:
        block_id, action_id = key
        actions = [action | {"block_id": block_id, "action_id": action_id, "action_ts": self._space.new_ts()}]
        if isinstance(surface, View):
            in_view = {"type": "view", "view_id": surface.id}
            return await self._interact(
                "block_actions", actions=actions, container=in_view, view=surface.as_json()
            )
        container = {
            "type": "message",
            "message_ts": surface.ts,
            "channel_id": surface.channel.id,
            "is_ephemeral": surface.only_for is not None,
        }
        return await self._interact(
            "block_actions",
            **self._place(surface),
            actions=actions,
            container=container | ({"thread_ts": surface.thread_ts} if surface.thread_ts else {}),
            state={"values": forms.state(surface.blocks, {})},
            response_url=self._space.new_response_url(self.user, surface.channel, surface),
        )

    async def _interact(self, kind: str, **more: object) -> Ack:
        payload = {
            "type": kind,
            "api_app_id": APP_ID,
            "team": {"id": TEAM_ID},
            "user": {"id": self.id, "username": self.user.handle, "team_id": TEAM_ID},
            "trigger_id": self._space.new_trigger(self.user),
        }
        return await self._link.send("interactive", payload | more)


def _name_in_payload(channel: Channel) -> str:
    """A command or a click hides the name of a private place."""
    return {"im": "directmessage", "private_channel": "privategroup"}.get(channel.kind, channel.name)
