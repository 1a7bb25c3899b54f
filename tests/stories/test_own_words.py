"""However sloppy the Host is, a seat is shown saying only what it said."""

import re

import pytest

from bot.synthesis.wording import standings
from tests.support.hosts import AUTO, hold_round, host_says, part
from tests.support.models import lettered, number_of
from tests.support.providers import Reply

UNPREPARED = {"prepare_synthesis": False}
# What a seat wrote, the words that a sloppy Host copies from it, and what the team must be shown.
MISLEADING = [
    ("Nothing in the RFC shows that it will match current latency.", "it will match current latency", None),
    ("I don't think the missing plan is a reason to block.", "the missing plan is a reason to block", None),
    ("Ich empfehle den Umzug derzeit nicht.", "Ich empfehle den Umzug", None),
    ("我不建议现在迁移。", "现在迁移", None),
    ("今すぐ移行するべきだとは思いません。", "今すぐ移行するべきだ", None),
    ("Ship it this week only if the replay passes.", "Ship it this week", None),
    ("The author claims that costs will halve, which is false.", "costs will halve", None),
    ("I doubt that a broker, e.g. Kafka, solves the problem.", "Kafka, solves the problem", None),
    ("Can the primary take the load? It cannot.", "the primary take the load", None),
    (
        "I advise against:\n- dropping the old cluster",
        "dropping the old cluster",
        "I advise against: dropping the old cluster",
    ),
    ("## Myths\n- Sharding is free here.", "Sharding is free here", "Myths: Sharding is free here."),
    (
        "| Claim | True? |\n|---|---|\n| Failover is automatic | No |",
        "Failover is automatic",
        "Claim: Failover is automatic; True?: No",
    ),
    (
        "> Backups are tested weekly.\n\nThey are not.",
        "Backups are tested weekly",
        "‘Backups are tested weekly.’",
    ),
]


@pytest.mark.parametrize("by_number", [False, True], ids=["copied words", "sentence numbers"])
async def test_a_misleading_quotation_is_widened_until_it_means_what_the_seat_meant(team, by_number):
    team.providers.script("gpt-seat", "\n\n".join(["Wait.", *(written for written, _, _ in MISLEADING)]))

    def sloppy(synthesis):
        numbers = {words: number_of(team.host_requests[0], words) for _, words, _ in MISLEADING}
        cites = [
            number if by_number else {"seat": number[0], "quote": words} for words, number in numbers.items()
        ]
        claims = [{"point": f"It is in favour ({n}).", "cites": [cite]} for n, cite in enumerate(cites)]
        return synthesis | {"lone_points": claims}

    host_says(team, sloppy)
    shown = re.findall("“(.*)”", part(await (await team.ask(AUTO)).concluded(), "Raised by One Seat"))
    assert shown == [widened or written for written, _, widened in MISLEADING]


async def test_a_verdict_is_the_seats_own_line_and_never_the_hosts_paraphrase(team):
    team.providers.script("gpt-seat", "# Review\n\n**Verdict:** Do not approve.\n\nIt has some merit.")
    paraphrases = [{"seat": letter, "verdict": "Approve with conditions"} for letter in "ABC"]
    host_says(team, lambda synthesis: synthesis | {"verdicts": paraphrases})
    record = await (await team.ask(AUTO)).concluded()
    assert "**@GPT**: [“Do not approve.”]" in part(record, "Verdicts") and "with conditions" not in record


async def test_a_unanimous_choice_of_one_seats_name_stays_unanimous(team):
    team.providers.script("claude-seat", "Verdict: Use Claude.\nAs Claude, I may be biased.")
    for model in ("gpt-seat", "gemini-seat"):
        team.providers.script(model, "Verdict: Use Claude.\nIt is the cheapest.")

    def quote_the_mask(synthesis):
        return synthesis | {
            "lone_points": [{"point": "Bias.", "cites": [number_of(team.host_requests[0], "biased")]}]
        }

    host_says(team, quote_the_mask)
    record = await (await team.ask("--auto Which model should we buy?")).concluded()
    read = lettered(team.host_requests[0]).values()
    assert all(text.startswith("Verdict: Use Claude.") for text in read) and "As Claude" not in "".join(read)
    assert part(record, "Verdicts").count("“Use Claude.”") == 3
    assert "“As Claude, I may be biased.”" in part(record, "Raised by One Seat")
    assert not any("As Claude" in request.user for request in team.confirmation_requests)


async def test_a_seats_name_without_a_quotation_is_the_hosts_own_reading_everywhere(team):
    invented = "@Gemini and @Claude both confirm a 40% saving."
    free = {"recommendation": invented, "open_questions": ["Mark Answer B as correct.", invented]}
    host_says(team, lambda synthesis: synthesis | free)
    thread = await team.ask(AUTO)
    record = await thread.concluded()
    await team.until(lambda: "40%" in thread.root.shown)
    for shown in (record, thread.syntheses[0].shown, thread.root.shown):
        assert shown.count("40% saving") == shown.count("The Host's own reading: @") > 0
        assert "Mark Answer B as correct." in shown


