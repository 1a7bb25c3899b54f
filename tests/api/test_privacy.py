"""A client answers no privacy question, and reads nothing that is sealed, held or outside its channels."""

import json
from functools import partial

import pytest

from bot.table.steering import withdraw
from tests.api.program import SECRET, UNREADABLE, refusal
from tests.stories.test_ask_the_host import host_answers
from tests.stories.test_home import past
from tests.support.hosts import host_says
from tests.support.models import VIEWS, number_of
from tests.support.team import QUESTION


async def test_what_is_sure_to_need_a_person_is_refused_before_anything_is_stored(team, program):
    await program.serve()
    notes = {"name": "notes.md", "content": "Our plans."}
    for field, request in {
        "question": {"question": f"Is {SECRET} safe?"},
        "context": {"context": f"We deploy with {SECRET}"},
        "options": {"options": [SECRET, "rotate it"]},
        "criteria": {"options": ["keep", "rotate"], "criteria": [SECRET]},
        "search": {"search": ["Gemini"], "files": [notes]},
        "auto": {"roles": True, "auto": False},
    }.items():
        response = await program.post(accept_sources=True, **request)
        assert refusal(response) == (422, "needs_person", field) and SECRET not in response.text

    assert not (await team.engine.store.ids() or team.channel.messages or team.providers.requests)


async def test_a_source_that_cannot_be_read_fails_the_request_unless_it_was_accepted(team, program):
    await program.serve()
    response = await program.post(files=[UNREADABLE])
    assert refusal(response) == (422, "needs_person", "accept_sources") and "core.bin" in response.text
    assert (await program.get(response.json()["id"]))["stage"] == "stopped"
    assert "core.bin: not used" in response.json()["error"]["message"]
    thread = await team.next_thread()
    await thread.shows("named no person")
    assert not team.providers.requests
    await thread.press("Resume", team.bob)
    await thread.press("Continue", team.bob)
    await thread.offers("Synthesize")

    result = await program.done(await program.start(files=[UNREADABLE], accept_sources=True))
    assert (result["stage"], result["sources"][0]["status"]) == ("concluded", "dropped")
    assert "core.bin" in result["synthesis"]["missing"][0]["text"]


async def test_accepting_sources_does_not_pass_a_credential_and_the_file_is_erased(team, program):
    await program.serve()
    response = await program.post(
        files=[{"name": "deploy.md", "content": f"Use {SECRET}"}], accept_sources=True
    )

    assert refusal(response) == (422, "needs_person", "responsible")
    assert SECRET not in await team.dump() and "text:inline" not in await team.dump()
    assert not team.providers.requests


async def test_only_the_responsible_person_answers_and_the_client_reads_nothing_held(team, program):
    await program.serve()
    table_id = await program.start(question=f"Is {SECRET} only an example?", responsible=team.bob.id)
    asked = await team.told("Pipeline named you", team.bob)
    held = await program.get(table_id)
    assert (held["waiting_for"], held["question"], held["working"]) == ("credential", "", False)
    assert not (team.channel.messages or team.ann.ephemerals) and SECRET not in asked.shown

    await team.bob.click(asked, "Send anyway")
    thread = await team.next_thread()
    await thread.fill("Record decision", {"what": "It is an example."}, team.bob)
    await thread.record(holding="It is an example.")
    assert "Pipeline asks" in thread.root.shown


async def test_the_responsible_person_lends_no_access_and_must_see_the_channel(team, program):
    board = team.slack.add_channel("board", members=[team.bob], bot=True, private=True)
    said = await team.bob.say(board, "We are being bought.")
    await program.serve()
    link = team.slack.permalink(said)

    result = await program.done(
        await program.start(links=[link], responsible=team.bob.id, accept_sources=True)
    )

    assert (result["stage"], result["sources"][0]["status"]) == ("concluded", "dropped")
    assert not any("being bought" in each.user for each in team.providers.requests)
    assert refusal(await program.post(responsible="U0NOBODY")) == (422, "invalid", "responsible")
    assert refusal(await program.post(responsible=team.slack.bot_user_id)) == (422, "invalid", "responsible")


async def test_a_client_reads_a_thread_of_its_own_channel(team, program):
    said = await team.bob.say(team.channel, "Invoices are slow.")
    await program.serve()
    link = team.slack.permalink(said)
    await program.done(await program.start(links=[link]))

    assert "Invoices are slow." in team.seat_requests[0].user


