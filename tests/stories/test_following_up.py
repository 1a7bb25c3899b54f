"""A follow-up knows the conversation: earlier words, the team's replies, late seats and added sources."""

from datetime import timedelta

import pytest

from bot.table.action import RoundRequest
from bot.table.prompts import material_for
from bot.table.rounds import start_round
from tests.support.hosts import AUTO, hold_round
from tests.support.models import VIEWS, lettered, parts
from tests.support.providers import Reply

KEY = "sk-ant-api03-Zq8Xw2Lp9Rt4Vn6Bm1Kc7Hd3Js5Gf0Ya"
NO_AWS = "We may not use AWS."


async def test_peoples_words_reach_later_rounds_until_taken_out_and_never_a_fresh_take(team):
    thread = await team.ask()
    await thread.fill("Interject", {"words": NO_AWS, "responders": ["Claude"]}, team.bob)
    await thread.shows("Round 2 is in")
    await hold_round(thread, 3)
    assert parts(team.seat_requests[-1].user)["Earlier words from Bob in round 2"] == NO_AWS
    assert "With the words of round 2." in thread.shown

    await thread.offers("Interject")
    await team.bob.say(team.channel, NO_AWS, thread.root.ts)
    await thread.fill("Interject", {"words": "Start over.", "reads": [], "replies": ["yes"]})
    await thread.shows("Round 4 is in")
    assert "Start over." in team.seat_requests[-1].user and NO_AWS not in team.seat_requests[-1].user

    await thread.fill("Response round", {"earlier_words": ["4"]})
    await thread.shows("Round 5 is in")
    await hold_round(thread, 6)
    assert all(NO_AWS not in each.user and "Start over." in each.user for each in team.seat_requests[-6:])
    await thread.press("Synthesize")
    assert "never saw what Bob wrote" not in await thread.concluded()


async def test_a_round_from_a_mention_reads_the_replies_and_the_synthesis(team):
    thread = await team.ask(AUTO)
    await thread.concluded()
    await team.bob.say(team.channel, "Republishing takes 9 hours.", thread.root.ts)
    await team.bob.say(team.channel, f"Try it with {KEY}", thread.root.ts)
    await team.ann.say(team.channel, "@Roundtable Given that, is it still right?", thread.root.ts)
    await team.ann.click(await team.told("the synthesis and 2 replies"), "Response round")
    await thread.shows("Round 2 is in")

    given = parts(team.seat_requests[-1].user)
    assert given["Team reply 1 from Bob"] == "Republishing takes 9 hours."
    assert "Pilot first" in given["The Host's synthesis"] and "Team reply 3 from Ann" not in given
    assert "narrow question" in given["How to reply"] and "without that line" in given["How to reply"]
    assert KEY not in team.seat_requests[-1].user and "a credential is taken out of 1 reply" in thread.shown


async def test_the_form_ticks_both_for_a_mention_and_either_can_be_unticked(team):
    thread = await team.ask(AUTO)
    await thread.concluded()
    await team.bob.say(team.channel, "Republishing takes 9 hours.", thread.root.ts)
    await team.ann.say(team.channel, "@Roundtable Still right?", thread.root.ts)
    await team.ann.click(await team.told("Still right?"), "Adjust the round")
    await team.until(lambda: team.ann.modal)
    await team.ann.submit({"synthesis": []})
    await thread.shows("Round 2 is in")

    given = parts(team.seat_requests[-1].user)
    assert given["Request from Ann in round 2"] == "Still right?"
    assert "Team reply 1 from Bob" in given and "The Host's synthesis" not in given


async def test_replies_reach_a_search_seat_only_if_the_asker_allows_it(team):
    team.providers.script("gpt-seat", *[Reply(VIEWS["gpt-seat"], citations=["https://example.com/b"])] * 2)
    thread = await team.ask("--search GPT Should we move billing to Postgres?")
    await thread.offers("Synthesize")
    await team.bob.say(team.channel, "Acme is about to leave us.", thread.root.ts)
    await thread.fill("Response round", {"replies": ["yes"]}, team.bob)
    assert "the team's replies" in (await thread.offers("Allow search")).shown
    assert len(team.seat_requests) == 3
    await thread.press("Allow search")
    await thread.shows("Round 2 is in")
    assert all("Acme" in each.user for each in team.seat_requests[3:6])

    await team.bob.say(team.channel, "So is Initech.", thread.root.ts)
    await thread.fill("Response round")
    await thread.press("Disable seat")
    await thread.shows("Round 3 is in")
    assert {each.model for each in team.seat_requests if "Initech" in each.user} == {
        "claude-seat",
        "gemini-seat",
    }


@pytest.mark.parametrize("carrier", ["answer", "synthesis", "position"])
async def test_a_search_seat_needs_consent_to_read_what_others_made_of_the_replies(team, carrier):
    team.providers.script("gpt-seat", Reply(VIEWS["gpt-seat"], citations=["https://example.com/b"]))
    thread = await team.ask("--search GPT Should we move billing to Postgres?")
    await thread.offers("Synthesize")
    if carrier == "position":
        await thread.fill("Add my position", {"view": "Acme is about to leave us."}, team.bob)
        await team.idle()
    else:
        await team.bob.say(team.channel, "Acme is about to leave us.", thread.root.ts)
    if carrier == "answer":
        await thread.fill("Response round", {"replies": ["yes"], "responders": ["Claude"]})
        await thread.shows("Round 2 is in")
        await thread.fill("Response round", {"replies": []})
    else:
        await thread.press("Synthesize")
        await thread.press("Synthesize with our replies")
        await thread.record(holding="### Earlier synthesis")
        await thread.fill("Response round", {"replies": [], "synthesis": ["yes"]})
    assert "the team's replies" in (await thread.offers("Allow search")).shown
    assert [each.model for each in team.seat_requests].count("gpt-seat") == 1
    await thread.press("Allow search")
    await team.until(lambda: [each.model for each in team.seat_requests].count("gpt-seat") == 2)


