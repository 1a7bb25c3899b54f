"""The decision log stays true through amendments, and the team learns from how its decisions turned out."""

from datetime import date, timedelta

from bot.decisions.slack_listeners import due_field, result_field
from bot.record.files import Folder
from bot.record.madr import write_decisions
from tests.stories.test_home import home
from tests.support.team import QUESTION

REVISIT = date.today() + timedelta(days=90)
TEST = "Replay a week of writes."
WORKED = {"outcome": "Worked great", "rating": "Better than expected"}


async def decided(team, channel=None, **values):
    thread = await team.ask(f"--auto {QUESTION}", channel=channel)
    await thread.concluded()
    await recorded(thread, "Record decision", {"what": "Adopt Kubernetes", **values})
    return thread


async def recorded(thread, label, values, person=None):
    """Submit a form, and wait for the controls that follow what it posts."""
    controls = await thread.offers(label)
    await thread.fill(label, values, person)
    await thread.team.until(lambda: controls.deleted)


async def versions(thread, holding):
    """The record's versions of the decision, latest first."""
    return (await thread.record(holding)).partition("\n## Decision\n")[2].split("### Earlier decision")


async def test_an_outcome_stays_with_the_decision_that_it_judged(team, tmp_path):
    thread = await decided(team, revisit=REVISIT)
    await recorded(thread, "Record outcome", WORKED)
    await recorded(thread, "Amend decision", {"what": "Drop Kubernetes", "change": "A new decision"})

    drop, adopt = await versions(thread, "Drop Kubernetes")
    assert "Worked great" in adopt and "Worked great" not in drop
    await team.until(
        lambda: "Drop Kubernetes" in thread.root.shown and "Worked great" not in thread.root.shown
    )
    await thread.shows("This judges an earlier decision")
    write_decisions(
        Folder(tmp_path / "adr", team.data_dir), [await team.engine.store.view(await team.stored(thread))]
    )
    first, second = (path.read_text() for path in sorted((tmp_path / "adr").iterdir()))
    assert "Worked great" in first and "Better than expected" in first and "Worked great" not in second

    await team.clock.move(days=91)
    assert "Drop Kubernetes" in (await thread.shows("time to revisit")).shown


async def test_a_form_opened_before_an_amendment_judges_the_old_decision(team):
    thread = await decided(team, owner=team.bob, revisit=REVISIT)
    await thread.press("Record outcome", team.bob)
    await recorded(thread, "Amend decision", {"what": "Drop Kubernetes"})
    await team.bob.submit(WORKED)

    drop, adopt = await versions(thread, "Worked great")
    assert "Worked great" in adopt and "Worked great" not in drop
    await team.clock.move(days=91)
    assert await thread.shows("time to revisit") in team.bob.pings


async def test_a_new_revisit_date_keeps_the_outcome_and_asks_again(team):
    thread = await decided(team)
    await recorded(thread, "Record outcome", WORKED)
    await recorded(thread, "Amend decision", {"revisit": REVISIT})

    latest, earlier = await versions(thread, str(REVISIT))
    assert "Worked great" in latest and "Worked great" not in earlier
    await team.clock.move(days=91)
    assert "*Outcome so far:* Worked great" in (await thread.shows("time to revisit")).shown


async def test_an_outcome_can_be_corrected_and_counts_once_in_the_tally(team):
    thread = await decided(team)
    await thread.press("Record outcome")
    await team.ann.submit(WORKED | {"held_up": ["@GPT", "None of them"]})
    assert "Tick either" in team.ann.modal.shown
    await team.ann.submit({"held_up": ["@GPT"]})
    await thread.record(holding="**Verdicts that held up:** @GPT")
    await recorded(thread, "Record outcome", {"outcome": "Costs doubled", "rating": "Worse than expected"})

    (decision,) = await versions(thread, "Costs doubled")
    assert decision.index("Costs doubled") < decision.index("since replaced") < decision.index("Worked great")
    assert "Worked great" in (await thread.shows("replaces this one")).shown
    tab = (await home(team, team.bob)).shown
    assert "Better than expected: 0 · As expected: 0 · Worse than expected: 1" in tab
    assert "• Claude: 0 of 1\n• Gemini: 0 of 1\n• GPT: 1 of 1" in tab

    await (await team.ask("--auto And the ledger?")).concluded()
    assert not any("held up" in each.user or "Costs doubled" in each.user for each in team.providers.requests)


async def test_the_second_of_two_outcomes_at_once_is_given_back(team):
    thread = await decided(team, owner=team.bob)
    await thread.press("Record outcome", team.bob)
    await recorded(thread, "Record outcome", WORKED)
    await recorded(thread, "Amend decision", {"why": "The outcome moves to this version."})
    await team.bob.submit({"outcome": "Costs doubled", "rating": "Worse than expected"})

    assert "while you were writing" in team.bob.modal.shown and "Costs doubled" in team.bob.modal.shown
    assert [each.text for each in (await team.stored(thread)).decision.outcomes] == ["Worked great"]


async def test_the_second_of_two_results_of_a_test_at_once_is_given_back(team):
    thread = await decided(team, owner=team.bob, tests=[TEST])
    await thread.press("Record test result", team.bob)
    await recorded(thread, "Record test result", {result_field(TEST): "40 ms"})
    await team.bob.submit({result_field(TEST): "90 ms"})

    assert "while you were writing" in team.bob.modal.shown and "90 ms" in team.bob.modal.shown
    assert (await team.stored(thread)).decision.promised_tests[TEST].result.text == "40 ms"
    await recorded(thread, "Record test result", {result_field(TEST): "50 ms"})
    assert (await team.stored(thread)).decision.promised_tests[TEST].result.text == "50 ms"