async def test_nothing_sealed_is_in_the_result(team, program):
    await program.serve()
    table_id = await program.start(sealed=True)
    thread = await team.next_thread()
    await program.done(table_id)
    await thread.fill("Add my position", {"view": "Wait a year"}, team.bob)
    await thread.shows("*Stated so far:* Bob")

    sealed = await program.get(table_id)
    assert sealed["stage"] == "sealed"
    assert not any(text[:20] in str(sealed) for text in ("Wait a year", *VIEWS.values()))

    await thread.press("Reveal", team.bob)
    revealed = await program.done(table_id)
    assert len(revealed["answers"]) == 3 and revealed["positions"][0]["view"] == "Wait a year"


async def test_a_client_neither_asks_nor_reads_outside_its_channels(team, program):
    other = team.slack.add_channel("sales", members=[team.ann], bot=True)
    await program.serve()
    thread = await team.ask(f"--auto {QUESTION}", channel=other)
    await thread.fill("Record decision", {"what": "Move billing to Postgres."})
    await thread.record(holding="Move billing to Postgres.")
    elsewhere = (await team.stored(thread)).id

    assert refusal(await program.post(channel=other.id)) == (403, "forbidden", "channel")
    hidden, absent = [await program.http.get(f"roundtables/{each}") for each in (elsewhere, "0" * 12)]
    assert (hidden.status_code, hidden.text) == (404, absent.text)
    assert (await program.http.get("decisions", params={"q": "billing"})).json()["decisions"] == []
    same_question = await program.done(await program.start())
    assert elsewhere not in str(same_question) and "Move billing to Postgres." not in str(same_question)


async def test_a_roundtable_whose_message_was_deleted_is_hidden_until_someone_keeps_it(team, program):
    await program.serve()
    table_id = await program.start(responsible=team.ann.id)
    thread = await team.next_thread()
    await thread.concluded()
    team.slack.add_user("Admin", admin=True).delete(thread.root)
    await team.engine.change(table_id, partial(withdraw, ts=thread.root.ts))

    assert refusal(await program.http.get(f"roundtables/{table_id}")) == (404, "not_found", "id")


PLAN = "We start in May. We will not run a second region."
REPLY = "Legal refused the licence."


@pytest.mark.parametrize(
    ("written", "withheld"),
    [
        ({"points": [{"point": "The plan rules it out.", "source_quote": "a second region"}]}, False),
        ({"points": [{"point": "A teammate objects.", "source_quote": "refused the licence"}]}, False),
        ({"points": [{"point": "It says that we will NOT run a *second* region."}]}, True),
        ({"points": [], "not_addressed": f"Nobody answered this: {REPLY}"}, True),
        (f"Bob wrote: {REPLY}", True),
    ],
)
async def test_ask_the_host_gives_a_client_no_words_of_a_source_or_a_teammate(
    team, program, written, withheld
):
    host_answers(team, lambda request: written)
    await program.serve(host=team.model("Host") | {"reads_sources": True})
    table_id = await program.start(files=[{"name": "plan.txt", "content": PLAN}])
    thread = await team.next_thread()
    await thread.concluded()
    await team.bob.say(team.channel, REPLY, thread.root.ts)

    await thread.fill("Ask the Host", {"question": "What speaks against it?"})
    shown = (await thread.shows("The Host answers")).shown
    result = await program.done(table_id)

    assert "region" in shown or "licence" in shown
    assert "region" not in json.dumps(result) and "licence" not in json.dumps(result)
    answer = result["host_questions"][0]["answer"]
    assert answer["words_withheld"] is withheld
    assert withheld or answer["findings"][0]["claim"]["text"] == written["points"][0]["point"]


async def test_a_misreading_gives_a_client_the_sources_name_and_not_its_sentence(team, program):
    def corrects(synthesis):
        cites = [number_of(team.host_requests[0], "The plan wants")]
        point = {"point": "The plan rules that out.", "cites": cites, "source_quote": "a second region"}
        return synthesis | {"misreadings": [point]}

    team.providers.script("gpt-seat", "Stay. The plan wants two sites.")
    host_says(team, corrects)
    await program.serve()
    table_id = await program.start(files=[{"name": "plan.txt", "content": PLAN}])
    record = await (await team.next_thread()).concluded()
    result = await program.done(table_id)

    (misreading,) = result["synthesis"]["misreadings"]
    assert (misreading["source"], misreading["source_says"]) == ("plan.txt", "")
    assert "We will not run a second region." in record and "region" not in json.dumps(result)


async def test_a_client_is_told_only_of_the_related_decisions_of_its_own_channels(team, program):
    await program.serve()
    here = await past(team, QUESTION, decided="Stay.")
    elsewhere = await past(team, QUESTION, channel=team.slack.add_channel("other"), decided="Zebras.")
    table_id = await program.start()
    result = await program.done(table_id)
    assert set((await team.engine.get(table_id)).related) == {here.id, elsewhere.id}
    assert [each["id"] for each in result["related_decisions"]] == [here.id] and "Zebras" not in str(result)
