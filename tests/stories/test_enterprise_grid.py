"""The app installed on a whole Enterprise Grid organisation, which has two workspaces."""

import pytest

from bot.core.errors import SetupError
from bot.sandbox.slack.workspace import TEAM_ID
from bot.store.keys import Keys
from tests.support.slack_things import ENTERPRISE_ID
from tests.support.team import QUESTION

SISTER_TEAM_ID = "T0SISTER0"  # Another workspace of the same organisation.

SALES_QUESTION = "Should we raise the list price?"


@pytest.fixture
def sam(team):
    """Sam is in the sister workspace, and in none of Ann's."""
    team.slack.workspace.granted_teams.append(SISTER_TEAM_ID)
    sam = team.slack.add_user("Sam")
    sam.user.team_id = SISTER_TEAM_ID
    return sam


@pytest.fixture
def sales(team, sam):
    sales = team.slack.add_channel("sales", members=[sam], bot=True)
    sales.team_id = SISTER_TEAM_ID
    return sales


async def home_of(team, person):
    await person.open_home()
    return (await team.until(lambda: person.home)).shown


async def test_each_workspace_asks_and_sees_only_its_own_roundtables(team, sam, sales):
    team.slack.install_org_wide()
    team.slack.faults.short_pages = True
    outside_eng = team.slack.add_user("Cy")
    ours, theirs = await team.ask(), await team.ask(SALES_QUESTION, person=sam, channel=sales)
    await ours.offers("Synthesize")
    await theirs.press("Synthesize", sam)
    await theirs.concluded()

    assert team.engine.store.keys.workspace == ENTERPRISE_ID
    for_cy, for_sam = await home_of(team, outside_eng), await home_of(team, sam)
    assert QUESTION in for_cy and SALES_QUESTION not in for_cy
    assert SALES_QUESTION in for_sam and QUESTION not in for_sam


async def test_a_public_thread_of_another_workspace_is_not_a_source(team, sam, sales):
    team.slack.install_org_wide()
    await team.start()
    secret = await sam.say(sales, "We give Acme 40% off.")
    thread = await team.ask(f"Is this wise? {team.slack.permalink(secret)}")
    await thread.shows("cannot see")
    assert "40% off" not in await team.dump()


async def test_only_the_organisations_admins_count_as_admins(team, sam):
    team.slack.install_org_wide()
    sam.user.admin = team.bob.user.org_admin = True
    await team.start()
    directory = team.engine.surface.directory
    assert not (await directory.person(sam.id)).admin and (await directory.person(team.bob.id)).admin
    assert not (await directory.person(sam.id)).external


async def test_a_workspace_without_the_app_does_not_empty_home(team, sam):
    team.slack.install_org_wide()
    team.slack.workspace.granted_teams.remove(SISTER_TEAM_ID)
    await team.start()
    assert "Welcome" in await home_of(team, sam)


async def test_roundtables_carry_on_when_the_app_moves_to_the_whole_organisation(team, sam):
    thread = await team.ask()
    await thread.offers("Synthesize")
    await team.stop()
    team.slack.install_org_wide()
    await team.start()
    await thread.press("Synthesize")
    await thread.concluded()
    assert team.engine.store.keys.workspace == TEAM_ID


async def test_with_two_workspaces_roundtables_in_redis_the_operator_has_to_choose(team, sam):
    await team.start()
    for workspace in (TEAM_ID, SISTER_TEAM_ID):
        await team.engine.store.redis.zadd(Keys(workspace).channels, {"C1": 0})
    await team.stop()
    team.slack.install_org_wide()
    with pytest.raises(SetupError, match="ROUNDTABLE_STORE_ID"):
        await team.start()


async def test_a_user_group_is_named_whichever_workspace_has_it(team, sam, sales):
    team.slack.install_org_wide()
    team.slack.add_user_group("oncall")
    await (await team.ask("Should @oncall set prices?", person=sam, channel=sales)).offers("Synthesize")
    assert "Should @oncall set prices?" in team.seat_requests[0].user
