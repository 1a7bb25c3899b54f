"""Ask the Host: one checked answer about the roundtable, which no seat hears of."""

import asyncio
import json

import pytest

from tests.support.hosts import AUTO, ask_about
from tests.support.models import MODELS, is_inquiry, number_of, parts
from tests.support.providers import Reply
from tests.support.team import QUESTION

KEY = "sk-ant-api03-Zq8Xw2Lp9Rt4Vn6Bm1Kc7Hd3Js5Gf0Ya"


def host_answers(team, way):
    others = team.providers.respond

    def respond(request):
        if not is_inquiry(request):
            return others(request)
        reply = way(request)
        return json.dumps(reply) if isinstance(reply, dict) else reply

    team.providers.respond = respond


async def test_one_call_answers_with_checked_quotations_and_reaches_the_record_but_no_seat(team):
    def answer(request):
        cite = number_of(request, "write load")
        return {
            "points": [
                {"point": f"⟦{cite[0]}⟧ raised it.", "cites": [cite]},
                {"point": "A teammate has a figure.", "source_quote": "writes a second"},
                {"point": "Everyone calls it harmless.", "cites": ["A99"]},
            ],
            "not_addressed": "No seat replied to it.",
        }

    host_answers(team, answer)
    thread = await team.ask(AUTO)
    await thread.concluded()
    await team.ann.say(team.channel, "We do not exceed 2*3*4 writes a second.", thread.root.ts)
    calls = len(team.providers.requests)
    await thread.fill("Ask the Host", {"question": "Who raised the <load>? Was it Gemini?"}, team.bob)

    shown = (await thread.shows("The Host answers")).shown
    assert "@Gemini raised it." in shown and "“Nobody has measured the write load.”" in shown
    assert "We do not exceed 2*3*4 writes a second." in shown and "No seat replied to it." in shown
    assert "harmless" not in shown and "1 statement is not shown" in shown and "2 quotations checked" in shown
    assert "Who raised the <load>?" in (await thread.shows("Bob asks the Host")).shown
    (request,) = team.providers.requests[calls:]
    assert "Claude" not in request.user and "Question to the Host from Bob (Gemini is ⟦" in request.user
    record = await thread.record(holding="@Gemini raised it.")
    assert "### Question to the Host by Bob" in record and len(thread.syntheses) == 1

    await thread.fill("Response round", {"synthesis": ["yes"], "replies": ["yes"]})
    await thread.shows("Round 2 is in")
    assert not any("Who raised" in each.user or "raised it." in each.user for each in team.seat_requests)


async def test_the_host_says_when_nobody_addressed_it_and_prose_is_marked(team):
    replies = iter([{"points": [], "not_addressed": ""}, "I believe ⟦A⟧ did."])
    host_answers(team, lambda request: next(replies))
    thread = await team.ask()
    await thread.fill("Ask the Host", {"question": "Who raised failover?"})
    await thread.shows("The Host found nobody who addressed this.")
    await thread.fill("Ask the Host", {"question": "Are you sure?"})
    assert "Unchecked" in (await thread.shows("I believe @")).shown


async def test_a_source_is_quoted_only_by_a_host_that_may_read_it(team):
    point = {"point": "The plan rules it out.", "source_quote": "a second region"}
    host_answers(team, lambda request: {"points": [point]})
    await team.start(host=team.model("Host") | {"reads_sources": True})
    thread = await ask_about(team, {"plan.txt": "We start in May. We will not run a second region."})
    await thread.fill("Ask the Host", {"question": "Is there a standby?"})
    assert "“We will not run a second region.”" in (await thread.shows("The Host answers")).shown

    await team.stop()
    await team.start(host=team.model("Host") | {"reads_sources": False})
    await thread.fill("Ask the Host", {"question": "Really?"})
    assert "rules it out" not in (await thread.shows("the Host did not read plan.txt")).shown
    assert "second region" not in team.inquiry_requests[-1].user