async def test_a_private_channel_adds_nothing_to_an_outsiders_tally(team):
    legal = team.slack.add_channel("legal", private=True, members=[team.ann], bot=True)
    thread = await decided(team, legal)
    await recorded(thread, "Record outcome", WORKED | {"held_up": ["None of them"]})
    assert "GPT: 0 of 1" in (await home(team, team.ann)).shown
    assert "How decisions turned out" not in (await home(team, team.bob)).shown


async def test_an_owner_outside_the_channel_is_named_at_once_and_a_new_owner_is_asked(team):
    cy = team.slack.add_user("Cy")
    legal = team.slack.add_channel("legal", private=True, members=[team.ann, team.bob], bot=True)
    thread = await decided(team, legal, owner=cy, revisit=REVISIT)
    await thread.shows("Cy is not in this channel")

    await team.clock.move(days=91)
    await thread.shows("time to revisit")
    await recorded(thread, "Amend decision", {"owner": team.bob})
    await team.clock.move(days=91)
    await team.until(lambda: [each for each in team.bob.pings if "time to revisit" in each.shown])
    assert thread.shown.count("is not in this channel") == 1


async def test_an_amendment_that_changes_nothing_posts_nothing(team):
    values = {"tests": [TEST], due_field(TEST): REVISIT, "dissenters": [team.bob], "revisit": REVISIT}
    thread = await decided(team, why="Because. " * 220, dissent="Too slow. " * 200, **values)
    before = await team.stored(thread)
    await thread.fill("Amend decision")

    after = await team.stored(thread)
    assert (after.decisions, after.events, after.record_edition) == (
        before.decisions,
        before.events,
        before.record_edition,
    )
    assert thread.shown.count("Because.") == 220 and thread.shown.count("Too slow.") == 200


async def test_each_test_has_its_own_date_and_result_and_the_reminder_shows_what_was_expected(team):
    soon = date.today() + timedelta(days=10)
    values = {"tests": [TEST], due_field(TEST): soon, "tester": team.bob, "dissent": "Too slow."}
    thread = await decided(team, revisit=REVISIT, **values)
    await team.clock.move(days=12)
    due = await thread.shows("What did it show?")
    assert due in team.bob.pings and f"{TEST} (due {soon})" in due.shown
    assert "Waiting for you (1)" in (await home(team, team.bob)).shown

    await team.bob.click(due, "Record test result")
    await team.bob.submit()
    assert "at least one" in team.bob.modal.shown
    await team.bob.submit({result_field(TEST): "p99 was 40 ms"})
    await thread.record(holding="> p99 was 40 ms")
    await recorded(thread, "Amend decision", {"why": "It is cheap."})
    assert "Waiting for you" not in (await home(team, team.bob)).shown

    await team.clock.move(days=91)
    reminder = (await thread.shows("time to revisit")).shown
    for text in ("*@Claude:*", "*@Gemini:*", "Stay on Mongo this year.", "Too slow.", TEST, "p99 was 40 ms"):
        assert text in reminder
    assert thread.shown.count("This reminder is no longer due.") == 1


async def test_a_due_date_needs_a_ticked_test_and_a_day_to_come(team):
    thread = await team.ask(f"--auto {QUESTION}")
    await thread.press("Record decision")
    await team.ann.submit({"what": "Pilot.", due_field(TEST): REVISIT})
    assert "is not ticked" in team.ann.modal.shown
    await team.ann.submit({"tests": [TEST], due_field(TEST): date(2020, 1, 1)})
    assert "in the past" in team.ann.modal.shown


async def test_a_position_changed_after_the_reveal_stands_beside_the_sealed_one(team):
    thread = await team.ask(f"--sealed {QUESTION}")
    await team.until(lambda: "Sealed" in thread.root.shown)
    onlooker = team.slack.add_user("Cy")
    assert "Waiting for you (1)" in (await home(team, team.bob)).shown
    assert "Open (1)" in (await home(team, onlooker)).shown
    await thread.fill("Add my position", {"view": "Wait a year"}, team.bob)
    assert "Open (1)" in (await home(team, team.bob)).shown
    await thread.press("Reveal")
    await thread.fill("Add my position", {"view": "Go now"}, team.bob)

    assert "*Bob:* Wait a year" in (await thread.shows("*Bob (changed after the reveal):* Go now")).shown
    await thread.press("Synthesize")
    record = await thread.concluded()
    assert "(team): Wait a year" in record and "(team, changed after the reveal): Go now" in record


async def test_many_long_positions_are_all_whole(team):
    thread = await team.ask()
    people = [team.slack.add_user(f"P{number}") for number in range(10)]
    team.channel.members.extend(person.id for person in people)
    for person in people:
        controls = await thread.offers("Add my position")
        await person.click(controls, "Add my position")
        await person.submit({"view": "Go " * 99, "reason": f"{'why ' * 240}end of {person.name}"})
        await thread.shows(f"end of {person.name}")
    assert thread.shown.count("why ") == 2400


async def test_home_awaits_a_decision_and_keeps_it_through_a_reopening(team):
    thread = await team.ask(f"--auto {QUESTION}")
    await thread.concluded()
    tab = (await home(team, team.bob)).shown
    assert "Awaiting a decision (1)" in tab and "Ended without" not in tab

    await recorded(thread, "Record decision", {"what": "Adopt Kubernetes"})
    await thread.fill("Response round")
    await thread.shows("Round 2 is in")
    await thread.offers("Record outcome")
    tab = (await home(team, team.bob)).shown
    assert "Decided (1)" in tab and "Open (1)" in tab and "Decided, and reopened" in tab
