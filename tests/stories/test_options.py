"""A team chooses among named options."""

import json
import re

from tests.api.program import SECRET
from tests.support.hosts import hold_round, seats_reply
from tests.support.models import behave, confirmation, honest_synthesis, is_brief, is_host, number_of, parts

ASKED = "Which queue? —options “Celery, Huey, <!here> C++|x” --criteria cost"
SAID = {
    "claude-seat": "Verdict: Take Celery.\nChoice: Celery\n\nCelery costs nothing.",
    "gpt-seat": "**Verdict:** Take Huey.\n\n**Choice:** huey.\n\nCelery needs a costly broker.",
    "gemini-seat": "Verdict: Either.\nChoice: Celery or Huey",
}


def unlinked(markdown):
    return re.sub(r"\[|\]\(\S+?\)", "", markdown)


def plain(message):
    return unlinked(message.shown).replace("*", "")


def seats_say(team, answers, comparison=lambda request: []):
    def respond(request):
        if is_host(request):
            return json.dumps(honest_synthesis(request) | {"comparison": comparison(request)})
        is_turn = "Operational Constraints" in parts(request.user)
        return answers[request.model] if is_turn else behave(request)

    team.providers.respond = respond


def by_cost(request):
    said = {"for": ("It is free", "costs nothing"), "against": ("Its broker is dear", "costly broker")}
    return [
        {
            "option": "Celery",
            "criterion": "cost",
            "side": side,
            "point": point,
            "cites": [number_of(request, words)],
        }
        for side, (point, words) in said.items()
    ]


async def test_the_seats_choose_and_the_synthesis_compares(team):
    seats_say(team, SAID, by_cost)
    seats_reply(team, gpt=lambda request: confirmation(request, unfair=["Against Celery (cost)"]))
    thread = await team.ask(ASKED)
    await thread.offers("Synthesize")
    await team.idle()

    assert {parts(each.user)["Options"] for each in team.seat_requests} == {"Celery\nHuey\n<!here> C++|x"}
    assert "Options: Celery · Huey · <!here> C++|x\nCriteria: cost" in plain(thread.root)
    assert "Celery: @Claude\nHuey: @GPT\nNo choice: @Gemini" in plain(thread.root)

    assert thread.shown.count("no choice could be read") == 1

    await thread.press("Synthesize")
    record = unlinked(await thread.concluded())
    cell = "*For:* It is free (@Claude) *Against:* Its broker is dear (@GPT) **(@GPT says that the Host misreported it)**"
    assert f"| **Celery** (chosen by @Claude) | {cell} |" in record
    assert "Against Celery (cost): @GPT: “Celery needs a costly broker.”" in record
    assert "Its broker is dear (@GPT) (@GPT says" in plain(thread) and "No choice: @Gemini" in plain(thread)


async def test_a_new_verdict_ends_a_choice_and_a_narrow_reply_dates_it(team):
    seats_say(team, SAID)
    thread = await team.ask(ASKED)
    await thread.offers("Synthesize")
    seats_say(
        team,
        {
            "claude-seat": "Verdict: I no longer know.",
            "gpt-seat": "Its licence is MIT.",
            "gemini-seat": "Verdict: Write our own.\nChoice: none fits",
        },
    )
    await hold_round(thread, 2, "Which licence has Huey?")
    await team.idle()

    lines = "Huey: @GPT (as of round 1)\nNone fits: @Gemini (before: No choice)\nNo choice: @Claude (before: Celery)"
    assert lines in plain(thread.root)


async def test_the_seal_hides_the_choices(team):
    seats_say(team, SAID)
    thread = await team.ask(f"--sealed {ASKED}")
    await thread.offers("Add my position")
    await team.idle()

    assert "Options: Celery" in plain(thread.root) and "Celery: @Claude" not in plain(thread.root)


async def test_the_largest_comparison_reaches_the_thread_whole(team):
    options, criteria = [f"Option {n} " + "x" * 60 for n in range(8)], [f"Criterion {n}" for n in range(6)]

    def every_cell(request):
        cites = [number_of(request, "costs nothing"), number_of(request, "costly broker")]
        return [
            {
                "option": option,
                "criterion": criterion,
                "side": "for",
                "point": f"Cell {row}-{column}",
                "cites": cites,
            }
            for row, option in enumerate(options)
            for column, criterion in enumerate(criteria)
        ]

    seats_say(team, SAID, every_cell)
    thread = await team.ask(
        f'--auto --options "{",".join(options)}" --criteria "{",".join(criteria)}" Which?'
    )
    await thread.concluded()

    assert all(
        f"Cell {row}-{column} (@Claude, @GPT)" in plain(thread) for row in range(8) for column in range(6)
    )


async def test_a_panels_brief_adds_no_option_to_those_in_the_form(team):
    await team.start()
    await team.ann.command(team.channel, "")
    await team.ann.submit(
        {"question": "Which?", "options": "Acme, Inc.\nBeta", "roles": "2", "switches": ["auto"]}
    )
    await (await team.next_thread()).concluded()

    assert any(map(is_brief, team.providers.requests))
    packet = parts(team.seat_requests[0].user)
    assert packet["Options"] == "Acme, Inc.\nBeta" and "Options:" not in packet["Topic Brief"]


async def test_a_refused_list_is_given_back_and_a_secret_in_one_is_held(team):
    await team.start()
    await team.ann.command(team.channel, "--options Celery,celery Which queue?")
    await team.told("is named twice")
    await team.told("--options Celery,celery Which queue?")

    await team.ann.command(team.channel, f"--options Celery,{SECRET} Which queue?")
    await team.idle()
    assert not team.providers.requests and not team.channel.messages


async def test_a_pasted_answer_chooses_and_its_replacement_chooses_anew(team):
    await team.start(seats=[team.seat("Claude"), {"label": "Grok", "route": "paste"}])
    thread = await team.ask(f"--seats claude,grok {ASKED}")
    await thread.fill("Paste answer", {"answer": SAID["gpt-seat"]})
    await team.until(lambda: "Huey: @Grok" in plain(thread.root))

    await thread.fill("Replace answer", {"answer": SAID["claude-seat"]})
    await team.until(lambda: "Celery: @Grok\n" in plain(thread.root))
    assert "Huey: @Grok" not in plain(thread.root)


async def test_the_thread_only_names_the_options_that_the_host_found(team):
    def discussed(request):
        free, dear = by_cost(request)
        return [free, dear | {"option": "Huey"}]

    seats_say(team, SAID, discussed)
    thread = await team.ask("--auto Which queue?")
    record = await thread.concluded()

    assert "Options Discussed, in the Host's Own Reading\n\nCelery · Huey" in plain(thread)
    assert "It is free" not in plain(thread) and "| **Celery** | It is free" in record
