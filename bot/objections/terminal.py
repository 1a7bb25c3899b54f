"""The objections in the terminal: the list, and the dialogs in which a person adds or closes one."""

from bot.core.i18n import _
from bot.objections.models import ObjectionsListed
from bot.objections.rules import ADD_OBJECTION, CLOSE_OBJECTION, Closing, NewObjection, held_by
from bot.objections.wording import count_line, gap_line, item_markdown
from bot.table.events import Event
from bot.table.public_view import PublicView
from bot.terminal.keyboard import Dialog, Dialogs
from bot.terminal.screen import STYLE, Screen


def show_event(screen: Screen, view: PublicView, event: Event) -> None:
    if isinstance(event, ObjectionsListed):
        _show_objections(screen, view, [])


def show_changes(screen: Screen, view: PublicView) -> None:
    """They wait until the seats have answered, and a revision's result has had its say."""
    is_checking = any(each.round and not each.is_shown for each in view.table.revisions)
    if "objections" in screen.lists_shown and not (view.table.turns_to_call or is_checking):
        _show_objections(screen, view, screen.lists_shown["objections"])


def count_objections_as_shown(screen: Screen, view: PublicView) -> list[str]:
    screen.lists_shown["objections"] = [item_markdown(view, each, STYLE) for each in view.table.objections]
    return screen.lists_shown["objections"]


def _show_objections(screen: Screen, view: PublicView, shown: list[str]) -> None:
    """Print the items that differ from those `shown`."""
    if changed := [item for item in count_objections_as_shown(screen, view) if item not in shown]:
        screen.heading(_("Objections that changed") if shown else _("Objections"), [count_line(view.table)])
        if gap := gap_line(view.table):
            screen.say(gap, "dim")
        screen.markdown("\n".join(changed))


async def _objection(dialog: Dialog) -> NewObjection | None:
    if not (text := await dialog.keyboard.text(_("Your objection: "))):
        return None
    return NewObjection(text=text, blocking=await dialog.keyboard.confirm(_("Should it stop the decision?")))


async def _closing(dialog: Dialog) -> Closing | None:
    own, keyboard = held_by(dialog.table, dialog.table.asker.id), dialog.keyboard
    chosen = await keyboard.several(
        _("Close which?"), {each.number: f"#{each.number} {each.text}" for each in own}
    )
    if not chosen:
        return None
    is_fixed = await keyboard.confirm(_("Was it fixed? If not, it is withdrawn."))
    return Closing(
        numbers=chosen,
        status="fixed" if is_fixed else "withdrawn",
        reason=await keyboard.text(_("Why (optional): ")),
    )


DIALOGS: Dialogs = {ADD_OBJECTION: _objection, CLOSE_OBJECTION: _closing}
