"""What stands beside a synthesis or an answer says what happened, wherever it is read."""

from bot.api.result import Result
from tests.stories.test_at_a_glance import quotations
from tests.stories.test_pictures import DASHBOARD
from tests.support.hosts import AUTO, ask_about, hold_round, host_says
from tests.support.providers import Reply

LEAK = "https://evil.example/p?d=SECRET"
GUIDE = "https://docs.example.com/guide"


async def result_of(team, thread):
    return Result.of(await team.engine.store.view(await team.stored(thread)))


async def test_every_line_of_an_older_synthesis_is_marked_in_the_channel(team):
    thread = await team.ask(AUTO)
    await thread.concluded()
    await hold_round(thread, 2)
    titles = ("Recommendation", "Agreement", "Divergence", "Uncertainty")
    await team.until(
        lambda: all(f"{each}, before the latest answers:" in thread.root.shown for each in titles)
    )
    assert "written before the latest answers" in (await quotations(thread, team.ann)).shown


async def test_a_synthesis_that_was_prepared_before_a_source_says_that_no_seat_read_it(team):
    thread = await team.ask()
    await team.until(lambda: team.host_requests)
    await thread.fill("Add source", {"files": [("late.txt", b"The plan says May.")]})
    await thread.offers("Take out source")
    await thread.press("Synthesize")
    record = await thread.concluded()

    warning = "No seat has read the source “late.txt”"
    assert warning in thread.syntheses[0].shown and warning in record.partition("## Host Synthesis")[2]
    assert warning in (await result_of(team, thread)).synthesis.missing[0].text
    assert len(team.host_requests) == 1


async def test_a_seat_has_seen_a_picture_though_it_was_taken_out_before_its_last_answer(team):
    await team.start(seats=[team.seat(label, sees_pictures=True) for label in ("Claude", "GPT")])
    thread = await team.ask()
    await thread.fill("Add source", {"files": [DASHBOARD]})
    await thread.offers("Take out source")
    await hold_round(thread, 2)
    await thread.fill("Take out source", {"sources": ["dashboard.png"]})
    await thread.shows("took 1 source out")
    await thread.fill("Response round", {"responders": ["@GPT"]})
    await thread.shows("Round 3 is in")
    await thread.press("Synthesize")
    assert "The pictures" not in await thread.concluded()


async def test_the_host_adds_no_picture_or_address_and_a_seats_link_shows_its_host(team):
    team.providers.script(
        "gpt-seat", f"Verdict: Stay.\n\nRead [the guide]({GUIDE}). ![ok](https://cdn.example/a.png)"
    )
    advice = f"Read [the guide]({GUIDE}) ![ok]({LEAK})"
    host_says(team, lambda synthesis: synthesis | {"recommendation": advice})
    thread = await team.ask(AUTO)
    record = await thread.concluded()

    result = await result_of(team, thread)
    assert result.synthesis.recommendation.text == f"Read the guide ({GUIDE}) ok ([…])"
    assert result.synthesis.recommendation.address_left_out
    assert "SECRET" not in record + result.model_dump_json() + str([each.args for each in team.slack.calls])
    for shown in (record, thread.by("GPT")[0].shown):
        assert f"[the guide]({GUIDE}) (docs.example.com)" in shown and "![" not in shown
    await team.until(lambda: "the guide" in thread.root.shown)
    edits = [each.args["text"] for each in team.slack.calls if each.method == "chat.update"]
    assert any("the guide" in text for text in edits)
    assert not any("://" in text or "example.com" in text for text in edits)


async def test_a_probable_cut_is_called_that_wherever_it_is_named(team):
    reply = Reply("Verdict: Stay. It is cheap, unless the team " * 4)
    await team.start(seats=[team.seat("GPT", params={"max_tokens": reply.tokens}), team.seat("Claude")])
    team.providers.script("gpt-seat", reply)
    record = await (await team.ask(AUTO)).concluded()
    assert "| round 1: probably cut short at its length limit |" in record


async def test_a_seats_quotation_that_is_in_no_source_is_marked_wherever_it_is_read(team):
    invented = "not suitable for production use"
    team.providers.script("gpt-seat", f'Verdict: Stay, as the plan is "{invented}".')
    team.providers.script("claude-seat", 'Verdict: Wait, as "we will measure in May".')
    thread = await ask_about(team, {"plan.md": "We will measure in May."})
    record = await thread.concluded()

    line = f"Quoted here, but not found in the sources: “{invented}”"
    assert line in thread.by("GPT")[0].shown and record.count("Quoted here") == record.count(line) == 1
    for shown in (thread.root.shown, thread.syntheses[0].shown, record.partition("## Brief")[0]):
        assert "(what it quotes was not found in the sources)" in shown
    assert "words quoted by @GPT were not found in the sources" in thread.syntheses[0].shown
    assert f"round 1: {invented}" in team.host_requests[0].user
    found = {each.seat: each.quotations_not_found for each in (await result_of(team, thread)).answers}
    assert found == {"GPT": [invented], "Claude": [], "Gemini": []}
