"""A submitted form: reading its fields, and handing it back with nothing lost."""

from dataclasses import dataclass
from datetime import UTC, date, datetime

from bot import clock
from bot.core.errors import Refusal
from bot.core.formatting import shorten
from bot.core.i18n import _
from bot.core.text.credentials import find_credential
from bot.core.text.markdown import links_in
from bot.slack.client.api import Json
from bot.slack.views.blocks import modal, safe
from bot.slack.views.forms import fields
from bot.slack.views.messages.give_back import given_back
from bot.slack.views.text.rich import rich_text
from bot.slack.views.text.typed import rich_line

_NOTICE = "notice"
_OVERRULE = "overrule"
_VIEW_KEYS = ("type", "title", "submit", "close", "callback_id", "private_metadata")


class LooksSecret(Refusal):
    """The form comes back with a box to tick if that is a false alarm."""


@dataclass(frozen=True)
class Submission:
    """The values that a person entered in a form, by field name."""

    view: Json

    @property
    def id(self) -> str:
        return str(self.view["id"])

    @property
    def title(self) -> str:
        return str(self.view["title"]["text"])

    @property
    def first_field(self) -> str:
        return str(next(block["block_id"] for block in self._blocks if block["type"] == "input"))

    def text(self, name: str) -> str:
        return self._state(name).get("value") or ""

    def links(self, name: str) -> str:
        """A field that takes links alone. Anything else in it would be dropped unseen, so it is refused."""
        for line in self.text(name).splitlines():
            if line.strip() and not links_in(line.strip()):
                raise Refusal(
                    _("“{text}” is not a link that starts with http:// or https://.").format(
                        text=shorten(line, 60)
                    )
                )
        return "\n".join(line.strip() for line in self.text(name).splitlines())

    def choice(self, name: str) -> str | None:
        return (self._state(name).get("selected_option") or {}).get("value")

    def choices(self, name: str) -> list[str]:
        return [option["value"] for option in self._state(name).get("selected_options") or []]

    def unticked(self, name: str) -> list[str]:
        """The options that a field offers and that are not chosen."""
        offered = (each["element"]["options"] for each in self._blocks if each.get("block_id") == name)
        return [each["value"] for each in next(offered, []) if each["value"] not in self.choices(name)]

    def users(self, name: str) -> list[str]:
        state = self._state(name)
        return list(filter(None, state.get("selected_users") or [state.get("selected_user")]))

    def files(self, name: str) -> list[Json]:
        return self._state(name).get("files") or []

    def day(self, name: str) -> date | None:
        chosen = self._state(name).get("selected_date")
        return date.fromisoformat(chosen) if chosen else None

    def moment(self, name: str) -> datetime | None:
        chosen = self._state(name).get("selected_date_time")
        if chosen and datetime.fromtimestamp(chosen, UTC) <= clock.now():
            raise Refusal(_("That deadline has already passed."))
        return datetime.fromtimestamp(chosen, UTC) if chosen else None

    def check_for_credentials(self, more: str = "") -> bool:
        """Refuse text that looks like a credential, until its author overrules that. Returns whether they did."""
        kind = find_credential("\n".join([*self._typed, more]))
        if kind and not self.choices(_OVERRULE):
            raise LooksSecret(
                _(
                    "This seems to hold {kind}. Nothing was posted or sent. Take it out, or tick the box."
                ).format(kind=_(kind))
            )
        return kind is not None

    def reopened(self, problem: Refusal) -> Json:
        """The same form under a warning. Slack keeps what is in a field for as long as its ids stay."""
        blocks = [block for block in self._blocks if block.get("block_id") != _OVERRULE]
        if isinstance(problem, LooksSecret) or len(blocks) < len(self._blocks):
            blocks.insert(0, fields.some_of(_OVERRULE, _("False alarm?"), {"yes": _("Send anyway")}))
        # Rich text, since the problem may quote what was typed.
        warning = rich_line({"type": "emoji", "name": "warning"}, f" {problem}")
        notice = rich_text([warning]) | {"block_id": _NOTICE}
        return {key: self.view[key] for key in _VIEW_KEYS if self.view.get(key)} | {
            "blocks": [notice, *blocks]
        }

    def given_back(self, reason: str) -> Json:
        return modal(
            self.title, [block for blocks in given_back(safe(reason), *self._typed) for block in blocks]
        )

    @property
    def _blocks(self) -> list[Json]:
        blocks = [block for block in self.view["blocks"] if block.get("block_id") != _NOTICE]
        for block in blocks:  # Slack adds this to a file field, but does not document taking it back.
            block.get("element", {}).pop("max_file_size_bytes", None)
        return blocks

    @property
    def _typed(self) -> list[str]:
        return list(filter(None, (self.text(block.get("block_id", "")) for block in self._blocks)))

    def _state(self, name: str) -> Json:
        state: Json = self.view["state"]["values"].get(name, {}).get(fields.ACTION, {})
        return state
