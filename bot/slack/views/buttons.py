"""Buttons for the table of actions."""

from collections.abc import Iterable
from typing import Any

from bot.core.domain import actions
from bot.core.domain.actions.action import Action
from bot.core.domain.state import RoundtableState
from bot.core.i18n import _
from bot.slack.client.api import Json
from bot.slack.views import blocks

MAX_UNGROUPED = 3  # More buttons than this, besides the obvious next steps, are sorted under captions.
_WRAPPING_UP = (
    actions.ADD_POSITION,
    actions.DECIDE,
    actions.RECORD_OUTCOME,
    actions.RECORD_RESULTS,
    actions.GET_RECORD,
    actions.STOP,
    actions.DELETE,
)


def action_button(
    action: Action[Any], table: RoundtableState, *, primary: bool = False, item: int = 0
) -> Json:
    """A button that takes this action on the roundtable as it stands now. `item` names a turn, if it needs one."""
    if action is actions.GET_RECORD:
        item = table.record_edition
    return blocks.button(
        action.label_for(table).text,
        action.id,
        blocks.Ref(id=table.id, step=table.step, item=item),
        primary=primary,
        confirm=action.warning(table) if action.warning else "",
    )


def button_rows(offered: Iterable[Action[Any]], table: RoundtableState) -> list[Json]:
    """One row for the obvious next steps, with the first of them highlighted, and below it the rest by purpose."""
    main: list[Json] = []
    further: list[Json] = []
    wrapping_up: list[Json] = []
    for action in offered:
        if action.main(table):
            main.append(action_button(action, table, primary=not main))
        else:
            (wrapping_up if action in _WRAPPING_UP else further).append(action_button(action, table))
    rest = [*further, *wrapping_up]
    if len(rest) <= MAX_UNGROUPED:
        rows = [main, rest] if len(rest) > 1 else [[*main, *rest]]
        return [blocks.actions(*row) for row in rows if row]
    drawn = [blocks.actions(*main)] if main else []
    for caption, row in ((_("Go further"), further), (_("Wrap up"), wrapping_up)):
        if row:
            drawn += [blocks.context(caption), blocks.actions(*row)]
    return drawn
