"""What a busy team sees without reading the whole thread: the channel message and a short synthesis."""

import asyncio
import json
import re

import pytest

from bot.slack.views.text import escape
from tests.store.test_search import found
from tests.support.hosts import AUTO, hold_round, host_says, part, seats_reply
from tests.support.models import confirmation, number_of
from tests.support.providers import Reply
from tests.support.team import QUESTION

VERDICTS = {"Claude": "Move to Postgres now.", "GPT": "Stay on Mongo this year.", "Gemini": "Run a pilot"}


def line_of(message, start):
    return next(line for line in message.shown.splitlines() if start in line)


async def quotations(thread, person):
    await person.click(thread.syntheses[-1], "Show quotations")
    return await thread.team.until(lambda: person.modal)


async def test_the_channel_shows_each_verdict_as_it_arrives_under_a_neutral_mark(team):
    team.providers.script("gpt-seat", "## Verdict\n\nDo not approve `2*3*4` <!channel>.\n\nIt is slow.")
    gemini = team.hold("gemini-seat")
    thread = await team.ask()
    await team.until(lambda: "Do not approve" in thread.root.shown and "Move to" in thread.root.shown)
    assert line_of(thread.root, "@GPT") == ":speech_balloon: *@GPT* “Do not approve 2*3*4 <!channel>.”"
    assert "thinking" in line_of(thread.root, "@Gemini")

    gemini.set()
    await team.until(lambda: "Run a pilot on invoices first." in thread.root.shown)
    assert "check_mark" not in thread.root.shown and not team.channel.pings
    assert all(verdict in thread.root.text for verdict in ("Do not approve", "Move to Postgres now."))


@pytest.mark.parametrize("repeats", [20, 60], ids=["too long for the channel", "too long to store"])
async def test_a_long_verdict_is_linked_and_never_cut(team, repeats):
    team.providers.script(
        "gpt-seat", f"Verdict: Approving {'this very good plan ' * repeats}is not what I advise."
    )
    thread = await team.ask()
    await thread.offers("Synthesize")
    await team.until(lambda: team.slack.permalink(thread.by("GPT")[0]) in str(thread.root.blocks))
    assert "too long" in line_of(thread.root, "@GPT") and "Approving" not in thread.root.shown


async def test_a_seat_that_fails_a_round_keeps_its_verdict_with_its_round(team):
    team.providers.script("gpt-seat", "Verdict: Do not approve.", Reply(status=402))
    thread = await team.ask()
    await thread.fill("Response round")
    await team.until(lambda: "*@GPT* no credit · “Do not approve.” (from round 1)" in thread.root.shown)


async def test_without_a_label_the_channel_links_to_the_answer_until_the_host_names_a_sentence(team):
    team.providers.script("gpt-seat", "Great question! It is a hard one. **Huey is the best fit.**")
    host_says(
        team, lambda synthesis: synthesis | {"verdicts": [number_of(team.host_requests[0], "hard one")]}
    )
    corrected = asyncio.Event()

    async def name_another(request):
        await corrected.wait()
        reply = json.loads(confirmation(request, unfair=["hard one"]))
        return json.dumps(reply | {"verdict": number_of(request, "Huey")})

    seats_reply(team, gpt=name_another)
    thread = await team.ask()
    await thread.offers("Synthesize")
    await team.until(lambda: team.slack.permalink(thread.by("GPT")[0]) in str(thread.root.blocks))
    assert line_of(thread.root, "@GPT") == ":speech_balloon: *@GPT* answered"

    await thread.press("Synthesize")
    await team.until(lambda: "“It is a hard one.” (sentence chosen by the Host)" in thread.root.shown)

    corrected.set()
    record = await thread.concluded()
    await team.until(lambda: "“Huey is the best fit.” (sentence chosen by the seat)" in thread.root.shown)
    assert record.count("*(sentence chosen by the seat)*") == 2 and "misreported" not in record
    store, channel = team.engine.store, (await team.stored(thread)).channel.id
    assert await found(store, "huey", channel) and not await found(store, "hard", channel)


async def test_no_verdict_shows_under_a_seal(team):
    thread = await team.ask(f"--sealed {QUESTION}")
    await team.until(lambda: thread.root.shown.count("answered") == 3)
    await thread.press("Get record")
    assert "**Verdicts:** Still sealed." in await thread.record()
    sent = str([call.args for call in team.slack.calls])
    assert not any(verdict in sent for verdict in VERDICTS.values())

    await thread.press("Reveal")
    await team.until(lambda: all(verdict in thread.root.shown for verdict in VERDICTS.values()))