async def test_a_mention_offers_the_host_first_and_two_clicks_ask_once(team):
    thread = await team.ask()
    await thread.offers("Synthesize")
    await team.bob.say(team.channel, "@Roundtable who raised failover?", thread.root.ts)
    offer = (await team.told("who raised failover?", team.bob)).copy()
    assert next(iter(offer.buttons)) == "Ask the Host" and not team.inquiry_requests

    await asyncio.gather(team.bob.click(offer, "Ask the Host"), team.bob.click(offer, "Ask the Host"))
    await thread.shows("The Host answers")
    (request,) = team.inquiry_requests
    assert parts(request.user)["Question to the Host from Bob"] == "who raised failover?"
    assert len((await team.stored(thread)).inquiries) == 1


async def test_the_host_cannot_be_asked_under_a_seal(team):
    thread = await team.ask(f"--sealed {QUESTION}")
    assert "Ask the Host" not in (await thread.offers("Get record")).actions
    await team.bob.say(team.channel, "@Roundtable what did they say?", thread.root.ts)
    assert "Ask the Host" not in (await team.told("A round can start", team.bob)).buttons


async def test_a_question_is_screened_for_credentials_paid_for_and_limited(team):
    host = team.model("Host") | {"prices": {"input": 1000, "output": 1000}}
    await team.start(host=host, limits={"per_user_per_hour": 1}, table={"prepare_synthesis": False})
    thread = await team.ask()
    await thread.press("Ask the Host", team.bob)
    spent = (await team.stored(thread)).cost.usd
    await team.bob.submit({"question": f"Is {KEY} safe?"})
    await team.until(lambda: "Nothing was posted or sent" in team.bob.modal.shown)
    await team.bob.submit({"question": "Who raised the ledger?"})
    await thread.shows("The Host answers")
    assert (await team.stored(thread)).cost.usd > spent

    await thread.press("Ask the Host", team.bob)
    await team.bob.submit({"question": "And the quarter?"})
    await team.until(lambda: "You have reached the limit of 1" in team.bob.modal.shown)
    assert len(team.inquiry_requests) == 1 and KEY not in await team.dump()


async def test_if_every_host_fails_the_thread_says_why_and_goes_on(team):
    host_answers(team, lambda request: Reply(status=401))
    thread = await team.ask()
    await thread.fill("Ask the Host", {"question": "Who raised failover?"})
    assert "bad key" in (await thread.shows("The Host gave no answer")).shown
    assert (await thread.offers("Retry question")).buttons[0] == "Synthesize"

    host_answers(team, lambda request: {"points": [{"point": "Nobody did."}]})
    await thread.press("Retry question", team.bob)
    assert "The Host answers @Ann" in (await thread.shows("Nobody did.")).shown
    assert "Retry question" not in (await thread.offers("Synthesize")).actions


async def test_a_slow_host_is_seen_at_work_and_can_be_skipped(team):
    thread = await team.ask(AUTO)
    await thread.concluded()
    host_answers(team, lambda request: {"points": [{"point": f"So says {request.model}."}]})
    release = team.hold(MODELS["Host"])
    await thread.fill("Ask the Host", {"question": "Who raised failover?"}, team.bob)
    assert "The Host is answering Bob." in (await thread.offers("Skip slow Host")).shown
    await team.until(lambda: team.inquiry_requests)

    await thread.press("Skip slow Host")
    assert "took over from" in (await thread.shows("So says")).shown
    release.set()
    await team.idle()
    assert thread.shown.count("So says") == 1 and "is answering" not in thread.shown


@pytest.mark.parametrize("form", ['{{"points": {}}}', "{}", "```json\n{}\n```"])
async def test_the_host_may_answer_with_a_list(team, form):
    def answer(request):
        cites = [number_of(request, "write load")]
        return form.format(
            json.dumps([{"point": f"Risk {name} was raised.", "cites": cites} for name in "PQRSTU"])
        )

    host_answers(team, answer)
    thread = await team.ask()
    await thread.fill("Ask the Host", {"question": "List the risks."})
    shown = (await thread.shows("The Host answers")).shown
    assert "6. Risk U was raised." in shown and "6 quotations checked" in shown
