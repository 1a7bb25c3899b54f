"""Buttons for the table of actions."""

from collections.abc import Iterable
from typing import Any

from bot.core.domain import actions
from bot.core.domain.actions.action import Action
from bot.core.domain.roundtable import RoundtableState
from bot.slack.client.api import Json
from bot.slack.views import blocks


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
    """One row for the obvious next steps, with the first of them highlighted, and one row for the rest."""
    main: list[Json] = []
    rest: list[Json] = []
    for action in offered:
        if action.main(table):
            main.append(action_button(action, table, primary=not main))
        else:
            rest.append(action_button(action, table))
    rows = [main, rest] if len(rest) > 1 else [[*main, *rest]]
    return [blocks.actions(*row) for row in rows if row]
