"""A synthesis opens with what it lacks: seats, sources, and whatever did not fit a model's window."""

import pytest

from tests.support.hosts import AUTO, ask_about, hold_round, host_says, part
from tests.support.models import MODELS, behave, is_confirmation, is_host, number_of, parts
from tests.support.providers import Reply

UNPREPARED = {"prepare_synthesis": False}
RFC = {"rfc.md": "# Plan\n\nNothing shows that writes peak at 900 a second. We will measure in May."}
FILLER = "This sentence only takes up room. "


def opening(record):
    return record.partition("## Host Synthesis\n\n")[2].partition("\n\n")[0]


async def test_a_seat_that_failed_in_a_middle_round_is_named_with_the_words_that_it_never_saw(team):
    await team.start(table=UNPREPARED)
    team.providers.script("gpt-seat", "Approve.", Reply(status=402), "Nine hours.")
    thread = await team.ask()
    await thread.fill("Interject", {"words": "We may not use AWS."})
    await thread.press("Continue")
    await thread.fill("Interject", {"words": "How long is a reindex?", "earlier_words": []})
    await thread.shows("Round 3 is in")
    await thread.press("Synthesize")
    record = await thread.concluded()
    assert opening(record) == "- ⚠️ No reply in round 2 from @GPT (no credit)."
    assert part(record, "Verdicts").count("It never saw what Ann wrote in round 2: We may not use AWS.") == 1


async def test_a_source_that_was_cut_or_not_read_is_named_to_the_seats_the_synthesis_and_the_channel(team):
    await team.start(seats=[team.seat("Claude"), team.seat("GPT", max_input_tokens=4000)])
    thread = await ask_about(team, {"long.txt": FILLER * 900}, links="http://127.0.0.1:1/design")
    await thread.press("Continue")
    record = await thread.concluded()
    given = parts(team.seat_requests[0].user)["Original Sources"]
    assert "long.txt (only its first" in given and "Not read, so do not assume what it says: http" in given
    for shown in (opening(record), thread.syntheses[0].shown, thread.root.shown):
        assert "“long.txt” was shortened" in shown and "” was not read" in shown


async def test_a_search_seat_is_not_told_the_name_of_a_source_that_passed_no_search_gate(team):
    await team.start(seats=[team.seat("Claude", search=True), team.seat("GPT")])
    thread = await ask_about(team, {}, links="http://127.0.0.1:1/layoffs")
    await thread.press("Continue")
    await thread.press("Allow search")
    await team.until(lambda: team.seat_requests[1])
    assert all(
        "one further source" in each.user and "layoffs" not in each.user for each in team.seat_requests
    )


@pytest.mark.parametrize(
    ("seats", "host", "reads"),
    [
        (["Claude", "GPT"], {}, True),
        (["Claude", "Gemini"], {}, False),
        (["Claude", "Gemini"], {"reads_sources": True}, True),
        (["Claude", "GPT"], {"reads_sources": False}, False),
        (["Claude", "GPT"], {"max_input_tokens": 3000}, False),
    ],
    ids=["its provider had them", "it had not", "allowed", "forbidden", "they do not fit"],
)
async def test_the_host_reads_the_sources_only_if_it_may_and_says_whether_it_did(team, seats, host, reads):
    await team.start(seats=[*map(team.seat, seats)], host=team.model("Host") | host)
    record = await (await ask_about(team, {"rfc.md": RFC["rfc.md"] + FILLER * 200})).concluded()
    assert ("measure in May" in team.host_requests[0].user) == reads
    assert f"the Host {'read' if reads else 'did not read'} the sources" in record


async def test_the_host_may_say_that_a_seat_misread_a_source_if_it_quotes_that_source(team):
    team.providers.script("gpt-seat", "Stay. The plan says that writes peak at 900 a second.")

    def corrects(synthesis):
        cites = [number_of(team.host_requests[0], "The plan says")]
        claims = {
            "The plan doubts that figure.": "writes peak at 900",
            "It is invented.": "writes peak at 50",
        }
        found = [{"point": point, "cites": cites, "source_quote": words} for point, words in claims.items()]
        return synthesis | {"misreadings": found}

    host_says(team, corrects)
    record = await (await ask_about(team, RFC)).concluded()
    shown = part(record, "Where a Seat May Have Misread a Source")
    assert "rfc.md: “Nothing shows that writes peak at 900 a second.”" in shown and "The plan says" in shown
    assert "It is invented" not in record and "1 attribution dropped" in record
    assert not any("Nothing shows" in request.user for request in team.confirmation_requests)