async def test_the_options_that_were_taken_stand_right_below_the_question(team):
    thread = await team.ask("Should we allow gh pr merge --auto")
    assert "Should we allow gh pr merge\nTaken as flags: --auto\n" in thread.root.shown
    assert "options" not in (await team.ask()).root.shown


async def test_the_channel_names_the_sides_and_shows_dissent_beside_the_decision(team):
    thread = await team.ask(AUTO)
    decision = {"what": "Pilot it.", "dissenters": [team.bob], "dissent": "It costs 2*3*4 weeks."}
    await thread.fill("Record decision", decision)
    await team.until(lambda: "(owner: Ann)\n*Dissent:* Bob — It costs 2*3*4 weeks." in thread.root.shown)
    sides = re.findall(r"• (.*)", thread.root.shown.partition("*Divergence:* When to move\n")[2])
    assert sorted(sides) == [f"The way of @{seat} (@{seat})" for seat in sorted(VERDICTS)]


async def test_a_synthesis_opens_with_what_is_missing_and_links_each_credit(team):
    team.providers.script("gemini-seat", Reply(status=402))
    thread = await team.ask(AUTO)
    await thread.concluded()
    (synthesis,) = thread.syntheses
    order = ("Missing seats", "Pilot first", "Stay on Mongo this year.", "When to move", "The ledger matters")
    places = [synthesis.shown.index(words) for words in order]
    assert places == sorted(places)
    for seat in ("Claude", "GPT"):
        assert f"[@{seat}]({team.slack.permalink(thread.by(seat)[0])})" in line_of(synthesis, "The ledger")
    assert all(words in synthesis.text for words in order)


async def test_show_quotations_opens_them_for_one_person_and_changes_nothing(team):
    def cite(synthesis):
        cites = [number_of(team.host_requests[0], "whole quarter")]
        return synthesis | {"lone_points": [{"point": "It takes long.", "cites": cites}]}

    host_says(team, cite)
    seats_reply(team, gpt=lambda request: confirmation(request, unfair=["It takes long."]))
    thread = await team.ask(AUTO)
    record = await thread.concluded()
    before = await team.settled(thread)
    window = await quotations(thread, team.bob)

    assert "It takes long. (@GPT says that the Host misreported it)" in window.shown
    assert "(@GPT says that the Host misreported it)" in line_of(thread.syntheses[0], "It takes long.")
    assert all(
        words in window.shown for words in re.findall("“.*?”", record.partition("## Host Synthesis")[2])
    )
    assert "whole quarter" in window.shown and "whole quarter" not in thread.syntheses[0].shown
    assert team.slack.permalink(thread.by("GPT")[0]) in str(window.blocks)
    assert team.ann.modal is None and await team.stored(thread) == before


async def test_show_quotations_never_opens_a_synthesis_that_is_only_prepared(team):
    thread = await team.ask(AUTO)
    await thread.concluded()
    stored = await team.stored(thread)
    prepared = stored.synthesis.model_copy(update={"id": 1, "shown": False})
    await team.engine.change(stored.id, lambda table: table.drafts.append(prepared))
    with pytest.MonkeyPatch.context() as patch:
        button = thread.syntheses[0].blocks[-1]["elements"][0]
        patch.setitem(button, "value", f'{{"id": "{stored.id}", "item": 1}}')
        await team.bob.click(thread.syntheses[0], "Show quotations")
    await team.told("no such synthesis", team.bob)
    assert team.bob.modal is None


async def test_a_long_synthesis_says_what_it_leaves_out_and_keeps_what_is_disputed(team):
    def at_length(synthesis):
        (agreement,) = synthesis["agreements"]
        points = [agreement | {"point": f"Point {name} {'holds ' * 50}firmly."} for name in "WXYZ"]
        return synthesis | {"agreements": points}

    host_says(team, at_length)
    seats_reply(team, gpt=lambda request: confirmation(request, unfair=["Point Z"]))
    thread = await team.ask(AUTO)
    record = await thread.concluded()
    shown = thread.syntheses[0].shown
    assert re.findall(r"Point (\w) ", shown) == ["W", "Z"]
    assert "Show quotations adds 2 more agreements." in shown
    for whole in (record, (await quotations(thread, team.ann)).shown):
        assert all(words in whole for words in ("Point X", "Point Y", "Who runs the database?"))


