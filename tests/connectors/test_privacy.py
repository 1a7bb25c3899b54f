"""What a connector reads is private material, in a whole roundtable."""

import pytest

from tests.support.providers import Reply
from tests.support.services.github import TOKEN, Issue

QUESTION = "Should we merge https://github.com/acme/billing/pull/7?"


@pytest.fixture
def start(team, github):
    github.add("acme/billing", issues={7: Issue("Leave Mongo", "We lose data. \ud83d", files=[])})

    async def start(channel):
        team.environ["GITHUB_TOKEN"] = TOKEN
        connector = {
            "kind": "github",
            "token_env": "GITHUB_TOKEN",
            "allow": ["acme/*"],
            "api_base": github.url,
        }
        await team.start(sources={"connectors": [connector | {"channels": [channel.id]}]})

    return start


async def test_a_private_pull_request_reaches_the_seats_and_the_token_reaches_nobody(team, start):
    await start(team.channel)
    thread = await team.ask(f"--auto {QUESTION}")
    record = await thread.concluded()
    assert all("We lose data." in request.user for request in team.seat_requests)
    assert "Leave Mongo" in record
    assert TOKEN not in str(team.providers.requests) + record + thread.shown + await team.dump()


async def test_another_channel_is_told_which_setting_is_missing(team, github, start):
    await start(team.slack.add_channel("core", members=[team.ann], bot=True))
    assert "id to channels" in (await (await team.ask(QUESTION)).offers("Continue")).shown
    assert not github.requests


async def test_it_reaches_a_search_seat_only_if_the_asker_allows(team, start):
    await start(team.channel)
    await (await team.ask(f"--search claude {QUESTION}")).offers("Allow search")
    assert not team.providers.requests


@pytest.mark.parametrize("has_guest", [False, True])
async def test_it_enters_a_channel_with_outsiders_only_if_the_asker_confirms(team, start, has_guest):
    members = [team.ann, team.slack.add_user("Ed", guest=has_guest)]
    shared = team.slack.add_channel("partners", members=members, bot=True, shared=not has_guest)
    await start(shared)
    thread = await team.ask(f"--auto {QUESTION}", channel=shared)
    await team.told("Not everyone here can see")
    assert "Mongo" not in thread.shown and not team.providers.requests


async def test_only_the_asker_can_take_a_prompt_that_holds_it(team, start):
    await start(team.channel)
    team.providers.script("gpt-seat", Reply(status=401))
    thread = await team.ask(QUESTION)
    await thread.offers("Continue")
    await thread.press("Paste answer", team.bob)
    await team.told("only Ann can take it", team.bob)
    await thread.press("Paste answer")
    assert "We lose data." in team.ann.modal.shown
