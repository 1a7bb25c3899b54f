"""The Host, and the check on what it says the seats said."""

import json
import re

import pytest

from bot.core.synthesis.schema import HEADINGS
from bot.sandbox.providers import Reply
from tests.support.models import VIEWS, behave, honest_synthesis, is_host, lettered
from tests.support.team import QUESTION

AUTO = f"--auto {QUESTION}"
INVENTED = "we must rewrite everything in Rust"


def host_says(team, *ways):
    """Each way turns an honest synthesis into the Host's next reply. The last goes on for ever."""

    def respond(request):
        if not is_host(request):
            return behave(request)
        reply = ways[min(len(team.host_requests), len(ways)) - 1](honest_synthesis(request))
        return json.dumps(reply) if isinstance(reply, dict) else reply

    team.providers.respond = respond


def invent(synthesis):
    first, second, _ = synthesis["agreements"][0]["support"]
    claim = {"point": "Everyone wants Rust.", "support": [first, {**second, "quote": INVENTED}]}
    return synthesis | {"agreements": [claim]}


def miscredit(synthesis):
    first, second, third = synthesis["verdicts"]
    return synthesis | {
        "verdicts": [first, third, {**second, "quote": first["quote"], "verdict": "Misheard."}]
    }


def part(record, heading):
    return record.partition(f"### {heading}\n")[2].partition("\n#")[0]


@pytest.mark.parametrize(
    "wrapping", ["Sure! Here it is: {} Hope that {{helps}}.", "```json\n{}\n```", '{{"synthesis": {}}}']
)
async def test_json_is_found_in_whatever_the_host_wraps_it(team, wrapping):
    host_says(team, lambda synthesis: wrapping.format(json.dumps(synthesis)))
    record = await (await team.ask(AUTO)).concluded()
    assert "9 quotations checked" in record and len(team.host_requests) == 1


async def test_the_host_reads_letters_and_the_team_reads_names(team):
    thread = await team.ask(AUTO)
    record = await thread.concluded()
    assert not re.search("Claude|GPT|Gemini", team.host_requests[0].user)
    assert "The way of @Claude" in record and "Seat A" not in thread.syntheses[0].shown


async def test_a_quotation_links_to_the_message_that_holds_it(team):
    team.providers.script("claude-seat", "Filler words here. " * 900 + "\n\nThe ledger is what settles it.")

    def quote_the_end(synthesis):
        letter = next(key for key, text in lettered(team.host_requests[0]).items() if "Filler" in text)
        support = [{"seat": letter, "quote": "the LEDGER is what settles it"}]
        return synthesis | {"lone_points": [{"point": "The ledger.", "support": support}]}

    host_says(team, quote_the_end)
    thread = await team.ask(AUTO)
    await thread.concluded()
    link = team.slack.permalink(thread.by("Claude")[-1])
    assert f"[“The ledger is what settles it”]({link})" in thread.syntheses[0].shown


async def test_an_invented_quotation_gets_one_repair(team):
    host_says(team, invent, lambda synthesis: synthesis)
    record = await (await team.ask(AUTO)).concluded()
    assert INVENTED in team.host_requests[1].user.partition("could not be used")[2]
    assert "Rust" not in record and "dropped" not in record


async def test_what_still_fails_is_dropped_and_counts_toward_no_agreement(team):
    host_says(team, invent)
    thread = await team.ask(AUTO)
    record = await thread.concluded()
    assert len(team.host_requests) == 2
    assert INVENTED not in record + thread.shown
    assert part(record, "Points of Agreement").strip() == "None that could be checked."
    assert "1 attribution dropped" in thread.syntheses[0].shown


async def test_a_seat_that_is_credited_wrongly_speaks_for_itself(team):
    host_says(team, miscredit)
    verdicts = part(await (await team.ask(AUTO)).concluded(), "Verdicts")
    assert "Misheard" not in verdicts and verdicts.count("opens with") == 1
    for label in ("Claude", "GPT", "Gemini"):
        assert re.search(rf"@{label}\*\*: .*“{VIEWS[f'{label.lower()}-seat'][:15]}", verdicts)


async def test_a_host_without_the_structure_is_marked_unchecked(team):
    host_says(team, lambda synthesis: "On balance, Seat A has it right. <!channel>")
    thread = await team.ask(AUTO)
    assert "**Unchecked.**" in await thread.concluded()
    await team.until(lambda: "(unchecked) On balance, @" in thread.root.shown)
    assert not team.channel.pings


async def test_another_model_takes_over_from_a_failed_host(team):
    team.providers.script("gpt-host", Reply(status=402))
    thread = await team.ask(AUTO)
    await thread.concluded()
    assert "Host: anthropic/claude-seat" in thread.syntheses[0].shown
    assert "took over from openai/gpt-host (no credit)" in thread.syntheses[0].shown


