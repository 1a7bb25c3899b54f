"""The terminal's session, where the order of two events decides what happens."""

import asyncio
from types import SimpleNamespace

from bot.terminal.session import Session
from tests.table.test_blind import table as new_table


async def test_a_choice_that_comes_together_with_a_change_ends_the_watch_for_changes():
    table, changed, watching, rechecks = new_table(), asyncio.Event(), asyncio.Event(), []

    async def look(table_id):
        watching.set()
        return table, None

    async def wake(table_id):
        rechecks.append(table_id)
        raise asyncio.CancelledError  # Or a watch that outlived the choice would never end.

    async def choose():
        await watching.wait()
        changed.set()
        return "d"

    engine, surface = SimpleNamespace(wake=wake), SimpleNamespace(changed=changed, look=look)
    session = Session(engine, surface, None, None, None)

    assert await session._unless_moved(table, choose()) == "d"
    assert not rechecks
