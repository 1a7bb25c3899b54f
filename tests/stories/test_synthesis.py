"""The Host, and the check on what it says the seats said."""

import json
import re

import pytest

from bot.synthesis.models import HEADINGS
from tests.support.hosts import AUTO, ask_about, host_says, part
from tests.support.models import VIEWS, behave, number_of
from tests.support.providers import Reply

INVENTED = "we must rewrite everything in Rust"


def invent(synthesis):
    first, second, _ = synthesis["agreements"][0]["cites"]
    claim = {"point": "Everyone wants Rust.", "cites": [first, {"seat": second[0], "quote": INVENTED}]}
    return synthesis | {"agreements": [claim]}


@pytest.mark.parametrize(
    "wrapping", ["Sure! Here it is: {} Hope that {{helps}}.", "```json\n{}\n```", '{{"synthesis": {}}}']
)
async def test_json_is_found_in_whatever_the_host_wraps_it(team, wrapping):
    host_says(team, lambda synthesis: wrapping.format(json.dumps(synthesis)))
    record = await (await team.ask(AUTO)).concluded()
    assert "6 quotations checked" in record and len(team.host_requests) == 1


async def test_the_host_reads_letters_and_the_team_reads_names(team):
    thread = await team.ask(AUTO)
    record = await thread.concluded()
    assert not re.search("Claude|GPT|Gemini", team.host_requests[0].user)
    assert "The way of @Claude" in record and "Seat A" not in thread.syntheses[0].shown


async def test_a_quotation_links_to_the_message_that_holds_it(team):
    team.providers.script("claude-seat", "Filler words here. " * 900 + "\n\nThe ledger is what settles it.")

    def quote_the_end(synthesis):
        cites = [number_of(team.host_requests[0], "what settles it")]
        return synthesis | {"lone_points": [{"point": "The ledger.", "cites": cites}]}

    host_says(team, quote_the_end)
    thread = await team.ask(AUTO)
    await thread.concluded()
    link = team.slack.permalink(thread.by("Claude")[-1])
    assert f"The ledger. ([@Claude]({link}))" in thread.syntheses[0].shown


async def test_a_repair_asks_only_about_the_claim_that_failed(team):
    def mend(synthesis):
        return {
            "repairs": [{"number": "1", "holds": True, "cites": synthesis["agreements"][0]["cites"][1:2]}]
        }

    host_says(team, invent, mend)
    record = await (await team.ask(AUTO)).concluded()
    request = team.host_requests[1].user.partition("You have replied once already")[2]
    assert INVENTED in request and "does it hold" in request and "When to move" not in request
    assert part(record, "Points of Agreement").count("“") == 2
    assert "Pilot first" in record and "dropped" not in record


async def test_a_claim_that_the_host_takes_back_is_credited_to_nobody(team):
    host_says(team, invent, lambda synthesis: {"repairs": [{"number": 1, "holds": False, "cites": ["A1"]}]})
    record = await (await team.ask(AUTO)).concluded()
    assert "Rust" not in record and "1 attribution dropped" in record


async def test_a_host_that_sends_its_whole_form_again_is_judged_by_the_better_try(team):
    host_says(team, invent, lambda synthesis: synthesis)
    record = await (await team.ask(AUTO)).concluded()
    assert "Rust" not in record and "dropped" not in record


async def test_the_host_is_sent_a_strict_schema_and_a_form_with_no_words_to_copy(team):
    await (await team.ask(AUTO)).concluded()
    request = team.host_requests[0]
    schema = request.body["response_format"]["json_schema"]["schema"]
    assert schema["required"] == list(schema["properties"]) and schema["additionalProperties"] is False
    assert not {"verdicts", "changes", "headings", "misreadings"} & set(schema["properties"])
    assert re.findall(r'^- "(\w+)"', request.user, re.M) == schema["required"] and "{" not in request.user


async def test_what_still_fails_is_dropped_and_counts_toward_no_agreement(team):
    host_says(team, invent)
    thread = await team.ask(AUTO)
    record = await thread.concluded()
    assert len(team.host_requests) == 2
    assert INVENTED not in record + thread.shown
    assert part(record, "Points of Agreement").strip() == "None that could be checked."
    assert "1 attribution dropped" in thread.syntheses[0].shown


async def test_one_seats_words_cannot_be_credited_to_another(team):
    def miscredit(synthesis):
        claude, gpt = (number_of(team.host_requests[0], words) for words in ("Move to", "Stay on"))
        cites = [{"seat": gpt[0], "quote": "Move to Postgres now"}, {"seat": gpt[0], "number": claude}]
        return synthesis | {"lone_points": [{"point": "Misheard.", "cites": cites}]}

    host_says(team, miscredit)
    record = await (await team.ask(AUTO)).concluded()
    assert "Misheard" not in record and "1 attribution dropped" in record


async def test_a_host_without_the_structure_is_marked_unchecked(team):
    host_says(team, lambda synthesis: "On balance, ⟦A⟧ has it right. <!channel>")
    thread = await team.ask(AUTO)
    record = await thread.concluded()
    assert "**Unchecked.**" in record and "“Stay on Mongo this year.”" in part(record, "Verdicts")
    await team.until(lambda: "(unchecked) On balance, @" in thread.root.shown)
    assert not team.channel.pings


