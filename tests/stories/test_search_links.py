"""The links that a search seat cites must still work when the record is read, or say that they will not."""

import pytest

from bot.text.markdown import Citation
from tests.support.models import VIEWS
from tests.support.providers import Reply

PAGE = Citation(url="https://docs.example/wal", title="docs.example")


@pytest.mark.parametrize("resolvable", [True, False])
async def test_geminis_redirects_are_resolved_or_else_marked(team, resolvable):
    await team.start()
    team.providers.links_expire_at_once = not resolvable
    team.providers.script("gemini-seat", Reply(VIEWS["gemini-seat"], citations=[PAGE]))

    thread = await team.ask("--auto --search Gemini Should we move billing to Postgres?")

    record = await thread.concluded()
    assert (PAGE.url in record, "(temporary link)" in record) == (resolvable, not resolvable)
    assert ("docs.example" if resolvable else "127.0.0.1 (temporary link)") in thread.shown
