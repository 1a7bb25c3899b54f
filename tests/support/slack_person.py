"""A person who finds controls by their labels, and can do what the sandbox's page does not offer."""

import dataclasses
from datetime import date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from bot.sandbox.slack import forms, reading
from bot.sandbox.slack.api import SlackError
from bot.sandbox.slack.forms import CannotDo
from bot.sandbox.slack.person import Person
from bot.sandbox.slack.workspace import BOT_USER_ID, TEAM_ID, Content
from tests.support.slack_errors import Rejection
from tests.support.slack_link import TEAM_DOMAIN
from tests.support.slack_reading import ExpandedContent
from tests.support.slack_screen import menu_entries
from tests.support.slack_things import ENTERPRISE_ID, File

MORE = "More"


def _find(controls, name):
    """The first control with this label, block id, action id, or pair of ids."""
    for block, element in controls:
        if name in (reading.label(block, element), forms.key(block, element), *forms.key(block, element)):
            return block, element
    raise CannotDo(f"There is no {name!r} here, only {[reading.label(*control) for control in controls]}.")


class ScriptedPerson(Person):
    """In a field, an option goes by its label or value, a user as a person, and a file as a path or (name, bytes)."""

    def __repr__(self):
        return f"<Person {self.name}>"

    @property
    def name(self):
        return self.user.name

    @property
    def modal(self):
        return self.user.modal

    @property
    def home(self):
        return self.user.home

    @property
    def ephemerals(self):
        return list(self.user.ephemerals)

    @property
    def dm(self):
        """This person's conversation with the app."""
        return self._space.dm_with(self.user)

    @property
    def pings(self):
        """The messages that notified this person, by name or with the whole channel."""
        return list(self.user.pings)

    def can_see(self, channel):
        is_full_member = not self.user.guest and self.user.team_id == channel.team_id
        return super().can_see(channel) or (channel.kind == "public_channel" and is_full_member)

    def _enter_channel(self, channel):
        super()._enter_channel(channel)
        if channel.archived:
            raise CannotDo(f"#{channel.name} is archived.")
        if self.id not in channel.members:
            channel.members.append(self.id)

    def invite_bot(self, channel):
        self._enter_channel(channel)
        if channel.is_dm:
            raise CannotDo("An app cannot be invited to a direct message.")
        if not channel.has_bot:
            channel.members.append(BOT_USER_ID)

    async def command(self, channel, text=""):
        """What the acknowledgement holds is shown as an answer."""
        ack = await super().command(channel, text)
        try:
            if ack.body.get("text") or ack.body.get("blocks"):
                self._space.answer(self.user, channel, ack.body)
        except SlackError as refusal:
            self._space.log("ack", ack.body, refusal)
            failure = Content(f'{self._space.command} failed with the error "{refusal.code}"')
            self._space.post_ephemeral(channel, self.user, failure)
            return dataclasses.replace(ack, error=refusal.code)
        return ack

    async def say(self, channel, text, thread_ts=None, files=(), *, blocks=(), attachments=()):
        """A pasted table or a forwarded message is in `attachments` or `blocks`, never in the text."""
        self._enter_channel(channel)
        content = ExpandedContent(reading.encode(text, self._space.names), expanded=list(blocks))
        attached = [
            file if isinstance(file, File) else self._space.add_file(self.user, *file) for file in files
        ]
        message = self._space.post(
            channel, self.id, content, thread_ts, attached=attached, attachments=list(attachments)
        )
        subtype = {"subtype": "file_share"} if files and channel.is_dm else {}
        await self._report(message, message.as_json() | subtype)
        return message

    async def edit(self, message, text):
        """Change one's own message. If it mentions the app, the app hears of it again."""
        before, edited = message.as_json(), {"user": self.id, "ts": self._space.new_ts()}
        self._space.edit(message, Content(reading.encode(text, self._space.names)))
        event = message.as_json() | {"edited": edited}
        if message.channel.is_dm:
            ts = self._space.new_ts()
            event = {"subtype": "message_changed", "ts": ts, "message": event, "previous_message": before}
        await self._report(message, event)

    def delete(self, message):
        self._space.delete(message)

    async def _report(self, message, event):
        channel = message.channel
        subscribed = self._space.manifest["settings"]["event_subscriptions"]["bot_events"]
        if channel.has_bot and not channel.is_dm:
            await super()._report(message, event | {"user_team": self.user.team_id})
        elif channel.has_bot and channel.kind == "im" and "message.im" in subscribed:
            await super()._report(message, event)

    async def shortcut(self, message, callback_id):
        if all(
            known["callback_id"] != callback_id for known in self._space.manifest["features"]["shortcuts"]
        ):
            raise CannotDo(f"The manifest has no shortcut {callback_id!r}.")
        return await super().shortcut(message, callback_id)

    async def click(self, surface, name):
        """If only a menu has that label, choose it there."""
        if name not in surface.buttons:
            for block, element in forms.fields(surface.blocks):
                if name in menu_entries([block]):
                    return await self.enter(surface, forms.key(block, element), name)
        buttons = [control for control in reading.controls(surface.blocks) if control[1]["type"] == "button"]
        return await super().click(surface, forms.key(*_find(buttons, name)))

    async def enter(self, surface, name, given):
        block, element = _find(forms.fields(surface.blocks), name)
        if block["type"] == "input" and not block.get("dispatch_action"):
            raise CannotDo(f"{name!r} reaches the app only when its form is submitted.")
        return await super().enter(surface, forms.key(block, element), given)

    def fill(self, view, values):
        fields = forms.fields(view.blocks)
        super().fill(view, {forms.key(*_find(fields, name)): given for name, given in values.items()})

    def _accept(self, block, element, given):
        if given and element["type"] in forms.LISTS:
            given = [
                self._as_sent(block, element, one) for one in (given if isinstance(given, list) else [given])
            ]
        elif given:
            given = self._as_sent(block, element, given)
        value = super()._accept(block, element, given)
        if value and element["type"] == "file_input" and self._space.faults.file_stubs_in_forms:
            return [self._space.files[file["id"]].as_stub() for file in value]
        return value

    def _as_sent(self, block, element, given):
        """What a browser would send for it."""
        match given:
            case Person():
                return given.id
            case datetime():
                return given.astimezone(ZoneInfo(self.user.tz)).isoformat()
            case date():
                return given.isoformat()
            case Path():
                return self._as_sent(block, element, (given.name, given.read_bytes()))
            case (name, _) if (
                "filetypes" in element and Path(name).suffix[1:].lower() not in element["filetypes"]
            ):
                raise CannotDo(f"{name} is not one of these types: {element['filetypes']}", block["block_id"])
        if element["type"] == "plain_text_input" and not element.get("multiline"):
            return given.replace("\n", " ")
        by_label = {
            reading.unescape(each["text"]["text"]): each["value"] for each in element.get("options", ())
        }
        return given if not by_label or given in by_label.values() else by_label.get(given, given)

    async def submit(self, values=None):
        """Fill in the open form first."""
        if not (view := self.modal) or "submit" not in view.body:
            raise CannotDo(f"{self.name} has no form to submit: {view}")
        if values:
            await self._find_fields(view, values)
            self.fill(view, values)
        return await super().submit()

    async def _find_fields(self, view, names):
        """If a field is not in sight, press the form's More button, and wait for the rest."""
        try:
            for name in names:
                _find(forms.fields(view.blocks), name)
        except CannotDo:
            if MORE in view.buttons:
                await self.click(view, MORE)
            while MORE in view.buttons:
                await self._space.change.wait()

    def _obey(self, view, ack):
        try:
            self._obey_strictly(view, ack.body)
        except SlackError as refusal:
            self._space.log("ack", ack.body, refusal)
            return dataclasses.replace(ack, error=refusal.code)
        self._space.changed()
        return ack

    def _obey_strictly(self, view, response):
        space, user = self._space, self.user
        match response.get("response_action"):
            case None if not response:
                user.keep_modals([other for other in user.modals if other is not view])
            case "clear":
                user.keep_modals([])
            case "update":
                view.replace(space.checked_view(response.get("view"), "modal"))
            case "push":
                space.push_modal(user, space.checked_view(response.get("view"), "modal"))
            case "errors":
                errors = response.get("errors") or {}
                inputs = {block["block_id"] for block in view.blocks if block["type"] == "input"}
                if not errors or not inputs.issuperset(errors):
                    raise Rejection("invalid_response", f"errors must name input blocks, not {list(errors)}")
                view.errors = errors
            case _:
                raise Rejection(
                    "invalid_response", "a form's acknowledgement is empty or has a response_action"
                )

    async def close_modal(self):
        if not (view := self.modal):
            raise CannotDo(f"{self.name} has no form open.")
        sent, cleared = view.as_json(), view.body.get("clear_on_close", False)
        self.user.keep_modals([] if cleared else self.user.covered)
        self._space.changed()
        if view.body.get("notify_on_close"):
            await self._interact("view_closed", view=sent, is_cleared=cleared)

    async def _interact(self, kind, **more):
        handle = self.user.handle
        more["user"] = {"id": self.id, "username": handle, "name": handle, "team_id": self.user.team_id}
        if kind == "view_submission":
            more["response_urls"] = []
        if self._space.org_wide:
            more |= {"team": None, "enterprise": {"id": ENTERPRISE_ID}, "is_enterprise_install": True}
        else:
            team = {"id": TEAM_ID, "domain": TEAM_DOMAIN}
            more |= {"team": team, "enterprise": None, "is_enterprise_install": False}
        return await super()._interact(kind, **more)
