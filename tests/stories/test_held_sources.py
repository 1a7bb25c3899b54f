"""A source that seems to hold a credential is kept only while the asker may still answer for it."""

import pytest

from tests.support.documents import word
from tests.support.team import QUESTION, eventually

SECRET = "AKIA" + "Q7X2MZP4R8KD3VNB"


@pytest.fixture
async def thread(team):
    await team.start()
    await team.ann.command(team.channel, "")
    await team.ann.submit({"question": QUESTION, "files": [("prod.env", f"KEY={SECRET}".encode())]})
    await team.told("AWS")
    assert SECRET in await team.dump()
    return await team.next_thread()


async def erased(team):
    async def is_gone():
        dump = await team.dump()
        return SECRET not in dump and "prod.env" not in dump

    await eventually(is_gone)


async def test_stopping_erases_the_source(team, thread):
    await thread.press("Stop")
    await erased(team)

    await thread.press("Resume")
    assert "erased, because" in (await thread.offers("Continue")).shown
    assert not team.providers.requests


async def test_a_day_without_an_answer_erases_the_source_and_starts_nothing(team, thread):
    warning = await team.told("AWS")
    await team.ring_timers()
    await erased(team)
    assert "erased, because" in (await thread.offers("Continue")).shown

    await team.ann.click(warning, "Send anyway")
    await team.told("already")
    assert not team.providers.requests

    await thread.press("Continue")
    await thread.offers("Synthesize")
    assert SECRET not in str([request.user for request in team.seat_requests])


async def test_a_password_in_a_table_is_held_and_can_be_left_out(team):
    password = "x7Kq" + "2mZp9!Lw"
    await team.start()
    await team.ann.command(team.channel, "")
    hosts = word([["Host", "Password"], ["db1", password]])
    await team.ann.submit({"question": QUESTION, "files": [("hosts.docx", hosts)]})

    await team.ann.click(await team.told("a password"), "Leave it out")
    await (await team.next_thread()).offers("Synthesize")

    assert password not in await team.dump() + str([request.user for request in team.seat_requests])
