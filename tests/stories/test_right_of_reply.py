"""Once a synthesis is shown, each seat may dispute what it credits to that seat."""

import asyncio
import re

from bot.record.rules import WAIT_FOR_SEATS
from tests.support.hosts import AUTO, ask_about, host_says, part, seats_reply
from tests.support.models import VIEWS, confirmation, number_of, parts, statements
from tests.support.providers import Reply
from tests.support.team import eventually

AGREEMENT = "The ledger matters most."
BOTH_OBJECT = "@GPT and @Gemini say that the Host misreported them"


def disputes(*words):
    return lambda request: confirmation(request, unfair=words)


def held(release, way=confirmation):
    async def reply(request):
        await release.wait()
        return way(request)

    return reply


async def test_a_slow_seat_holds_up_neither_the_synthesis_nor_its_record_and_both_are_amended_once(team):
    release = asyncio.Event()
    seats_reply(team, gpt=held(release))
    thread = await team.ask(AUTO)
    await team.until(lambda: thread.confirming)
    await team.clock.move(seconds=WAIT_FOR_SEATS.total_seconds())
    await team.until(lambda: "the seats are confirming" in thread.files[0].text)
    (message,) = thread.syntheses
    await team.until(lambda: "Delete" in thread.messages[-1].actions and "Delete" not in message.actions)
    calls_before = len(team.slack.calls)

    release.set()
    record = await thread.concluded()
    assert "confirmed by @Claude, @GPT and @Gemini" in record and "are confirming" not in record
    assert "confirm" not in message.shown and "Host:" not in message.shown  # Nothing about it is unusual.
    edits = [
        each
        for each in team.slack.calls[calls_before:]
        if each.method == "chat.update" and each.args["ts"] == message.ts
    ]
    assert thread.syntheses == [message] and len(edits) == 1
    assert len(team.confirmation_requests) == 3 and (await team.stored(thread)).cost.unpriced_calls == 7


async def test_the_record_is_uploaded_once_if_the_seats_confirm_soon_and_the_controls_do_not_wait(team):
    release = asyncio.Event()
    seats_reply(team, gpt=held(release))
    thread = await team.ask(AUTO)
    await team.until(lambda: thread.confirming)
    assert "Record decision" in thread.syntheses[0].actions and not thread.files

    release.set()
    assert "confirmed by @Claude, @GPT and @Gemini" in await thread.concluded()
    assert thread.syntheses[0].actions == ["Show quotations"]
    methods = [each.method for each in team.slack.calls]
    assert methods.count("files.completeUploadExternal") == 1 and "chat.delete" not in methods


async def test_using_the_menu_in_a_synthesis_does_not_undo_the_seats_replies(team):
    release = asyncio.Event()
    seats_reply(team, gpt=held(release))
    thread = await team.ask(AUTO)
    await team.until(lambda: thread.confirming)
    team.slack.faults.delay("response_url", 60)
    await team.ann.click(thread.syntheses[0], "Ask the Host")
    await team.until(lambda: team.ann.modal)

    release.set()
    await thread.concluded()
    await team.clock.move(seconds=60)
    await team.idle()
    assert not thread.confirming and thread.syntheses[0].actions == ["Show quotations"]


async def test_a_seat_gets_its_own_answer_and_what_is_credited_to_it_and_nothing_else(team):
    await team.start(seats=[team.seat("Claude", search=True), team.seat("GPT")])
    team.providers.script("claude-seat", Reply(VIEWS["claude-seat"], citations=["https://example.com/a"]))
    thread = await ask_about(team, {"load.txt": "Writes peak at 900 a second."}, switches=[])
    await thread.press("Allow search")
    await thread.fill("Add my position", {"view": "Hiring is frozen"})
    await thread.press("Synthesize")
    await thread.concluded()

    request = next(each for each in team.confirmation_requests if each.model == "claude-seat")
    assert list(parts(request.user)) == [
        "User Question",
        "Your answer in round 1",
        "Statements credited to you",
    ]
    assert not request.searches and "real transactions" in request.user
    assert not re.search("900|load.txt|Hiring|whole quarter|Claude|GPT", request.user)
    assert len(statements(request)) == 2  # The agreement and its side, but not the verdict that it announced.
    assert statements(request)["2"].startswith("When to move: The way of Seat ")


