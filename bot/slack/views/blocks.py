"""Block Kit, in short. Whatever comes from a person or a model goes through `safe` or into plain text."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from bot.core.errors import Stale
from bot.core.formatting import utc_time
from bot.core.i18n import _
from bot.core.notice import Notice
from bot.slack.client.api import Json
from bot.slack.views.text import clip, escape, size
from bot.table.models import Person

MAX_TEXT = 3000
MAX_LABEL = 75
DIVIDER = {"type": "divider"}


class Ref(BaseModel):
    """What a button or a form carries. Threads outlive releases, so every version must go on being read."""

    v: int = 1
    id: str = ""  # The roundtable.
    step: int = 0  # Where it stood when this was drawn.
    item: int = 0  # A turn, an edition of the record, or a count of decisions.
    events: int = 0  # In a form that can replace what someone else wrote: how many events there were.
    key: str = ""  # A channel, the name of a memo, or the action that an entry of the menu stands for.
    home: str = ""  # In a form that the Home tab opened: where in the tab its reader was.

    def __str__(self) -> str:
        return self.model_dump_json(exclude={name for name, value in self if not value})

    @classmethod
    def parse(cls, value: str) -> "Ref":
        try:
            ref = cls.model_validate_json(value or "{}")
        except ValidationError:
            raise Stale(_("That button is not one of mine.")) from None
        if ref.v > cls().v:
            raise Stale(_("That button was made by a newer version of Roundtable."))
        return ref


def safe(text: str | Notice | None, limit: int = MAX_TEXT - 200) -> str:
    """Text for a mrkdwn field: it pings nobody, and fits in `limit` once it is escaped."""
    kept_chars = limit
    while size(escaped := escape(clip(str(text or ""), kept_chars))) > limit:
        kept_chars = kept_chars * 3 // 4
    return escaped


def link(url: str, label: str) -> str:
    return f"<{escape(quote(url, safe='%/:?#[]@!$&()*+,;=~'))}|{safe(label, 200)}>"


def mention(person: Person) -> str:
    """Notifies a person. A program has no account in Slack, so it is only named."""
    return safe(person.name) if person.is_client else f"<@{person.id}>"


def local_time(moment: datetime) -> str:
    """Slack shows this in each reader's own time zone."""
    form = _("{day} at {time}").format(day="{date_short_pretty}", time="{time}")
    return f"<!date^{int(moment.timestamp())}^{form}|{utc_time(moment)}>"


def plain_text(text: str, limit: int = MAX_LABEL) -> Json:
    return {"type": "plain_text", "text": clip(text, limit), "emoji": False}


def mrkdwn(text: str) -> Json:
    return {"type": "mrkdwn", "text": text, "verbatim": True}  # Verbatim: "@Claude" is nobody's mention.


def header(text: str) -> Json:
    return {"type": "header", "text": plain_text(text)}


def section(text: str, accessory: Json | None = None) -> Json:
    return {"type": "section", "text": mrkdwn(text), **({"accessory": accessory} if accessory else {})}


def sections(lines: Iterable[str]) -> list[Json]:
    """Lines in as few sections as will hold them."""
    packed: list[str] = []
    for line in lines:
        if packed and len((packed[-1] + line).encode()) < MAX_TEXT:
            packed[-1] += f"\n{line}"
        else:
            packed.append(line)
    return [section(text) for text in packed]


def context(*texts: str) -> Json:
    return {"type": "context", "elements": [mrkdwn(text) for text in texts if text]}


def plain_context(text: str, limit: int = MAX_TEXT) -> Json:
    """Small print in which no sign is read as markup, for a sentence that may hold a file's or a person's name."""
    return {"type": "context", "elements": [plain_text(text, limit)]}


def actions(*buttons: Json | None) -> Json:
    return {"type": "actions", "elements": [each for each in buttons if each]}


def button(label: str, action: str, ref: Ref, *, primary: bool = False, confirm: str = "") -> Json:
    """`action` names the listener, and like `Ref`, must keep working for as long as the thread exists."""
    element: Json = {"type": "button", "text": plain_text(label), "action_id": action, "value": str(ref)}
    if primary:
        element["style"] = "primary"
    if confirm:
        element["confirm"] = {
            "title": plain_text(f"{label}?"),
            "text": plain_text(confirm, 300),
            "confirm": plain_text(label),
            "deny": plain_text(_("Cancel")),
            "style": "danger",
        }
    return element


def menu(placeholder: str, action: str, choices: Mapping[str, str]) -> Json | None:
    """A select, since an overflow menu holds only five entries. Without choices, there is none."""
    select = {"type": "static_select", "action_id": action, "placeholder": plain_text(placeholder)}
    return select | {"options": options(choices)} if choices else None


def options(choices: Mapping[str, str]) -> list[Json]:
    """`choices` maps values, of at most 150 characters, to labels."""
    return [{"text": plain_text(label), "value": value} for value, label in choices.items()]


def modal(
    title: str, blocks: Iterable[Json | None], *, submit: str = "", form: str = "", ref: Ref | None = None
) -> Json:
    """A block that is None is left out."""
    view: Json = {
        "type": "modal",
        "title": plain_text(title, 24),
        "close": plain_text(_("Close"), 24),
        "blocks": [each for each in blocks if each],
    }
    if submit:
        view |= {"submit": plain_text(submit, 24), "close": plain_text(_("Cancel")), "callback_id": form}
        view["private_metadata"] = str(ref or Ref())
    return view
