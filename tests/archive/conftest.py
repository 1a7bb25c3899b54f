import secrets
from datetime import UTC, datetime
from functools import partial

import pytest

from bot.core.domain.decisions import decide
from bot.core.domain.models import Person
from bot.core.domain.team import Decision


@pytest.fixture(autouse=True)
def no_git_identity(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def decided(team):
    async def decided(thread, what, **more):
        table = await team.stored(thread)
        owner = Person(id=secrets.token_hex(4), name="Bob: the #1")
        decision = Decision(by=table.asker, at=datetime.now(UTC), what=what, owner=owner, **more)
        transition = partial(decide, by=table.asker, decision=decision, amends=len(table.decisions))
        await team.engine.change(table.id, transition)

    return decided
