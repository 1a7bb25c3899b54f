"""The objections in the terminal: the list, and the dialogs in which a person adds or closes one."""

from bot.core.i18n import _
from bot.objections.rules import ADD_OBJECTION, CLOSE_OBJECTION, Closing, NewObjection, held_by
from bot.objections.wording import count_line, gap_line, item_markdown
from bot.table.public_view import PublicView
from bot.terminal.keyboard import Dialog, InTerminal
from bot.terminal.screen import STYLE, Screen


def show_objections(screen: Screen, view: PublicView, shown: list[str]) -> list[str]:
    """Print the items that differ from those `shown`, since a terminal cannot edit. Returns all items."""
    items = [item_markdown(view, each, STYLE) for each in view.table.objections]
    if changed := [item for item in items if item not in shown]:
        screen.heading(_("Objections that changed") if shown else _("Objections"), [count_line(view.table)])
        if gap := gap_line(view.table):
            screen.say(gap, "dim")
        screen.markdown("\n".join(changed))
    return items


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


OBJECTION_IN_TERMINAL = InTerminal({ADD_OBJECTION: _objection, CLOSE_OBJECTION: _closing})