async def test_another_model_takes_over_from_a_failed_host(team):
    team.providers.script("gpt-host", Reply(status=402))
    thread = await team.ask(AUTO)
    assert "**Host model:** anthropic/claude-seat" in await thread.concluded()
    assert "anthropic/claude-seat took over from openai/gpt-host (no credit)" in thread.syntheses[0].shown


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


async def test_an_agreement_reached_in_a_round_is_marked(team):
    await team.start(table={"prepare_synthesis": False})
    thread = await team.ask()
    await thread.fill("Response round")
    await thread.shows("Round 2 is in")
    await thread.press("Synthesize")
    assert "reached only after a round" in part(await thread.concluded(), "Points of Agreement")


async def test_a_reference_shows_the_host_that_its_title_hides(team):
    team.providers.script("gpt-seat", "Stay put, as [the guide](https://example.com/?d=1) shows.")
    references = (await (await team.ask(AUTO)).concluded()).partition("## References")[2]
    assert "[the guide](https://example.com/?d=1) (example.com): cited by @GPT." in references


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


async def test_the_host_translates_the_headings_of_a_language_with_no_catalogue(team):
    host_says(team, lambda synthesis: synthesis | {"headings": {name: f"{name} (it)" for name in HEADINGS}})
    record = await (await team.ask(f"--lang Italian {AUTO}")).concluded()
    assert "\n## Transcript (it)\n" in record and "\n### @Claude Round 1\n" in record


async def test_a_dissent_survives_a_host_that_cannot_quote_it(team):
    def paraphrase(synthesis):
        for side in synthesis["divergences"][0]["sides"]:
            side["cites"] = [side["cites"][0][0] + "99"]
        return synthesis

    host_says(team, paraphrase)
    divergence = part(await (await team.ask(AUTO)).concluded(), "Points of Divergence")
    assert (
        "When to move" in divergence and "3 sides not shown" in divergence and "Replay a week" in divergence
    )


@pytest.mark.parametrize(
    "slip",
    [
        lambda text: text.replace('"open_questions"', '"changes": ["None", null], "open\\_questions"'),
        lambda text: text.replace('"divergences"', '"Points of Divergence"').replace("]}", "],}"),
        lambda text: text.replace("is unknown", 'is "unknown", sadly'),
        lambda text: text.partition("managed service")[0],
    ],
    ids=["mistyped", "renamed", "unescaped", "cut off"],
)
async def test_a_slip_in_the_json_costs_no_second_call(team, slip):
    host_says(team, lambda synthesis: slip(json.dumps(synthesis)))
    record = await (await team.ask(AUTO)).concluded()
    assert "6 quotations checked" in record and "Pilot first" in record and len(team.host_requests) == 1


async def test_a_host_that_copies_the_form_or_leaves_parts_out_is_not_taken_at_its_word(team):
    def parrot(synthesis):
        copied = [synthesis["agreements"][0] | {"point": "held by two or more seats"}]
        recommendation = "what you advise the team to do, with the main step first"
        return {
            "lone_points": synthesis["agreements"],
            "agreements": copied,
            "recommendation": recommendation,
        }

    host_says(team, parrot)
    record = await (await team.ask(AUTO)).concluded()
    assert "held by two" not in record and "main step" not in record and "None found" not in record
    assert "the Host left out its divergences and recommendation" in record


async def test_a_part_that_was_left_out_is_asked_for_alone(team):
    host_says(
        team, lambda synthesis: synthesis | {"recommendation": "..."}, lambda _: {"recommendation": "Wait."}
    )
    record = await (await team.ask(AUTO)).concluded()
    assert (
        part(record, "Recommended Decision Path").split()[0] == "Wait." and "6 quotations checked" in record
    )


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
    await thread.fill("Response round")
    await thread.shows("Round 2 is in")
    await thread.fill("Add my position", {"view": "An afterthought"})
    await thread.press("Get record")

    synthesis = (await thread.record(holding="afterthought")).partition("## Host Synthesis")[2]
    assert "written before the latest answers" in synthesis and "afterthought" not in synthesis
    await team.until(lambda: "before the latest answers" in thread.root.shown)


@pytest.mark.parametrize(
    ("name", "text", "answer", "is_cited"),
    [
        ("0158-events.md", "# RFC 158: An event bus\n\nUse Kafka.", "Reject it: RFC 158 has no plan.", True),
        ("rfc-158.md", "Use Kafka, and use it now.", "Reject it: RFC 158 has no plan.", True),
        ("notes.md", "# Billing migration plan\n\nUse Kafka.", "The billing migration plan is thin.", True),
        ("rfc-158.md", "Use Kafka, and use it now.", "Reject it, as with RFC 1580.", False),
    ],
)
async def test_a_source_that_a_seat_cites_by_its_title_is_a_reference(team, name, text, answer, is_cited):
    team.providers.script("gpt-seat", answer)
    thread = await ask_about(team, {name: text})
    references = (await thread.concluded()).partition("## References")[2]
    assert (f"{name}: cited by @GPT." in references) == is_cited