async def test_a_seat_with_a_list_reads_the_passages_of_a_long_answer_that_bear_on_its_points(team):
    filler = "\n".join(
        f"- Backup {number} of the archive ran for some hours last night." for number in range(90)
    )
    kept = [
        VIEWS["gpt-seat"],
        "Right below the verdict stands this.",
        "That holds only if the audit is in May.",
        "The ledger is where the money is.",
    ]
    answer = "\n\n".join([*kept[:2], filler, *kept[2:], "Objections:\n- None"])
    team.providers.script("gpt-seat", answer)
    team.providers.script("claude-seat", answer.removesuffix("Objections:\n- None"))
    await (await team.ask(AUTO)).concluded()

    read = {each.model: parts(each.user)["Your answer in round 1"] for each in team.confirmation_requests}
    assert all(passage in read["gpt-seat"] for passage in kept)
    assert "\n[…]\n" in read["gpt-seat"] and len(read["gpt-seat"]) < len(answer) / 2
    assert read["claude-seat"].count("Backup") == 90  # It wrote no list, and may point to any sentence.


async def test_a_seat_with_a_list_and_nothing_credited_to_it_is_not_called(team):
    team.providers.script("gpt-seat", f"{VIEWS['gpt-seat']}\n\nObjections:\n- Nobody is on call.")
    host_says(team, lambda synthesis: synthesis | {"agreements": [], "divergences": []})
    record = await (await team.ask(AUTO)).concluded()
    assert {each.model for each in team.confirmation_requests} == {"claude-seat", "gemini-seat"}
    assert "confirmed by @Claude and @Gemini" in record and "not asked" not in record


async def test_a_disputed_statement_stays_and_no_longer_counts_toward_an_agreement(team):
    seats_reply(team, gpt=disputes(AGREEMENT), gemini=disputes(AGREEMENT))
    thread = await team.ask(AUTO)
    record = await thread.concluded()
    agreement = part(record, "Points of Agreement")
    assert f"{AGREEMENT} **({BOTH_OBJECT})** *(no longer counts as an agreement)*" in agreement
    assert agreement.count("“") == 3
    assert f"\n{BOTH_OBJECT}\n" in thread.syntheses[0].shown
    await team.until(lambda: "@GPT and @Gemini say that the Host misreported them" in thread.root.shown)
    assert AGREEMENT not in thread.root.shown
    assert "*@GPT and @Gemini say that the Host misreported them.*" in record.partition("## Brief")[0]


async def test_an_agreement_that_two_seats_still_hold_names_its_disputer_in_the_channel(team):
    seats_reply(team, gpt=disputes(AGREEMENT))
    thread = await team.ask(AUTO)
    assert "no longer counts" not in await thread.concluded()
    await team.until(lambda: f"{AGREEMENT} (@GPT says that the Host misreported it)" in thread.root.shown)
    sides = (await team.stored(thread)).synthesis.headline.sides
    assert sorted(side.holders for side in sides) == [("Claude",), ("GPT",), ("Gemini",)]


async def test_a_seat_that_disputes_everything_removes_nothing(team):
    host_says(team, lambda synthesis: synthesis | {"recommendation": "⟦A⟧, ⟦B⟧ and ⟦C⟧ confirm a saving."})
    seats_reply(team, gpt=disputes(""))
    thread = await team.ask(AUTO)
    record = await thread.concluded()
    assert "misreported" not in part(record, "Verdicts")
    for heading in ("Points of Agreement", "Points of Divergence", "Recommended Decision Path"):
        assert part(record, heading).count("(@GPT says that the Host misreported it)") == 1
    assert record.partition("## Host Synthesis")[2].count("“Stay on Mongo this year.”") == 3
    await team.until(
        lambda: "confirm a saving. (@GPT says that the Host misreported it)" in thread.root.shown
    )


