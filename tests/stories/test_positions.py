"""The team chooses too: its choices under the seal, invitations, and what the Host is given."""

import json

import pytest

from bot.positions.rules import NewPosition, add_position
from bot.table.models import Person
from tests.stories.test_home import SECRET, home, search
from tests.support.team import QUESTION

OPTIONS = '--options "Postgres,MySQL"'


async def refusal(thread, label, values, person):
    """The warning with which a form comes back."""
    await person.click(await thread.offers(label), label)
    await person.submit(values)
    shown = person.modal.shown
    await person.close_modal()
    return shown


async def test_a_sealed_position_is_shown_only_to_its_author_who_edits_their_own_words(team):
    thread = await team.ask(f"--sealed {OPTIONS} {QUESTION}")
    await thread.fill("Add my position", {"choice": "MySQL", "reason": "Licence refused"}, team.bob)
    await thread.shows("*Stated so far:* Bob")

    await team.ann.click(await thread.offers("Add my position"), "Add my position")
    await team.until(lambda: team.ann.modal)
    assert "initial_" not in json.dumps(team.ann.modal.blocks)
    await team.ann.close_modal()
    await thread.fill("Add my position", {"view": "Stay put"}, team.bob)
    await team.idle()
    elsewhere = thread.shown + (await home(team, team.ann)).shown + await search(team, team.ann, "billing")
    assert "Licence" not in elsewhere and "Stay put" not in elsewhere and "Bob" not in thread.root.shown

    await thread.press("Reveal")
    await thread.shows("*Bob:* MySQL — Stay put — Licence refused")
    await thread.fill("Add my position", {"choice": "None fits"})
    await thread.shows("*Ann (first stated after the reveal):* None fits")
    await team.until(lambda: "*MySQL:* team: Bob" in thread.root.shown)
    await thread.press("Synthesize")
    record = await thread.concluded()
    assert "**Ann** (team, first stated after the reveal): None fits" in record


async def test_a_position_needs_a_choice_or_a_view(team):
    thread = await team.ask(f"{OPTIONS} {QUESTION}")
    assert "Choose an option, or" in await refusal(thread, "Add my position", {"reason": "Why"}, team.bob)


async def test_each_invited_person_is_told_once_and_is_missing_until_they_speak(team):
    guest = team.slack.add_user("Gus", guest=True)
    team.channel.members.append(guest.id)
    thread = await team.ask(f"--sealed {QUESTION}")
    await thread.fill("Invite people", {"people": [team.bob]})
    await thread.shows("*Still missing:* Bob")
    await team.stop()
    await team.start()
    await thread.fill("Invite people", {"people": [team.bob, guest]})
    await thread.shows("*Still missing:* Bob and Gus")
    assert "already invited" in await refusal(thread, "Invite people", {"people": [guest]}, team.ann)

    tab = await home(team, team.bob)
    assert "Waiting for you" in tab.shown
    await team.bob.click(tab, "Add my position")
    await team.bob.submit({"view": "Wait"})
    await thread.shows("*Still missing:* Gus")
    await thread.press("Reveal")
    await thread.press("Synthesize")
    assert "Invited, but stated no position: Gus" in await thread.concluded()
    assert len(team.bob.pings) == len(guest.pings) == 1

    (invitation,) = guest.pings
    await team.engine.change((await team.stored(thread)).id, lambda table: setattr(table, "deleted", True))
    await team.forgotten()
    assert invitation.deleted


async def test_only_the_asker_invites_and_only_people_whom_a_mention_reaches(team):
    outsider = team.slack.add_user("Olga")
    thread = await team.ask()
    assert "Add Olga to it" in await refusal(
        thread, "Invite people", {"people": [team.bob, outsider]}, team.ann
    )
    assert "An app cannot" in await refusal(
        thread, "Invite people", {"people": [team.slack.bot_user_id]}, team.ann
    )
    await thread.press("Invite people", team.bob)
    await team.told("Only Ann", team.bob)
    assert not (await team.stored(thread)).invited and not team.bob.pings


async def test_the_host_reads_the_latest_reasons_when_asked_and_no_secret(team):
    thread = await team.ask(f"--auto {OPTIONS} {QUESTION}")
    await thread.concluded()
    await thread.fill("Add my position", {"choice": "Postgres", "reason": "First thought"}, team.bob)
    await thread.shows("has not read 1 position")
    new = NewPosition(view="Stay", reason=f"Legal refused the licence. {SECRET}", for_host=True)
    bob = Person(id=team.bob.id, name="Bob")
    await team.engine.change((await team.stored(thread)).id, lambda table: add_position(table, bob, new))
    await team.idle()
    await thread.press("Synthesize with our replies")
    await team.idle()

    asked = team.host_requests[-1].user
    assert "Position of Bob" in asked and "Legal refused the licence." in asked
    assert SECRET not in asked and "First thought" not in asked and "has not read" not in thread.shown


@pytest.mark.parametrize("form_is_old", [False, True])
async def test_a_position_under_the_old_promise_stays_out_until_it_is_saved_under_the_new(team, form_is_old):
    thread = await team.ask(f"--auto {QUESTION}")
    await thread.concluded()
    old, bob = NewPosition(view="Stay", reason="A private worry"), Person(id=team.bob.id, name="Bob")
    await team.engine.change((await team.stored(thread)).id, lambda table: add_position(table, bob, old))
    await thread.fill("Add my position", {"view": "Go"})
    await team.idle()
    await thread.press("Synthesize with our replies")
    await team.idle()
    assert "Position of Ann" in team.host_requests[-1].user and "worry" not in team.host_requests[-1].user

    await team.bob.click(await thread.offers("Add my position"), "Add my position")
    form = await team.until(lambda: team.bob.modal)
    assert "gives it to the Host" in form.shown
    if form_is_old:
        form.body["private_metadata"] = json.dumps({"id": (await team.stored(thread)).id})
    await team.bob.submit()
    await team.idle()
    table = await team.stored(thread)
    assert len(table.positions) == 2 and table.unread_positions == (0 if form_is_old else 1)