async def test_a_synthesis_says_how_many_replies_it_has_not_read_and_offers_them(team):
    thread = await team.ask()
    controls = await thread.offers("Synthesize")
    for reply in ("Finance froze the budget.", "Until March."):
        await team.bob.say(team.channel, reply, thread.root.ts)
    await team.ann.click(controls, "Synthesize")
    assert "has not read 2 replies" in (await thread.offers("Synthesize with our replies")).shown

    await thread.press("Synthesize with our replies")
    await thread.record(holding="### Earlier synthesis")
    assert "Until March." in team.host_requests[-1].user
    assert "has not read" not in (await thread.offers("Delete")).shown


async def test_a_seat_that_failed_joins_later_with_an_independent_answer(team):
    team.providers.script("gpt-seat", Reply(status=401))
    thread = await team.ask()
    await thread.press("Continue")
    await thread.fill("Interject", {"words": NO_AWS, "responders": ["Claude", "GPT"]})
    await thread.shows("Round 2 is in")

    failed, joined = (each for each in team.seat_requests if each.model == "gpt-seat")
    assert joined.user == failed.user and not lettered(joined)
    assert "an independent first answer" in thread.by("GPT")[0].shown
    await thread.press("Synthesize")
    record = await thread.concluded()
    assert "Missing seats" not in record and "never saw what Ann wrote in round 2" in record


async def test_a_slow_host_can_be_skipped_for_the_next(team):
    slow = team.hold("gpt-host")
    thread = await team.ask(AUTO)
    await team.until(lambda: team.host_requests and "Skip slow Host" in thread.root.buttons)
    await team.bob.click(thread.root, "Skip slow Host")
    record = await thread.concluded()
    slow.set()
    assert "Bob skipped openai/gpt-host for the next Host" in record and "gpt-host (skipped)" in record
    assert len(team.host_requests) == 2 and len(thread.syntheses) == 1


async def test_a_stopped_seat_is_not_called_failed(team):
    team.hold("gemini-seat")
    thread = await team.ask()
    await team.until(lambda: thread.by("Claude") and thread.by("GPT"))
    await team.bob.click(thread.root, "Stop")
    record = await thread.record(holding="Bob stopped the roundtable")
    await thread.offers("Retry")
    await team.until(lambda: "*@Gemini* stopped" in thread.root.shown)
    assert "| stopped |" in record and "failed" not in record + thread.shown


async def test_a_teammate_takes_out_their_source_that_holds_up_the_table(team):
    carol = team.slack.add_user("Carol")
    thread = await team.ask()
    await thread.fill("Add source", {"files": [("deploy.env", f"KEY={KEY}".encode())]}, team.bob)
    await thread.offers("Review")
    await thread.press("Take out source", carol)
    await team.told("Only the person who added a source, or Ann", carol)

    await thread.fill("Take out source", person=team.bob)
    await hold_round(thread, 2)
    assert parts(team.seat_requests[-1].user)["Original Sources"] == "None."
    assert "Bob took 1 source out" in thread.shown and KEY not in await team.dump()


async def test_a_source_that_was_read_leaves_only_the_later_rounds(team):
    thread = await team.ask()
    await thread.fill("Add source", {"files": [("old.txt", b"The old plan says May.")]}, team.bob)
    await thread.offers("Take out source")
    await hold_round(thread, 2)
    await thread.fill("Take out source", {"sources": ["old.txt"]}, team.bob)
    await thread.shows("Bob took 1 source out")
    await hold_round(thread, 3)
    assert ["says May" in each.user for each in team.seat_requests[3:]] == [True] * 3 + [False] * 3
    await thread.press("Synthesize")
    record = await thread.concluded()
    assert "taken out after round 2" in record and "No seat has read" not in record


async def test_every_packet_gives_the_date_and_stays_the_same_in_a_round_on_a_later_day(team):
    thread = await team.ask()
    await thread.offers("Synthesize")
    table = await team.stored(thread)
    for request in team.seat_requests:
        constraints = parts(request.user)["Operational Constraints"]
        assert f"Today's date: {table.created_at:%Y-%m-%d}" in constraints
        assert "what would change your verdict" in constraints

    later = table.created_at + timedelta(days=3)
    await team.engine.change(
        table.id, lambda latest: start_round(latest, table.asker, RoundRequest()), at=later
    )
    await thread.shows("Round 2 is in")
    view = await team.engine.store.prompt_view(await team.stored(thread))
    first, second = (material_for(view, turn) for turn in view.table.turns if turn.label == "Claude")
    assert second.prompt.cached_prefix == first.packet and VIEWS["gpt-seat"] in second.prompt.user
    assert f"Today is {later:%Y-%m-%d}" in parts(team.seat_requests[-1].user)["Date"]