async def test_a_left_out_objection_is_added_only_if_the_seat_really_made_it(team):
    seats_reply(
        team,
        gpt=lambda request: confirmation(request, objection=number_of(request, "whole quarter")),
        claude=lambda request: confirmation(request, objection="Mongo has lost our data twice"),
        gemini=lambda request: confirmation(request, objection=number_of(request, "Run a pilot")),
    )
    thread = await team.ask(AUTO)
    record = await thread.concluded()
    added = record.partition("\n## Objections\n")[2].partition("\n#")[0]
    found = re.findall(r"@(\w+).*\): (.*) \*\(sentence chosen by the seat", added)
    assert found == [("GPT", "A migration would eat the whole quarter.")]
    assert "lost our data" not in record and "an objection from @Claude is not shown" in record
    await team.until(lambda: "missed an objection from @GPT" in thread.root.shown)


async def test_the_seats_are_not_said_to_confirm_prose(team):
    host_says(team, lambda synthesis: "Everyone wants to migrate today.")
    thread = await team.ask(AUTO)
    record = await thread.concluded()
    assert len(team.confirmation_requests) == 3
    assert "confirmed" not in record and "no usable reply" not in record


async def test_a_seat_that_gives_no_usable_reply_has_not_confirmed(team):
    seats_reply(
        team,
        claude=lambda request: Reply(status=402),
        gpt=lambda request: "Looks fine to me!",
        gemini=lambda request: '{"statements": [{"number": 1, "fair": true}]}',
    )
    record = await (await team.ask(AUTO)).concluded()
    assert (
        "no usable reply from @Claude (no credit), @GPT (it did not mark every statement) and @Gemini"
        in record
    )
    assert "confirmed by" not in record


async def test_a_pasted_answer_is_not_put_to_any_model(team):
    await team.start(seats=[team.seat("Claude"), {"label": "Grok", "route": "paste", "family": "Grok"}])
    thread = await team.ask("--auto --seats Claude,Grok Should we move?")
    await thread.fill("Paste answer", {"answer": VIEWS["gpt-seat"]})
    assert (
        "confirmed by @Claude · not asked to confirm: @Grok (its answer was pasted)"
        in await thread.concluded()
    )
    assert len(team.confirmation_requests) == 1


async def test_a_restart_asks_only_the_seats_that_have_not_replied(team):
    release = asyncio.Event()
    seats_reply(team, gpt=held(release), claude=disputes(AGREEMENT))
    thread = await team.ask(AUTO)

    async def two_have_replied():
        draft = (await team.stored(thread)).synthesis
        return draft and len(draft.confirmations) == 2

    await eventually(two_have_replied)
    await team.until(lambda: len(team.confirmation_requests) == 3)
    await team.stop()
    release.set()
    await team.start()
    assert (
        "confirmed by @GPT and @Gemini · @Claude says that the Host misreported it"
        in await thread.concluded()
    )
    assert [each.model for each in team.confirmation_requests[3:]] == ["gpt-seat"]


async def test_a_prepared_synthesis_is_not_put_to_the_seats(team):
    thread = await team.ask()

    async def prepared():
        return [draft for draft in (await team.stored(thread)).drafts if draft.status == "ok"]

    await eventually(prepared)
    assert not team.engine.pending_jobs(await team.settled(thread))


async def test_the_config_can_turn_it_off(team):
    await team.start(table={"confirm_synthesis": False})
    record = await (await team.ask(AUTO)).concluded()
    assert "confirm" not in record and not team.confirmation_requests
