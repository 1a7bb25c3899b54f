"""Decisions, outcomes and reminder buttons from format 1."""

import json

from bot.store.formats import STATE
from tests.test_formats import fixture, restore

ANN = {"id": "U00000001", "name": "Ann"}


def outcome(text):
    return {"by": ANN, "at": "2027-01-01T00:00:00Z", "text": text}


def state_with(*steps):
    """A format 1 state. Each step is a version's changes, and whether its outcome was recorded for it."""
    state = json.loads(fixture(1)["table"]["state"])
    first, event = state["decisions"].pop(), state["minutes"].pop()
    for number, (changes, is_judged) in enumerate(steps):
        state["decisions"].append(first | changes)
        kinds = ["decision", "outcome"] if is_judged else ["decision"]
        state["minutes"] += [event | {"kind": kind, "ref": number} for kind in kinds]
    return json.dumps(state)


def test_an_outcome_that_was_copied_to_another_decision_goes_back_and_the_revisit_returns():
    worked = {"outcome": outcome("Worked great")}
    adopt, drop = STATE.decode(
        state_with((worked, True), (worked | {"what": "Drop it."}, False)), 1
    ).decisions
    assert adopt.outcome.text == "Worked great" and not adopt.awaits_revisit
    assert drop.outcome is None and drop.awaits_revisit


def test_an_outcome_that_a_new_date_had_hidden_comes_back_and_a_second_one_follows_it():
    moved = {"revisit_on": "2099-06-30"}
    steps = ({"outcome": outcome("Good")}, True), (moved, False), (moved | {"outcome": outcome("Bad")}, True)
    table = STATE.decode(state_with(*steps), 1)
    assert [[each.text for each in version.outcomes] for version in table.decisions] == [
        ["Good"],
        ["Good"],
        ["Good", "Bad"],
    ]
    assert [version.awaits_revisit for version in table.decisions] == [False, True, False]
    assert [event.outcome for event in table.events if event.kind == "outcome"] == [0, 1]


def test_a_position_that_replaced_a_sealed_one_is_marked():
    state = json.loads(fixture(1)["table"]["state"])
    state["positions"].append(state["positions"][0] | {"view": "Go", "sealed": False})
    assert [each.changed_after_reveal for each in STATE.decode(json.dumps(state), 1).positions] == [
        False,
        True,
    ]


async def test_an_old_reminder_opens_the_form_for_the_present_decision(team):
    table_id = await restore(team, fixture(1), state=state_with(({}, False), ({"what": "Drop R&D."}, False)))
    ref = json.dumps({"v": 1, "id": table_id})
    label = {"type": "plain_text", "text": "Record outcome"}
    button = {"type": "button", "text": label, "action_id": "outcome", "value": ref}
    api = team.engine.surface.api
    await api.call(
        "chat.postMessage",
        channel=team.channel.id,
        text="Old",
        blocks=[{"type": "actions", "elements": [button]}],
    )
    await team.ann.click(team.channel.messages[0], "Record outcome")
    form = await team.until(lambda: team.ann.modal)
    assert "Drop R&D." in form.shown and "in the Host's words" in form.shown

    await team.ann.submit({"outcome": "It held up.", "rating": "As expected"})
    decisions = (await team.engine.get(table_id)).decisions
    assert [each.outcome is not None for each in decisions] == [False, True]