async def test_twelve_rounds_keep_the_first_and_latest_answers_and_all_that_people_said(team):
    def wordy(request):
        if is_host(request) or is_confirmation(request):
            return behave(request)
        turn = sum(each.model == request.model for each in team.seat_requests)
        return f"This is turn {turn} of mine. {FILLER * 20}"

    team.providers.respond = wordy
    host = team.model("Host") | {"max_input_tokens": 6000}
    await team.start(seats=[team.seat("Claude"), team.seat("GPT")], host=host, table=UNPREPARED)
    thread = await team.ask()
    for number in range(2, 13):
        await hold_round(thread, number, f"Remark {number}.")
    await thread.press("Synthesize")
    record = await thread.concluded()

    (request,) = team.host_requests
    assert len(request.system + request.user) <= 15_000
    assert [request.user.count(f"turn {number} of") for number in (1, 6, 12)] == [2, 0, 2]
    assert all(f"Remark {number}." in request.user for number in range(2, 13))
    assert "too long for the Host, which did not read rounds" in opening(record)


async def test_one_long_answer_is_cut_in_the_middle_for_every_model_that_refuses_it(team):
    def narrow(request):
        return Reply(fault="too_long") if len(request.user) > 12_000 else behave(request)

    team.providers.respond = narrow
    team.providers.script("claude-seat", f"Do not move. {FILLER * 900}That is my last word.")
    await team.start(table=UNPREPARED)
    thread = await team.ask()
    await hold_round(thread, 2)
    await thread.press("Synthesize")
    record = await thread.concluded()

    for request in (team.seat_requests[-1], team.host_requests[-1]):
        assert all(words in request.user for words in ("Do not move.", "my last word", "Stay on Mongo"))
    assert "it did not read the middle of round 1 of @Claude" in thread.by("GPT")[-1].shown
    assert "did not read the middle of round 1 of @Claude" in opening(record)
    assert "Host: openai/gpt-host" in record and "confirmed by @Claude" in record


async def test_peoples_words_are_cut_only_if_they_alone_overflow_the_hosts_window(team):
    await team.start(host=team.model("Host") | {"max_input_tokens": 3000})
    thread = await ask_about(team, {}, context=f"First fact. {FILLER * 85}Last fact.")
    assert "the middle of Ann's words" in opening(await thread.concluded())
    assert all(
        words in team.host_requests[0].user for words in ("First fact.", "Last fact.", "whole quarter")
    )


async def test_a_synthesis_that_lacks_nothing_opens_with_the_verdicts(team):
    assert opening(await (await team.ask(AUTO)).concluded()) == "### Verdicts"


async def test_a_link_inside_backticks_is_not_read_and_the_thread_says_so(team):
    thread = await team.ask("--auto Should `GET https://api.example/v1/users` be paged?")

    await thread.shows("1 link was not read, because it stands inside backticks.")
    assert (await team.stored(thread)).sources == []


async def test_a_seat_that_is_disabled_while_the_host_is_at_work_does_not_take_over(team):
    respond = team.providers.respond
    team.providers.respond = lambda request: (
        Reply(status=401) if request.model == MODELS["Host"] else respond(request)
    )
    release = team.hold(MODELS["Host"])
    thread = await team.ask("--auto Should we move billing to Postgres?")
    await team.until(lambda: team.host_requests)

    def disable_claude(table):
        table.participant("Claude").disabled = True

    await team.engine.change((await team.stored(thread)).id, disable_claude)
    release.set()

    await thread.concluded()
    assert {request.model for request in team.host_requests} == {MODELS["Host"], MODELS["GPT"]}
