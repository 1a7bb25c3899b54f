"""A program asks over HTTP, and the team steers and decides in Slack."""

import asyncio
import base64

from bot.table.model_call import Charge
from tests.api.program import checked, refusal
from tests.support.models import MODELS, VIEWS, parts
from tests.support.providers import Reply
from tests.support.team import QUESTION


async def test_a_program_asks_the_team_decides_and_the_program_finds_the_decision(team, program):
    await program.serve()
    table_id = await program.start(
        context="We are five.", files=[{"name": "adr.md", "content": "Billing has forty tables."}]
    )
    result = await program.done(table_id)

    assert (result["stage"], result["working"], result["error"]) == ("concluded", False, None)
    assert (result["question"], result["asker"]["name"]) == (QUESTION, "Pipeline")
    assert {each["text"] for each in result["answers"]} == set(VIEWS.values())
    assert [(each["name"], each["kind"], each["status"]) for each in result["sources"]] == [
        ("adr.md", "file", "read")
    ]
    synthesis, answers = result["synthesis"], {each["id"]: each["text"] for each in result["answers"]}
    quoted = [
        said for each in synthesis["divergences"] for side in each["sides"] for said in side["quotations"]
    ]
    assert quoted and all(
        answers[said["answer_id"]][said["offset"] :].startswith(said["text"]) for said in quoted
    )
    assert synthesis["confirmation"] == "done"
    packet = parts(team.seat_requests[0].user)
    assert "forty tables" in packet["Original Sources"] and "We are five." in packet["Objective Context"]

    thread = await team.next_thread()
    await thread.fill("Record decision", {"what": "Pilot on invoices."}, team.bob)
    await thread.record(holding="Pilot on invoices.")
    assert "Pipeline asks" in thread.root.shown
    assert "client:" not in str([call.args for call in team.slack.calls])

    result = await program.get(table_id)
    assert result["decision"]["owner"]["name"] == "Bob"
    assert thread.root.ts.replace(".", "") in result["links"]["thread"]
    found = checked(
        (await program.http.get("decisions", params={"q": "invoice pilots"})).json(), "FoundDecisions"
    )
    [hit] = found["decisions"]
    assert (hit["id"], hit["title"], hit["link"]) == (table_id, QUESTION, result["links"]["thread"])
    assert hit["decision"] == result["decision"]


async def test_wait_holds_a_request_until_the_team_steers(team, program):
    await program.serve(table={"prepare_synthesis": False, "steering": "asker"})
    table_id = await program.start(auto=False, seats="Claude,GPT")
    waiting = await program.done(table_id)
    assert (waiting["stage"], len(waiting["answers"])) == ("open", 2)
    assert (await program.get(table_id, wait=0.3))["revision"] == waiting["revision"]

    held = asyncio.create_task(program.get(table_id, wait=50, revision=waiting["revision"]))
    await (await team.next_thread()).press("Synthesize", team.bob)

    assert (await held)["stage"] in ("synthesizing", "concluded")


async def test_a_key_makes_a_retry_safe(team, program):
    await program.serve()
    first, twin = await asyncio.gather(program.post(key="run-7"), program.post(key="run-7"))
    table_id = first.json()["id"]
    await program.done(table_id)
    later = await program.post(key="run-7")

    assert sorted([first.status_code, twin.status_code, later.status_code]) == [200, 200, 201]
    assert twin.json()["id"] == later.json()["id"] == table_id
    assert len(team.seat_requests) == 3 and await team.engine.store.ids() == [table_id]
    other = await program.post(key="run-7", question="Something else?")
    assert refusal(other) == (409, "conflict", "idempotency_key")