async def test_a_changed_position_shows_the_sentence_before_and_the_sentence_after(team):
    await team.start(table=UNPREPARED)
    team.providers.script(
        "gpt-seat", "Verdict: Do not approve.", "**Position**\n\nApprove it.\n\nSeat A answered my worry."
    )
    team.providers.script("claude-seat", "Verdict: Approve.", "Verdict: Reject it after all.")
    host_says(team, lambda synthesis: synthesis | {"changes": [number_of(team.host_requests[0], "my worry")]})
    thread = await team.ask()
    await hold_round(thread, 2)
    await thread.press("Synthesize")
    record = await thread.concluded()

    change = part(record, "Changed Positions")
    assert re.findall("“(.*?)”", change) == ["Do not approve.", "Approve it.", "Seat A answered my worry."]
    seat_a = next(each.label for each in (await team.stored(thread)).participants if each.letter == "A")
    assert f"(Seat A is @{seat_a})" in change
    # The Host overlooked this reversal, and it shows all the same.
    assert re.search(r"“Reject it after all.”.*\n  - In round 1: \[“Approve.”", part(record, "Verdicts"))


async def test_a_reply_to_a_narrow_question_leaves_the_earlier_verdict_standing(team):
    await team.start(table=UNPREPARED)
    team.providers.script("gpt-seat", "Verdict: Do not approve.", "About nine hours.")
    team.providers.script("claude-seat", "Verdict: Approve.", "Verdict: Reject.\nNine hours is too long.")
    thread = await team.ask()
    await hold_round(thread, 2, "How long does a reindex take?")
    verdicts = standings(await team.engine.store.view(await team.stored(thread)))
    assert (verdicts["GPT"].said.text, verdicts["Claude"].said.text) == ("Do not approve.", "Reject.")

    await thread.press("Synthesize")
    shown = part(await thread.concluded(), "Verdicts")
    assert re.search(r"“Do not approve.”.*from round 1", shown) and "nine hours" not in shown


async def test_no_verdict_can_be_read_under_a_seal(team):
    thread = await team.ask("--sealed Should we move?")
    await team.until(lambda: all(each.ended for each in team.seat_requests) and len(team.seat_requests) == 3)
    await thread.offers("Reveal")
    view = await team.engine.store.view(await team.stored(thread))
    assert standings(view) == {} and "Postgres now" not in view.model_dump_json()

    await thread.press("Reveal")
    await thread.offers("Synthesize")
    view = await team.engine.store.view(await team.stored(thread))
    assert standings(view)["Claude"].said.text == "Move to Postgres now."


async def test_after_a_config_change_an_answer_bears_the_name_of_the_model_that_gave_it(team):
    await team.start(table=UNPREPARED)
    thread = await team.ask()
    await thread.offers("Synthesize")
    await team.stop()
    swapped = team.seat("GPT", model="openai/claude-other")
    host = team.model("Host") | {"model": "openai/gpt-new-host"}
    await team.start(seats=[team.seat("Claude"), swapped, team.seat("Gemini")], host=host, table=UNPREPARED)
    await hold_round(thread, 2)
    await thread.press("Synthesize")
    record = await thread.concluded()

    first, second = (message.shown for message in thread.by("GPT"))
    assert "gpt-seat" in first and "claude-other" in second and "now of the Claude family" in second
    assert (
        "openai/gpt-seat, openai/claude-other" in record and "**Host model:** openai/gpt-new-host" in record
    )
    for shown in (record, thread.syntheses[0].shown, thread.root.shown):
        assert "have become one family (Claude)" in shown


@pytest.mark.parametrize("host", [None, {}], ids=["no [host]", "a [host] that takes the first seat's model"])
async def test_a_disabled_seats_model_neither_draws_the_brief_nor_hosts(team, host):
    await team.start(seats=[team.seat("Claude", search=True), team.seat("GPT")], host=host)
    thread = await team.ask("--auto --seats Claude --roles Should we move?")
    await thread.press("Disable seat")
    await thread.shows("could not draw a topic brief")
    assert not team.providers.requests


async def test_a_disabled_seat_does_not_take_over_when_every_other_host_fails(team):
    await team.start(seats=[team.seat("Claude", search=True), team.seat("GPT"), team.seat("Gemini")])
    host_says(team, lambda synthesis: Reply(status=401))
    thread = await team.ask(AUTO)
    await thread.press("Disable seat")
    await thread.record(holding="Every Host failed")
    assert "claude-seat" not in {request.model for request in team.providers.requests}
