"""The inputs that forms are made of, and reading a submitted form. A field's name is its block id."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

from bot import clock
from bot.core.errors import Refusal
from bot.core.formatting import shorten
from bot.core.i18n import _
from bot.slack.client.api import Json
from bot.slack.views.blocks import Ref, actions, button, modal, options, plain_text, safe
from bot.slack.views.private import given_back
from bot.slack.views.text import warnings
from bot.text.credentials import find_credential
from bot.text.markdown import links_in

ACTION = "value"
MORE = "more"
MAX_INPUT = 3000
MAX_OPTIONS = 100
MAX_CHECKBOXES = 10

_NOTICE = "notice"
_OVERRULE = "overrule"
_VIEW_KEYS = ("type", "title", "submit", "close", "callback_id", "private_metadata")


def field(
    name: str, label: str, kind: str, *, required: bool = False, hint: str = "", **element: Any
) -> Json:
    given = {key: value for key, value in element.items() if value}
    block = {"type": "input", "block_id": name, "label": plain_text(label, 2000), "optional": not required}
    block["element"] = {"type": kind, "action_id": ACTION, **given}
    return block | ({"hint": plain_text(hint, 2000)} if hint else {})


def text(
    name: str, label: str, *, value: str = "", limit: int = MAX_INPUT, lines: bool = True, **more: Any
) -> Json:
    return field(
        name, label, "plain_text_input", multiline=lines, max_length=limit, initial_value=value, **more
    )


def one_of(
    name: str,
    label: str,
    choices: Mapping[str, str],
    chosen: str | None = None,
    *,
    kind: str = "static_select",
    **more: Any,
) -> Json:
    offered = _options(choices)
    initial = next((option for option in offered if option["value"] == chosen), None)
    return field(name, label, kind, options=offered, initial_option=initial, **more)


def radio(name: str, label: str, choices: Mapping[str, str], chosen: str | None, **more: Any) -> Json:
    kind = "radio_buttons" if len(choices) <= MAX_CHECKBOXES else "static_select"
    return one_of(name, label, choices, chosen, kind=kind, **more)


def some_of(
    name: str, label: str, choices: Mapping[str, str], chosen: Collection[str] = (), **more: Any
) -> Json:
    """`choices` maps values to labels. A few are checkboxes, and many are a menu."""
    offered = _options(choices)
    kind = "checkboxes" if len(offered) <= MAX_CHECKBOXES else "multi_static_select"
    initial = [option for option in offered if option["value"] in chosen]
    return field(name, label, kind, options=offered, initial_options=initial, **more)


def checkbox(name: str, label: str, choice: str, *, ticked: bool = False, hint: str = "") -> Json:
    return some_of(name, label, {"yes": choice}, ["yes"] if ticked else [], hint=hint)


def day(name: str, label: str, value: date | None, **more: Any) -> Json:
    return field(name, label, "datepicker", initial_date=value and value.isoformat(), **more)


def links(value: str = "") -> Json:
    return text("links", _("Sources"), value=value, hint=_("Web pages or Slack threads, one link to a line."))


def files() -> Json:
    return field(
        "files",
        _("Files"),
        "file_input",
        hint=_("Documents, spreadsheets, slides, PDFs, pictures, emails, text or code."),
    )


def more_button(ref: Ref) -> Json:
    """A button that stands for the rest of a form's fields. `MORE_FIELDS` in the app says which those are."""
    return actions(button(_("More"), MORE, ref)) | {"block_id": MORE}


def _options(choices: Mapping[str, str]) -> list[Json]:
    return options(choices)[-MAX_OPTIONS:]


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

    def has(self, name: str) -> bool:
        """Whether the form showed this field. One behind More may never have been seen."""
        return any(block.get("block_id") == name for block in self._blocks)

    def text(self, name: str) -> str:
        return self._state(name).get("value") or ""

    def links(self, name: str) -> str:
        """A field that takes links alone. Anything else in it would be dropped unseen, so it is refused."""
        lines = [line.strip() for line in self.text(name).splitlines()]
        for line in lines:
            if line and not links_in(line):
                problem = _("“{text}” is not a link that starts with http:// or https://.")
                raise Refusal(problem.format(text=shorten(line, 60)))
        return "\n".join(lines)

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
            problem = _(
                "This seems to hold {kind}. Nothing was posted or sent. Take it out, or tick the box."
            )
            raise LooksSecret(problem.format(kind=_(kind)))
        return kind is not None

    def reopened(self, problem: Refusal) -> Json:
        """The same form under a warning."""
        blocks = [block for block in self._blocks if block.get("block_id") != _OVERRULE]
        if isinstance(problem, LooksSecret) or len(blocks) < len(self._blocks):
            blocks.insert(0, checkbox(_OVERRULE, _("False alarm?"), _("Send anyway")))
        (warning,) = warnings([problem])  # Rich text, since the problem may quote what was typed.
        return self._with([warning | {"block_id": _NOTICE}, *blocks])

    def with_more(self, rest: list[Json]) -> Json:
        """The same form, with these fields in the place of its More button."""
        unseen = [block for block in rest if not self.has(block.get("block_id", ""))]
        places = (unseen if block["block_id"] == MORE else [block] for block in self._blocks)
        return self._with([block for blocks in places for block in blocks])

    def given_back(self, reason: str) -> Json:
        return modal(
            self.title, [block for blocks in given_back(safe(reason), *self._typed) for block in blocks]
        )

    def _with(self, blocks: list[Json]) -> Json:
        """Slack keeps what is in a field for as long as its ids stay."""
        return {key: self.view[key] for key in _VIEW_KEYS if self.view.get(key)} | {"blocks": blocks}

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
        state: Json = self.view["state"]["values"].get(name, {}).get(ACTION, {})
        return state