async def test_an_older_synthesis_is_marked_and_then_shrinks_to_a_line_that_points_to_the_newest(team):
    thread = await team.ask(AUTO)
    await thread.concluded()
    for number in (2, 3):
        await hold_round(thread, number)
        await team.until(lambda: "written before the latest answers" in thread.syntheses[-1].shown)
        await thread.press("Synthesize")
        await thread.concluded()

    *older, newest = thread.syntheses
    link = escape(team.slack.permalink(newest))
    await team.until(lambda: all(link in str(each.blocks) for each in older))
    assert [("Pilot first" in each.shown, len(each.blocks)) for each in older] == [(False, 1)] * 2
    assert "written before" not in newest.shown and (await thread.record()).count("Earlier synthesis") == 2


async def test_the_record_opens_with_a_summary(team):
    team.providers.script("gemini-seat", Reply(status=402))
    thread = await team.ask(AUTO)
    await thread.fill("Record decision", {"what": "Pilot it.", "dissenters": [team.bob]})
    await thread.record(holding="Pilot it.")
    await thread.fill("Record outcome", {"outcome": "It held.", "rating": "As expected"})
    record = await thread.record(holding="It held.")

    heading, *summary = record.partition("\n## Brief")[0].strip().split("\n\n")[1:]
    asked, recorded = (line for line in summary if line.startswith(("*Asked by Ann", "*Recorded by Ann")))
    assert heading == "## Summary" and summary == [
        f"**Question:** {QUESTION}",
        asked,
        "- ⚠️ Missing seats: @Gemini (no credit).",
        "**Decision:** Pilot it.",
        recorded,
        "**Dissent:** Bob",
        "**Outcome (As expected):** It held.",
        "**The Host's recommendation:** Pilot first, then decide.",
        "**Main uncertainty:** Who runs the database?",
        "**Verdicts:**",
        "- **@Claude**: [“Move to Postgres now.”](#claude-round-1)\n"
        "- **@GPT**: [“Stay on Mongo this year.”](#gpt-round-1)",
    ]
    assert part(record, "Points of Agreement").count("“") == 2
    await team.until(lambda: "*Outcome:* It held. (As expected)" in thread.root.shown)


async def test_eight_seats_with_long_verdicts_stay_within_slacks_limits(team):
    def seat(number):
        return team.seat("GPT", model=f"openai/m{number}", family=f"F{number}") | {"label": f"Seat{number}"}

    def at_length(synthesis):
        long = "<&> " * 140
        (divergence,), (agreement,) = synthesis["divergences"], synthesis["agreements"]
        sides = [side | {"point": f"Side {place} {long}"} for place, side in enumerate(divergence["sides"])]
        return synthesis | {
            "agreements": [agreement | {"point": f"Point {number} {long}"} for number in range(6)],
            "divergences": [divergence | {"sides": sides}] * 3,
            "recommendation": f"Wait {long}",
        }

    await team.start(seats=[seat(number) for number in range(8)])
    verdicts = [f"Number {number} says {'語<&>' * (68 if number else 140)} no." for number in range(8)]
    for number, verdict in enumerate(verdicts):
        team.providers.script(f"m{number}", f"Verdict: {verdict}")
    host_says(team, at_length)
    thread = await team.ask(f"--auto {'Why & how? ' * 60}")
    await thread.fill("Record decision", {"what": "&" * 500, "dissent": "<" * 500})
    await team.until(lambda: "Dissent:" in thread.root.shown)

    assert all(verdict in thread.root.shown for verdict in verdicts[1:])
    assert len(re.findall(r"^• Side \d.*@Seat\d", thread.root.shown, re.M)) == 8
    await team.ann.click(await thread.shows("Show quotations"), "Show quotations")
    assert verdicts[0] in (await team.until(lambda: team.ann.modal)).shown
    assert not team.slack.rejections


async def test_the_next_steps_are_buttons_and_the_menu_can_be_used_twice(team):
    thread = await team.ask()
    controls = await thread.offers("Synthesize")
    assert controls.buttons == ["Synthesize", "Interject", "Response round"]

    for _ in range(2):
        used = controls.blocks[-1]["block_id"]
        await team.ann.click(controls, "Add source")
        await team.until(lambda used=used: team.ann.modal and controls.blocks[-1]["block_id"] != used)
        await team.ann.close_modal()
