"""The sandbox's things with all that Slack adds: guests, outsiders, Enterprise Grid, canvases and other apps.

They are live: an edit shows in the object that a test already holds.
"""

import copy
import mimetypes
import time
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import quote
from zoneinfo import ZoneInfo

from bot import clock
from bot.sandbox.slack import reading
from bot.sandbox.slack import workspace as sandbox
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import APP_ID, BOT_ID, BOT_USER_ID, TEAM_ID
from tests.support import slack_screen as screen
from tests.support.slack_reading import expanded_blocks

OTHER_TEAM_ID = "T0PARTNER"
ENTERPRISE_ID = "E0STANDIN"

# What Slack fills in when it gives a view back, by the type of object.
_DEFAULTS = {
    "modal": {"clear_on_close": False, "notify_on_close": False, "submit": None, "external_id": ""},
    "plain_text": {"emoji": True},
    "mrkdwn": {"verbatim": False},
    "input": {"optional": False, "dispatch_action": False},
    "plain_text_input": {"dispatch_action_config": {"trigger_actions_on": ["on_enter_pressed"]}},
    "file_input": {"max_files": 10, "max_file_size_bytes": 10_000_000},
}


@dataclass(eq=False, repr=False)
class File(sandbox.File):
    title: str = ""
    announced_size: int = 0
    # "hosted" has bytes, "quip" is a canvas, and a "list" has items. "external" and "hidden_by_limit" have none.
    mode: str = "hosted"
    details: Json = field(default_factory=dict)  # Further fields, as Slack sends them.
    items: list[Json] = field(default_factory=list)

    def __repr__(self):
        return f"<File {self.name}, {self.state}>"

    @property
    def text(self) -> str:
        return self.content.decode()

    @property
    def mimetype(self) -> str:
        if self.mode == "quip":
            return "application/vnd.slack-docs"
        return mimetypes.guess_type(self.name)[0] or "application/octet-stream"

    @property
    def permalink(self) -> str:
        if folder := {"quip": "docs", "list": "lists"}.get(self.mode):
            return f"{self.space.team_url}{folder}/{TEAM_ID}/{self.id}"
        return super().permalink

    def as_json(self):
        if self.state == "deleted":
            return super().as_json()
        if self.mode == "hidden_by_limit":
            return {"id": self.id, "mode": self.mode}
        download = f"{self.space.origin}/files-pri/{TEAM_ID}-{self.id}/download/{quote(self.name, safe='')}"
        more = {"title": self.title or self.name, "mode": self.mode, "mimetype": self.mimetype}
        return super().as_json() | more | {"url_private_download": download} | self.details

    def as_stub(self):
        return {"id": self.id, "mode": "file_access", "file_access": "check_file_info"}


@dataclass(eq=False, repr=False)
class Message(sandbox.Message):
    attachments: list[Json] = field(default_factory=list)
    other_app: bool = False
    may_unfurl: bool = False
    arrived_at: float = field(default_factory=time.monotonic)
    edited_at: list[float] = field(default_factory=list)
    _shown = None

    @property
    def text(self) -> str:
        return self.content.text

    @property
    def files(self) -> list:
        return [file for file in self.attached if file.state != "deleted"]

    @property
    def buttons(self) -> list[str]:
        return screen.buttons(self.blocks)

    @property
    def actions(self) -> list[str]:
        """The buttons, and then the entries of the menu beside them."""
        return [*self.buttons, *screen.menu_entries(self.blocks)]

    @property
    def shown(self) -> str:
        """All that a reader sees below the sender's name. Beside blocks, `text` is not shown."""
        # Waiting tests read this after every change in the workspace.
        if not self._shown or self._shown[0] is not self.content:
            blocks = self.blocks or [{"type": "mrkdwn", "text": self.text}]
            self._shown = self.content, screen.shown(blocks, self.space.names)
        files = ["This file was deleted." if file.state == "deleted" else file.name for file in self.attached]
        return "\n".join(filter(None, [self._shown[1], *files]))

    def copy(self) -> "Message":
        """The message as it is now, as on a screen that misses later edits."""
        return copy.copy(self)

    def __repr__(self) -> str:
        return f"<{self.sender} at {self.ts}: {self.shown[:300]!r} {self.buttons}>"

    @property
    def permalink(self) -> str:
        link = f"{self.space.team_url}archives/{self.channel.id}/p{self.ts.replace('.', '')}"
        return f"{link}?thread_ts={self.thread_ts}&cid={self.channel.id}" if self.thread_ts else link

    def as_json(self, with_metadata=True):
        found = super().as_json()
        if found.get("subtype") == "tombstone":
            return found
        optional = {
            "bot_id": "B0OTHERAPP" if self.other_app else found.get("bot_id"),
            "team": not self.username and self.space.users[self.user].team_id,
            "blocks": expanded_blocks(self.content),
            "attachments": self.attachments,
            "metadata": with_metadata and self.metadata,
            # In a Slack Connect channel, a message says only that a file is there. `files.info` gives the rest.
            "files": [
                file.as_stub() if self.channel.shared and file.state != "deleted" else file.as_json()
                for file in self.attached
            ],
            "icons": self.icon_emoji and {"emoji": self.icon_emoji},
        }
        return {key: value for key, value in (found | optional).items() if value or key not in optional}


