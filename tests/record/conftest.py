import secrets

import pytest

from bot.decisions.rules import DECIDE, NewDecision
from bot.table.action import as_asker
from bot.table.models import Person


@pytest.fixture(autouse=True)
def no_git_identity(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def decided(team):
    async def decided(thread, what, **more):
        table = await team.stored(thread)
        owner = Person(id=secrets.token_hex(4), name="Bob: the #1")
        new = NewDecision(what=what, owner=owner, known_decisions=len(table.decisions), **more)
        await team.engine.change(table.id, as_asker(DECIDE, table, new))

    return decided