async def test_an_inline_file_survives_a_restart_and_is_erased_once_read(team, program, monkeypatch):
    content = "Billing has forty tables."
    as_stored = base64.b64encode(content.encode()).decode()
    await program.serve()
    reading = asyncio.Event()

    async def never_done(*args, **options):
        reading.set()
        await asyncio.Future()

    monkeypatch.setattr(team.engine.reader, "read_file", never_done)
    table_id = await program.start(files=[{"name": "adr.md", "content": content}], responsible=team.ann.id)
    await reading.wait()
    assert as_stored in await team.dump()
    await team.stop()

    await program.serve()
    assert (await program.done(table_id))["stage"] == "concluded"
    assert content in team.seat_requests[0].user
    assert as_stored not in await team.dump()


async def test_too_few_answers_are_an_error_that_names_each_failure(team, program):
    await program.serve()
    team.providers.respond = lambda request: Reply(text="") if request.model != MODELS["GPT"] else "Stay."
    result = await program.done(await program.start())

    assert (result["stage"], result["error"]["code"], result["synthesis"]) == ("no_quorum", "no_quorum", None)
    assert [each["failure"] and each["failure"]["kind"] for each in result["seats"]] == [
        "empty answer",
        None,
        "empty answer",
    ]


async def test_a_client_has_a_budget_of_its_own_which_does_not_stop_the_team(team, program):
    seats = [team.seat(label, prices={"input": 10, "output": 10}) for label in ("Claude", "GPT")]
    await program.serve({"daily_usd": 1}, seats=seats, limits={"daily_usd": 1000})
    spent = (await program.done(await program.start()))["cost"]["usd"]
    rest = Charge(id="rest", label="GPT", usd=1.001 - spent)
    await team.engine.store.spending.of_client("client:pipeline").count(rest, channel_id="", seat="GPT")

    refused = await program.post()

    assert refusal(refused) == (429, "daily_usd", None) and int(refused.headers["Retry-After"]) > 0
    assert "Pipeline has spent its budget" in refused.text
    await team.ann.command(team.channel, "--auto And the ledger?")
    await team.until(lambda: any("And the ledger?" in each.user for each in team.seat_requests))


async def serve_at_a_price(team, program, daily_usd):
    """A file of 600 KB then costs about $2.40 for the three seats and the Host."""
    terms = {"prices": {"input": 4, "output": 0}, "max_input_tokens": 1_000_000}
    seats = [team.seat(label, **terms) for label in ("Claude", "GPT", "Gemini")]
    await program.serve(seats=seats, host=team.model("Host") | terms, limits={"daily_usd": daily_usd})
    return [{"name": "billing.md", "content": "Billing takes 900 writes a second.\n" * 17_000}]


async def test_a_burst_of_large_files_keeps_to_the_budget(team, program):
    files = await serve_at_a_price(team, program, daily_usd=5)

    responses = await asyncio.gather(*(program.post(files=files) for _ in range(12)))

    started = [each.json()["id"] for each in responses if each.status_code == 201]
    refusals = {refusal(each) for each in responses if each.status_code != 201}
    assert started and refusals == {(429, "daily_usd", None)}
    results = [await program.done(each) for each in started]
    assert {each["stage"] for each in results} == {"concluded"}
    assert 2 < sum(each["cost"]["usd"] for each in results) < 5
    assert len(team.seat_requests) == 3 * len(started)


async def test_a_request_whose_file_did_not_fit_goes_on_when_it_is_sent_again(team, program):
    files = await serve_at_a_price(team, program, daily_usd=5)
    spending = team.engine.store.spending
    await spending.reserve("other", "other", 4, budget_usd=5, for_s=600)

    refused = await program.post("nightly", files=files)
    assert refusal(refused) == (429, "daily_usd", None) and not team.providers.requests

    await spending.release("other")
    result = await program.done((await program.post("nightly", files=files)).json()["id"])
    assert result["stage"] == "concluded" and len(await team.engine.store.ids()) == 1


async def test_a_channel_that_refuses_the_message_fails_the_roundtable_before_any_call(team, program):
    await program.serve()
    team.slack.faults.error("chat.postMessage", "restricted_action", times=100)
    response = await program.post()
    result = await program.done(response.json()["id"])

    assert (result["stage"], result["error"]["code"]) == ("stopped", "channel_refused")
    assert not team.providers.requests