@dataclass(eq=False)
class Channel(sandbox.Channel):
    """Its kind may also be "mpim", a direct message among several people."""

    shared: bool = False
    archived: bool = False
    team_id: str = TEAM_ID
    restriction: Literal["read_only", "thread_only", "non_threadable", "frozen"] | None = None
    hides_restriction: bool = False  # `conversations.info` does not always foretell a refusal.
    bars_file_links: bool = False  # An admin's setting for Slack Connect channels.
    org_shared: bool = False  # With other workspaces of an Enterprise Grid.
    pings: list[Message] = field(default_factory=list, repr=False)  # Those that notified the whole channel.

    @property
    def has_bot(self) -> bool:
        return BOT_USER_ID in self.members

    @property
    def is_dm(self) -> bool:
        return self.kind in ("im", "mpim")

    @property
    def messages(self) -> list[Message]:
        """The messages outside threads."""
        return [message for message in self.by_ts.values() if not message.thread_ts and not message.deleted]

    def as_json(self):
        found = super().as_json() | {"is_archived": self.archived, "is_im": self.kind == "im"}
        if self.kind == "im":
            return found
        if self.restriction and not self.hides_restriction:
            found[f"is_{self.restriction}"] = True
        return found | {
            "is_channel": True,
            "is_mpim": self.kind == "mpim",
            "context_team_id": self.team_id,
            "shared_team_ids": [self.team_id],
            "is_shared": self.shared or self.org_shared,
            "is_org_shared": self.org_shared,
            "is_ext_shared": self.shared,
        }


@dataclass(eq=False, repr=False)
class View(sandbox.View):
    version: int = 0

    @property
    def title(self) -> str:
        return reading.unescape(self.body["title"]["text"]) if "title" in self.body else "Home"

    @property
    def buttons(self) -> list[str]:
        return screen.buttons(self.blocks)

    @property
    def fields(self) -> list[str]:
        return [reading.label(block, block["element"]) for block in self.blocks if block["type"] == "input"]

    @property
    def shown(self) -> str:
        return "\n".join([self.title, screen.shown(self.blocks, self.space.names), *self.errors.values()])

    def __repr__(self) -> str:
        return f"<View {self.shown[:600]!r}>"

    @property
    def hash(self) -> str:
        return f"{self.id}.{self.version}"

    def replace(self, body):
        super().replace(body)
        self.version += 1

    def as_json(self):
        stack = next((user.modals for user in self.space.users.values() if self in user.modals), [self])
        below = stack[: stack.index(self)]
        return {
            **super().as_json(),
            **_with_defaults(self.body),
            "hash": self.hash,
            "team_id": TEAM_ID,
            "app_id": APP_ID,
            "bot_id": BOT_ID,
            "root_view_id": stack[0].id,
            "previous_view_id": below[-1].id if below else None,
        }


def _with_defaults(node):
    if isinstance(node, list):
        return [_with_defaults(item) for item in node]
    if not isinstance(node, dict):
        return node
    return _DEFAULTS.get(node.get("type", ""), {}) | {
        name: _with_defaults(each) for name, each in node.items()
    }


@dataclass(eq=False)
class User(sandbox.User):
    guest: bool = False
    team_id: str = TEAM_ID
    org_admin: bool = False
    locale: str = "en-US"
    covered: list[View] = field(default_factory=list, repr=False)  # The modals below the one on show.
    pings: list[Message] = field(default_factory=list, repr=False)

    @property
    def modals(self) -> tuple[View, ...]:
        return (*self.covered, self.modal) if self.modal else ()

    def keep_modals(self, modals) -> None:
        *self.covered, self.modal = modals or [None]

    def as_json(self, on_grid=False):
        found = super().as_json() | {"team_id": self.team_id}
        found["profile"]["team"] = self.team_id
        if self.team_id == OTHER_TEAM_ID:  # Slack says little about people from other organisations.
            return {key: found[key] for key in ("id", "team_id", "name", "profile")}
        if on_grid:
            found["enterprise_user"] = {
                "id": self.id,
                "enterprise_id": ENTERPRISE_ID,
                "is_admin": self.org_admin,
                "is_owner": False,
                "teams": [self.team_id],
            }
        return found | {
            "real_name": self.name,
            "tz_offset": int(clock.now().astimezone(ZoneInfo(self.tz)).utcoffset().total_seconds()),
            "deleted": False,
            "is_owner": False,
            "is_restricted": self.guest,
            "is_ultra_restricted": False,
        }