async def test_if_every_host_fails_the_record_still_comes_with_a_retry(team):
    host_says(team, lambda synthesis: Reply(status=401))
    thread = await team.ask(AUTO)
    assert VIEWS["gpt-seat"] in await thread.record(holding="Every Host failed")

    team.providers.respond = behave
    await thread.press("Retry")
    await thread.record(holding="Pilot first")


async def test_a_synthesis_is_prepared_once_and_shown_only_on_request(team):
    thread = await team.ask()
    await team.until(lambda: team.host_requests[0].ended)
    await thread.press("Get record")
    assert "Pilot first" not in await thread.record() + thread.shown + thread.root.shown

    await thread.press("Synthesize")
    await thread.record(holding="Pilot first")
    assert len(team.host_requests) == 1


async def test_an_agreement_reached_in_a_round_is_marked_and_a_change_is_shown(team):
    def after_round(synthesis):
        return synthesis | {"changes": [synthesis["verdicts"][0] | {"verdict": "Came round to a pilot."}]}

    await team.start(table={"prepare_synthesis": False})
    host_says(team, after_round)
    thread = await team.ask()
    await thread.fill("Response round")
    await thread.shows("Round 2 is in")
    await thread.press("Synthesize")
    record = await thread.concluded()
    assert "reached only after a round" in part(record, "Points of Agreement")
    assert "Came round to a pilot." in part(record, "Changed Positions")


async def test_the_host_explains_a_reference_but_cannot_add_one(team):
    team.providers.script("gpt-seat", "Stay put, as https://example.com/bench shows.")
    explained = [
        {"url": url, "why": "It has the numbers."}
        for url in ("https://example.com/bench", "https://x.example")
    ]
    host_says(team, lambda synthesis: synthesis | {"references": explained})
    references = (await (await team.ask(AUTO)).concluded()).partition("## References")[2]
    assert "https://example.com/bench" in references and "cited by @GPT. It has the numbers." in references
    assert "x.example" not in references


async def test_the_host_translates_the_headings(team):
    host_says(team, lambda synthesis: synthesis | {"headings": {name: f"{name} (fr)" for name in HEADINGS}})
    record = await (await team.ask(f"--lang French {AUTO}")).concluded()
    assert "\n## Transcript (fr)\n" in record and "\n### @Claude Round 1\n" in record


async def test_a_dissent_survives_a_host_that_cannot_quote_it(team):
    def paraphrase(synthesis):
        for side in synthesis["divergences"][0]["sides"]:
            side["support"] = [side["support"][0] | {"quote": INVENTED}]
        return synthesis

    host_says(team, paraphrase)
    divergence = part(await (await team.ask(AUTO)).concluded(), "Points of Divergence")
    assert (
        "When to move" in divergence and "3 sides not shown" in divergence and "Replay a week" in divergence
    )


@pytest.mark.parametrize(
    "slip",
    [
        lambda text: text.replace('"follow_ups"', '"changes": ["None", null], "follow\\_ups"'),
        lambda text: text.replace('"divergences"', '"Points of Divergence"').replace("]}", "],}"),
        lambda text: text.replace("is unknown", 'is "unknown", sadly'),
        lambda text: text.partition("managed service")[0],
    ],
    ids=["mistyped", "renamed", "unescaped", "cut off"],
)
async def test_a_slip_in_the_json_costs_no_second_call(team, slip):
    host_says(team, lambda synthesis: slip(json.dumps(synthesis)))
    record = await (await team.ask(AUTO)).concluded()
    assert "9 quotations checked" in record and "Pilot first" in record and len(team.host_requests) == 1


async def test_a_host_that_copies_the_form_or_leaves_parts_out_is_not_taken_at_its_word(team):
    def parrot(synthesis):
        copied = [synthesis["agreements"][0] | {"point": "held by two or more seats"}]
        return {"verdicts": synthesis["verdicts"], "agreements": copied}

    host_says(team, parrot)
    record = await (await team.ask(AUTO)).concluded()
    assert "held by two" not in record and "None found" not in record
    assert "the Host left out its divergences and recommendation" in record


async def test_prose_salvaged_from_a_useless_structure_leaves_out_the_copied_form(team):
    useless = {
        "agreements": [
            {"point": "held by two or more seats", "support": [{"seat": "A", "quote": "Both like cake."}]}
        ]
    }
    host_says(team, lambda synthesis: useless)
    synthesis = (await (await team.ask(AUTO)).concluded()).partition("## Host Synthesis")[2]
    assert "**Unchecked.**" in synthesis and re.findall(r"^> (.+)", synthesis, re.M) == ["Both like cake."]


async def test_a_synthesis_says_when_later_answers_have_overtaken_it(team):
    thread = await team.ask(AUTO)
    await thread.press("Reopen")
    await thread.fill("Response round")
    await thread.shows("Round 2 is in")
    await thread.fill("Add my position", {"view": "An afterthought"})
    await thread.press("Get record")

    synthesis = (await thread.record(holding="afterthought")).partition("## Host Synthesis")[2]
    assert "written before the latest answers" in synthesis and "afterthought" not in synthesis
    await team.until(lambda: "before the latest answers" in thread.root.shown)
