"""The agent-mailbox convention: the addresses, messages and limits that both ends agree on."""

import re
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from bot.core.errors import Refusal
from bot.table.steering import MAX_PASTED_CHARS

ACTION = "roundtable_participant_turn"
NO_ROLE = "Independent reviewer"
GROUP_PREFIX = "group/roundtable-"
MODERATOR = "moderator/host"
INSTRUCTIONS = "instructions"  # The subject of what an API seat gets as its system prompt.
PICTURE = "picture"  # The subject of a message that carries one picture.
CONTINUED = "continued"  # The subject of a message that goes on where the one before it ended.

MAX_GROUP_MESSAGES = 100
MESSAGE_BYTES = 7000  # Some agents cut a longer result, or move it to a file.
MAX_REPLY_CHARS = MAX_PASTED_CHARS
MIN_SECRET_CHARS = 12  # A shorter token is not redacted, because it could appear in a text by chance.
MAX_WAIT_S = 25  # Below the idle limit of the usual proxies.

_REQUEST_HEADING = "## Moderator Request"
_HEADER = re.compile(r"^(\w+):[ \t]*(\S.*?)\s*$", re.MULTILINE)
_SUBJECT = re.compile(r"roundtable: (\S+) r([0-9]{1,6}) (\S+)")


class Mail(BaseModel):
    """The result of mailbox_recv: one message, or the status no_message."""

    status: Literal["received", "no_message"] = "received"
    delivery_id: str | None = Field(default=None, description="Set on a personal message")
    from_address: str | None = None
    to_address: str | None = None
    subject: str | None = None
    body: str | None = None
    lease_s: float | None = Field(default=None, description="It comes again after this long without a read")
    seconds_left: float | None = Field(default=None, description="Until the turn times out; 0 if it is over")
    total: int | None = Field(default=None, description="How many messages the group holds in this turn")
    # A data URL. It travels beside the fields above, as MCP image content.
    picture: SkipJsonSchema[str | None] = Field(default=None, exclude=True, repr=False)


class ToolResult(BaseModel):
    """The result of mailbox_send, mailbox_ack or mailbox_release."""

    status: Literal["sent", "already_sent", "acknowledged", "released"]
    note: str = ""


def address_of(label: str) -> str:
    return f"participant/{label.removeprefix('@').lower()}"


def parse_subject(subject: str) -> tuple[str, int, str] | None:
    """The roundtable, round and person that a reply's subject names."""
    found = _SUBJECT.fullmatch(subject.strip())
    return (found[1], int(found[2]), found[3]) if found else None


@dataclass(frozen=True)
class Control:
    """The message that calls a guest to take a turn."""

    task: str
    round: str
    group: str
    person: str
    role: str
    request: str
    locale: str | None = None  # The catalogue for a participant's own remarks, unless it is English.

    def __str__(self) -> str:
        locale = f"Locale: {self.locale}\n" if self.locale else ""
        return (
            f"Task: {self.task}\nAction: {ACTION}\nRound: {self.round}\n\n"
            f"Group: {self.group}\nPerson: {self.person}\nRole: {self.role}\n{locale}\n"
            f"{_REQUEST_HEADING}\n{self.request}"
        )

    @property
    def reply_subject(self) -> str:
        return f"roundtable: {self.task} r{self.round} {self.person}"

    @classmethod
    def parse(cls, body: str) -> Self:
        """Raises `Refusal`, naming what is missing. The request quotes people, so it is never read for headers."""
        head, _, request = body.partition(_REQUEST_HEADING)
        headers = dict(_HEADER.findall(head))
        if headers.get("Action") != ACTION:
            raise Refusal(f"The message's Action is not {ACTION}.")
        names = ("Task", "Round", "Group", "Person", "Role")
        if missing := [name for name in names if name not in headers]:
            raise Refusal(f"The turn does not give its {', '.join(missing)}.")
        given = {name.lower(): headers[name] for name in names}
        return cls(**given, request=request.strip(), locale=headers.get("Locale"))
