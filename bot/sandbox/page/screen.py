"""What one person sees, as keyed pieces of HTML, so that the browser replaces only those that changed."""

from collections.abc import Sequence
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from markupsafe import Markup

from bot.sandbox.page import blocks
from bot.sandbox.page.blocks import Reader, emoji_for, join, plain_text_of, tag
from bot.sandbox.slack.person import Person
from bot.sandbox.slack.workspace import BOT_USER_ID, Channel, Content, File, Message, View, Workspace

HOME = "home"
AVATAR_TINTS = 6

Pieces = list[tuple[str, Markup]]


class PageState:
    """One person's view of the workspace, drawn as HTML."""

    def __init__(self, space: Workspace, people: Sequence[Person], person: Person) -> None:
        self._space = space
        self._people = people
        self._person = person
        self._reader = Reader(space.names, ZoneInfo(person.user.tz), person.id)
        self._drawn: dict[str, tuple[Content, Markup]] = {}

    def draw(self, place: str, thread_ts: str) -> dict[str, object]:
        """`place` is a channel's id or `HOME`. One that this person cannot see gives way to another."""
        channels = {
            id_: channel for id_, channel in self._space.channels.items() if self._person.can_see(channel)
        }
        place = place if place in channels or place == HOME else next(iter(channels), HOME)
        channel = channels.get(place)
        root = channel.by_ts.get(thread_ts) if channel else None
        home, modal = self._person.user.home, self._person.user.modal
        regions = {
            "places": self._places(list(channels.values()), place),
            "people": [(person.id, self._switch(person)) for person in self._people],
            "title": [("title", tag("span", self._name(channel) if channel else self._space.bot.name))],
            "messages": self._timeline(channel, channel.roots(), None) if channel else [],
            "replies": self._thread(root) if root else [],
            "home": self._view(home) if home and not channel else [],
            "modal-title": [("title", tag("span", plain_text_of(modal.body["title"])))] if modal else [],
            "modal-blocks": self._view(modal) if modal else [],
            "modal-buttons": self._modal_buttons(modal) if modal else [],
        }
        return {
            "person": self._person.id,
            "place": place,
            "thread": root.ts if root else "",
            "regions": regions,
        }

    def _name(self, channel: Channel) -> str:
        if channel.is_dm:
            return self._space.bot.name
        return f"{'#' if channel.kind == 'public_channel' else '🔒'} {channel.name}"

    def _places(self, channels: list[Channel], place: str) -> Pieces:
        names = {channel.id: self._name(channel) for channel in channels} | {
            HOME: f"⌂ {self._space.bot.name} home"
        }
        return [
            (id_, tag("button", name, data_place=id_, aria_current="page" if id_ == place else None))
            for id_, name in names.items()
        ]

    def _switch(self, person: Person) -> Markup:
        name, pressed = person.user.name, str(person is self._person).lower()
        return tag("button", _avatar(name), name, data_person=person.id, aria_pressed=pressed)

    def _thread(self, root: Message) -> Pieces:
        replies = root.channel.thread(root.ts)
        return [
            (root.ts, self._message(root, in_thread=True)),
            ("count", tag("div.count", _replies(len(replies)))),
            *self._timeline(root.channel, replies, root.ts),
        ]

    def _timeline(self, channel: Channel, messages: list[Message], thread_ts: str | None) -> Pieces:
        private = [
            m for m in self._person.user.ephemerals if m.channel is channel and m.thread_ts == thread_ts
        ]
        in_order = sorted(messages + private, key=lambda message: message.ts)
        return [(message.ts, self._message(message, in_thread=bool(thread_ts))) for message in in_order]

    def _message(self, message: Message, in_thread: bool) -> Markup:
        replies = [] if in_thread else message.channel.thread(message.ts)
        faces = {reply.sender: self._face(reply) for reply in replies}
        opener = replies and tag(
            "button.replies", *faces.values(), _replies(len(replies)), data_thread=message.ts
        )
        if message.deleted:
            return tag("article", _avatar(""), tag("div", tag("small", "This message was deleted."), opener))
        byline = tag(
            "header",
            tag("strong", message.sender),
            message.user == BOT_USER_ID and tag("span.badge", "App"),
            tag("time", self._reader.date(float(message.ts), "{time}")),
            message.only_for and tag("small", "Only visible to you"),
        )
        body = tag("div.blocks", self._content(message), *map(_file, message.attached))
        return tag(
            "article.private" if message.only_for else "article",
            self._face(message),
            tag("div", byline, body, opener),
            not message.only_for and self._menu(message, in_thread),
            data_message=message.ts,
        )

    def _face(self, message: Message) -> Markup:
        if message.sender == self._space.bot.name and not message.icon_emoji:
            return tag("span.avatar.app", aria_hidden="true")
        return _avatar(message.sender, message.icon_emoji)

    def _content(self, message: Message) -> Markup:
        content = message.content
        if message.ts not in self._drawn or self._drawn[message.ts][0] is not content:
            drawn = join(blocks.draw(block, self._reader, {}) for block in content.blocks)
            self._drawn[message.ts] = (
                content,
                drawn or tag("div.text", blocks.mrkdwn(content.text, self._reader)),
            )
        return self._drawn[message.ts][1]

    def _menu(self, message: Message, in_thread: bool) -> Markup:
        shortcuts = self._space.manifest["features"]["shortcuts"]
        may_delete = self._person.user.admin or message.user == self._person.id
        entries = tag(
            "div",
            not in_thread and tag("button", "Reply in thread", data_thread=message.ts),
            *(tag("button", s["name"], data_do="shortcut", data_control=s["callback_id"]) for s in shortcuts),
            may_delete and tag("button", "Delete message", data_do="delete"),
        )
        return tag("details.menu", tag("summary", "⋯", aria_label="More actions"), entries)

    def _view(self, view: View) -> Pieces:
        pieces = []
        for block in view.blocks:
            key = f"{view.id}/{block['block_id']}"
            pieces.append((key, blocks.draw(block, self._reader, view.entered)))
            if error := view.errors.get(block["block_id"]):
                pieces.append((f"{key}/error", tag("p.error", error, role="alert")))
        return pieces

    def _modal_buttons(self, view: View) -> Pieces:
        close = plain_text_of(view.body["close"]) if "close" in view.body else "Close"
        pieces = [("close", tag("button.plain", close, type="button", data_do="close"))]
        if "submit" in view.body:
            pieces.append(
                ("submit", tag("button.primary", plain_text_of(view.body["submit"]), data_do="submit"))
            )
        return pieces


def _avatar(name: str, icon_emoji: str | None = None) -> Markup:
    icon = emoji_for(icon_emoji.strip(":")) if icon_emoji else None
    tint = "icon" if icon else f"tint{sum(name.encode()) % AVATAR_TINTS}"
    return tag(f"span.avatar.{tint}", icon or name.lstrip("@")[:1].upper(), aria_hidden="true")


def _replies(count: int) -> str:
    return "1 reply" if count == 1 else f"{count or 'No'} replies"


def _file(file: File) -> Markup:
    if file.state == "deleted":
        return tag("small", "This file was deleted.")
    about = tag(
        "span", tag("strong", file.name), tag("small", f"{len(file.content) / 1000:,.1f} kB · Download")
    )
    icon = tag("span.avatar.icon", "📄", aria_hidden="true")
    return tag("a.file", icon, about, href=urlsplit(file.permalink).path, download=file.name)
