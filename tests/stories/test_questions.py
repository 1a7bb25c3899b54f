"""The synthesis asks for what is missing, and the seats answer afresh once they have it."""

from tests.api.program import SECRET, Program
from tests.stories.test_earlier_decisions import decided, link_to
from tests.stories.test_home import past
from tests.support.hosts import AUTO, host_says, part
from tests.support.models import VIEWS, parts
from tests.support.providers import Reply

SERVICES, PEOPLE = "How many services do you run?", "Who is on call, as ⟦A⟧ asks?"
EARLIER, DECIDED = "Is Postgres right for billing?", "Billing stays on MySQL."
UNSEEN = "The seats did not see 1 related decision."


def asks(synthesis):
    return synthesis | {"open_questions": [SERVICES, PEOPLE], "needs_answers": True}


async def test_questions_come_first_and_each_persons_answers_become_context_for_fresh_answers(team):
    host_says(team, asks, lambda synthesis: synthesis)
    async with Program(team) as program:
        await program.serve()
        thread = await team.ask(AUTO)
        await thread.concluded()
        controls = await thread.offers("Answer questions")
        buttons = [each for block in controls.blocks for each in block.get("elements", [])]
        assert [each["text"]["text"] for each in buttons if each.get("style")] == ["Answer questions"]
        await team.idle()  # The channel message is edited after the controls are posted.
        for shown in (thread.syntheses[0].shown, thread.root.shown):
            assert shown.index(SERVICES) < shown.index("Pilot first")

        await thread.fill("Answer questions", {"0": "Nine, in *one* repo."}, team.bob)
        await thread.shows("Round 2 is in")
        assert "Nine, in *one* repo." in (await thread.shows("Bob answered the Host's questions")).shown
        await thread.press("Answer questions")
        assert SERVICES not in team.ann.modal.shown
        await team.ann.submit({"1": "Only me."})
        await thread.shows("Round 3 is in")

        contexts = [parts(each.user).get("Objective Context", "") for each in team.seat_requests]
        first = f"From Bob, in answer to the Host's questions:\n{SERVICES}\n→ Nine, in *one* repo."
        assert contexts[:6] == [""] * 3 + [first] * 3
        assert all(
            each.startswith(f"{first}\n\nFrom Ann") and "as Seat A asks" in each for each in contexts[6:]
        )
        assert not any(view in each.user for each in team.seat_requests for view in VIEWS.values())
        assert "Answer questions" not in (await thread.offers("Synthesize")).actions

        await thread.press("Synthesize")
        record = await thread.record(holding="Earlier synthesis")
        assert "Only me." in team.host_requests[-1].user and "only after a round" not in record
        assert "From Bob, in answer to the Host's questions, for round 2 on:" in record
        assert "### Answers by Ann, Round 3" in record
        facts = (await program.get((await team.stored(thread)).id))["team_facts"]
    assert [(each["by"]["name"], each["answer"], each["from_round"]) for each in facts] == [
        ("Bob", "Nine, in *one* repo.", 2),
        ("Ann", "Only me.", 3),
    ]


async def test_answers_pass_the_credential_check_and_wait_for_consent_to_a_search(team):
    await team.start(seats=[team.seat("Claude", search=True), team.seat("GPT")])
    team.providers.script(
        "claude-seat", *[Reply(VIEWS["claude-seat"], citations=["https://example.com/a"])] * 4
    )
    host_says(team, asks)
    thread = await team.ask(f"--search Claude {AUTO}")
    await thread.press("Answer questions", team.bob)
    for answers, problem in (({}, "at least one"), ({"0": SECRET}, "seems to hold")):
        await team.bob.submit(answers)
        assert problem in team.bob.modal.shown
    await team.bob.submit({"0": "Nine."})

    await thread.shows("the team's answers to the Host's questions")
    await team.idle()
    assert len(team.seat_requests) == 2
    await thread.press("Allow search")
    await thread.shows("Round 2 is in")
    await thread.fill("Response round")
    await thread.shows("Round 3 is in")
    assert all("Nine." in each.user for each in team.seat_requests[2:]) and SECRET not in await team.dump()


async def test_one_click_asks_afresh_with_a_related_decision_that_the_seats_did_not_see(team):
    await team.start()
    await past(team, EARLIER, decided=DECIDED)
    thread = await team.ask(AUTO)
    assert UNSEEN in await thread.concluded() and UNSEEN in thread.syntheses[0].shown

    await team.bob.click(await thread.offers("Ask afresh with related"), "Ask afresh with related")
    await thread.shows("Round 2 is in")
    assert [DECIDED in each.user for each in team.seat_requests] == [False] * 3 + [True] * 3
    assert not any(view in each.user for each in team.seat_requests for view in VIEWS.values())
    assert "Ask afresh with related" not in (await thread.offers("Synthesize")).actions
    await thread.press("Synthesize")
    assert (await thread.record(holding="Earlier synthesis")).count(UNSEEN) == 1  # In the earlier one.


async def test_asking_afresh_with_a_related_decision_counts_toward_the_hourly_limit(team):
    await team.start(limits={"per_user_per_hour": 1})
    await past(team, EARLIER, decided=DECIDED)
    thread = await team.ask(AUTO)
    await thread.concluded()

    await thread.press("Ask afresh with related")
    await team.told("limit of 1")
    assert len(team.seat_requests) == 3 and not (await team.stored(thread)).sources


async def test_a_related_decision_whose_thread_was_linked_counts_as_seen(team):
    earlier = await decided(team)
    thread = await team.ask(f"{AUTO} {link_to(team, earlier)}")
    await thread.shows("Related decision")
    assert UNSEEN not in await thread.concluded()


async def test_a_later_synthesis_knows_the_decision_even_if_one_was_prepared_before_it(team):
    thread = await team.ask()
    await team.until(lambda: team.host_requests[0].ended)
    await thread.press("Stop")
    await thread.fill("Record decision", {"what": "We keep the zebras."})
    await thread.press("Synthesize")
    record = await thread.record(holding="Pilot first")
    assert ["We keep the zebras." in each.user for each in team.host_requests] == [False, True]
    assert "Who runs the database?" in part(record, "Open Questions")


async def test_using_a_related_decision_after_the_synthesis_brings_back_the_buttons_for_a_round(team):
    await team.start()
    await past(team, EARLIER, decided=DECIDED)
    thread = await team.ask(AUTO)
    await thread.concluded()
    await team.bob.click(await thread.shows("Related decision"), "Use as source")
    assert "Response round" in (await thread.shows("The table is open again")).buttons
    await team.idle()
    assert len(team.host_requests) == 1
