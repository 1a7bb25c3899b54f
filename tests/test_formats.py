"""What an earlier release stored, in Redis or in a thread's buttons, still opens and still works."""

import json
from pathlib import Path

import pytest

from bot.api.result import Result
from bot.core.errors import Refusal
from bot.core.i18n import in_language
from bot.core.notice import Notice, notice_kinds
from bot.inquiry.stored import INQUIRY_ANSWER
from bot.record.files import Folder
from bot.record.madr import write_decisions
from bot.record.markdown import record
from bot.slack.app import BUTTONS
from bot.slack.delivery.receipts import Receipt
from bot.store.formats import FORMAT, STATE, SYNTHESIS
from bot.synthesis.models import Basis, Confirmation
from bot.table.model_call import Cost
from tests.stories.test_home import past
from tests.support.team import eventually

FIXTURES = Path(__file__).parent / "fixtures"
each_format = pytest.mark.parametrize("number", range(1, FORMAT + 1))


def fixture(number):
    return json.loads((FIXTURES / f"format-{number}/roundtable.json").read_text())


async def restore(team, stored, **changes):
    await team.start()
    store, table_id = team.engine.store, json.loads(stored["table"]["state"])["id"]
    await store.redis.hset(store.keys.table(table_id), mapping=stored["table"] | changes)
    return table_id


@each_format
async def test_a_stored_roundtable_opens_whole(team, number):
    table_id = await restore(team, fixture(number))
    table = await team.engine.get(table_id)
    view = await team.engine.store.prompt_view(table)

    assert view.source_text(table.sources[0]) == "day;writes\nMon;900"
    written = record(view)
    for text in (
        "We have 40 GB.",
        "Whether to move the database",
        "### @Skeptic (Claude) Round 2",
        "round 1 pasted by Ann",
        "Is the Skeptic right?",
        "Hiring freeze",
        "Finance froze the budget.",
        "Pilot first, then decide.",
        "**Revisit:** 2099-01-31",
        "Too soon.",
    ):
        assert text in written


@pytest.mark.parametrize("number", [1, 2])
def test_an_old_total_is_itemized_as_far_as_its_turns_tell(number):
    state = json.loads(fixture(number)["table"]["state"])
    turn = next(each for each in state["turns"] if each["status"] == "ok" and not each["pasted_by"])
    turn["cost_usd"] = 0.25

    table = STATE.decode(json.dumps(state | {"spent_usd": 1.0}), number)

    assert table.cost == Cost(usd=1, unpriced_calls=state["unpriced_calls"])
    assert {each.label: each.usd for each in table.charges if each.usd} == {turn["label"]: 0.25, "": 0.75}


@each_format
def test_a_stored_synthesis_knows_which_answers_it_rests_on(number):
    table = STATE.decode(fixture(number)["table"]["state"], number)

    assert table.drafts[0].basis == Basis(rounds=1, answers=(0, 1))
    assert table.is_outdated(table.drafts[0]) and not table.is_outdated(table.drafts[-1])


def test_a_draft_of_format_2_keeps_the_replies_that_it_read_and_those_that_seats_gave():
    state = json.loads(fixture(2)["table"]["state"])
    state["drafts"][0] |= {"replies_read": 3, "replies": {"GPT": {"label": "GPT", "disputes": [1]}}}

    draft = STATE.decode(json.dumps(state), 2).drafts[0]

    assert draft.team_replies_read == 3
    assert draft.confirmations == {"GPT": Confirmation(label="GPT", disputes=(1,))}


def test_format_3_keeps_where_each_verdict_came_from_and_what_each_call_cost():
    stored = fixture(3)
    prepared, confirmed = (
        SYNTHESIS.decode(stored["table"][f"text:synthesis:{key}"]) for key in ("0", "1:confirmed")
    )
    assert [each.origin for each in prepared.verdicts] == ["label", "none"]
    assert [(each.origin, each.said.text) for each in confirmed.verdicts[1:]] == [
        ("seat", "Stay on Mongo this year."),
        ("host", "Run a pilot on invoices first."),
    ]
    assert confirmed.agreements[0].disputed_by == ("Optimist (GPT)",)
    assert STATE.decode(stored["upgraded_state"], 3).turns[0].verdict.origin == "opening"

    charges = STATE.decode(stored["table"]["state"], 3).charges
    assert [each.label for each in charges if each.usd] == ["Skeptic (Claude)"] * 3
    assert {each.label for each in charges if each.usd is None} == {
        "Host",
        "Optimist (GPT)",
        "Pragmatist (Gemini)",
    }


async def test_a_stored_review_opens_whole_and_its_menu_still_works(team):
    stored = json.loads((FIXTURES / "format-3/review.json").read_text())
    assert set(stored["buttons"]) <= set(BUTTONS)
    table_id = await restore(team, stored)
    table = await team.engine.get(table_id)
    result = Result.of(await team.engine.store.view(table))

    assert {each.text: each.status for each in result.objections if each.number <= 4} == {
        "There is no way back.": "fixed",
        "Data could be lost.": "fixed",
        "One weekend is too short.": "open",
        "We have no budget.": "open",
    }
    assert [len(result.revisions[0].fixed), len(result.decision.accepted_risks)] == [2, 3]
    assert [each.choice for each in (*result.seats, *result.positions)] == [*["Postgres"] * 3, "Mongo"]
    written = record(await team.engine.store.prompt_view(table))
    for text in (
        "Staying needs no move",
        "is not yet final",
        "Two of us run it.",
        "Licence refused",
        "Writes double.",
    ):
        assert text in written

    await team.engine.surface.api.call(
        "chat.postMessage", channel=team.channel.id, text="Old", blocks=stored["controls"]
    )
    await team.ann.click(team.channel.messages[0], "Amend decision")
    assert team.ann.modal


def assert_is_a_notice_that_says(notice, english):
    assert isinstance(notice, Notice) and str(notice) == english
    with in_language("de"):
        assert str(notice) != english


@pytest.mark.parametrize(
    "name",
    [
        "A source",
        "A private source",
        "A file",
        "A Slack file",
        "A Slack thread",
        "Sent with the question",
        "Slack thread in a DM (1 message)",
        "Slack thread in a DM (2 messages)",
        "Slack thread in #ops (1 message)",
        "Slack thread in #ops (1,200 messages)",
        "An earlier decision",
        "Earlier decision from another channel (2026-05-01)",
        "Earlier decision from another channel",
        "Earlier roundtable",
        "Earlier decision: Move {now}?",
        "Earlier roundtable: Move?",
        "Pictures in plan.pdf",
        "Pictures in A Slack file",
    ],
)
def test_a_name_that_was_stored_in_english_becomes_a_notice_everywhere(name):
    stored = fixture(2)["table"]
    state, written, answered = (
        json.loads(stored[key]) for key in ("state", "text:synthesis:0", "text:inquiry:0")
    )
    state["sources"][0]["name"] = name
    state["drafts"][0]["problem"] = {
        "kind": "client.needs_person",
        "name": "CI",
        "gate": "sources",
        "sources": [name],
    }
    written["sources_read"] = written["sources_unread"] = answered["sources_unread"] = [name]
    written["absences"] = [
        {"kind": "synthesis.source_gap", "name": name, "gap": "late", "notes": []},
        {"kind": "picture.differed", "name": name, "seats": {"text": ["GPT"]}},
    ]
    written["misreadings"] = [{"point": written["agreements"][0], "source": {"source": name, "text": "No."}}]
    answered["findings"][0]["excerpt"] = {"origin": name, "text": "No.", "typed": False}

    table = STATE.decode(json.dumps(state), 2)
    synthesis, answer = SYNTHESIS.decode(json.dumps(written)), INQUIRY_ANSWER.decode(json.dumps(answered))

    assert_is_a_notice_that_says(table.sources[0].name, name)
    assert {table.sources[0].name} == {
        *table.drafts[0].problem.sources,
        *synthesis.sources_read,
        *synthesis.sources_unread,
        *(gap.name for gap in synthesis.absences),
        synthesis.misreadings[0].source.source,
        *answer.sources_unread,
        answer.findings[0].excerpt.origin,
    }
    assert STATE.decode(table.model_dump_json(), FORMAT).sources == table.sources


@pytest.mark.parametrize(
    "brief",
    [
        "Decision: Move\nor stay\nOptions: a; b\nCriteria: none stated\nConstraints: {none}",
        "Decision: Move\nOptions: cut sho",
        "Decision: Move\nOptions: a\nCrit",
    ],
)
def test_the_hosts_brief_that_was_stored_in_english_becomes_a_notice(brief):
    state = json.loads(fixture(2)["table"]["state"]) | {"brief": {"text": brief, "by": None}}
    assert_is_a_notice_that_says(STATE.decode(json.dumps(state), 2).brief.text, brief)


@pytest.mark.parametrize("cause", ["git is not installed", "git did not finish within 60 s"])
def test_an_archives_cause_that_was_stored_in_english_becomes_a_notice(cause):
    state = json.loads(fixture(2)["table"]["state"])
    note = next(each for each in state["events"] if each["kind"] == "note")
    state["events"].append(note | {"notice": {"kind": "archive.failed", "cause": cause, "retries": True}})
    assert_is_a_notice_that_says(STATE.decode(json.dumps(state), 2).events[-1].notice.cause, cause)


@each_format
def test_stored_receipts_open_whole(number):
    for stored in fixture(number)["receipts"].values():
        was, receipt = json.loads(stored), Receipt.decode(stored)
        if number == 1:
            assert receipt.digests == ([was.pop("digest")] if "digest" in was else [])
        assert receipt.model_dump().items() >= (was | {"format": 2}).items()
        assert Receipt.decode(receipt.encode()) == receipt


@pytest.mark.parametrize("number", range(2, FORMAT + 1))
def test_every_kind_of_notice_that_was_stored_can_still_be_read(number):
    for kind, stored_fields in json.loads((FIXTURES / f"format-{number}/notices.json").read_text()).items():
        fields = notice_kinds()[kind].model_fields
        required = {name for name, field in fields.items() if field.is_required()}
        assert required <= set(stored_fields) <= set(fields), kind


def test_a_receipt_of_a_newer_format_is_refused():
    with pytest.raises(Refusal, match="newer version"):
        Receipt.decode('{"format": 3, "ts": {"a": "shape that is unknown today"}}')


@each_format
async def test_the_buttons_in_an_old_thread_still_work(team, number):
    stored = fixture(number)
    assert set(stored["buttons"]) <= set(BUTTONS)

    table_id = await restore(team, stored)
    await team.engine.surface.api.call(
        "chat.postMessage", channel=team.channel.id, text="Old", blocks=stored["controls"]
    )
    await team.ann.click(team.channel.messages[0], "Reopen")
    assert (await team.engine.get(table_id)).stage == "open"


@each_format
async def test_a_command_that_an_earlier_release_acknowledged_is_given_back(team, number):
    await team.start()
    store = team.engine.store
    stored = (FIXTURES / f"format-{number}/command.json").read_text()
    await store.redis.hset(store.keys.intake, "8d40476fa54c", stored)
    sent = await team.until(
        lambda: [each.args for each in team.slack.calls if each.method == "chat.postMessage"]
    )
    assert sent[0]["channel"] == team.ann.id and "Should we move billing to Postgres?" in str(sent[0])
    await eventually(lambda: is_empty(store))
    assert not team.providers.requests


async def is_empty(store):
    return not await store.redis.exists(store.keys.intake)


async def test_a_newer_format_is_refused_and_left_as_it_is(team):
    table_id = await restore(team, fixture(FORMAT), format=FORMAT + 1)
    with pytest.raises(Refusal, match="newer version"):
        await team.engine.change(table_id, lambda table: None)


async def test_a_synthesis_of_format_1_says_that_its_verdicts_are_paraphrases(team):
    stored = fixture(1)
    invented = stored["table"]["text:synthesis:1"].replace("Pilot first, then", "@Gemini confirms it, so")
    table_id = await restore(team, stored, **{"text:synthesis:1": invented})
    table = await team.engine.get(table_id)
    written = record(await team.engine.store.view(table)).partition("## Host Synthesis\n\n")[2]

    assert written.startswith("- ⚠️ An earlier release wrote this synthesis")
    assert "in the Host's words, Has a clear view. [“Having read the table I hold my ground”]" in written
    assert "The Host's own reading: @Gemini confirms it" in written and "  - The way of @Skeptic" in written
    assert "confirmed by" not in written and not team.engine.pending_jobs(table)


async def test_an_exported_decision_of_format_1_quotes_no_paraphrase_as_a_verdict(team, tmp_path):
    table_id = await restore(team, fixture(1))

    folder = Folder(tmp_path, data_dir=tmp_path / "data")
    paths = write_decisions(folder, [await team.engine.store.view(await team.engine.get(table_id))])

    adr = paths[-1].read_text()
    assert "*(its opening sentence)*" in adr and "Has a clear view." not in adr


@pytest.mark.parametrize("number", [1, 2])
async def test_a_guessed_verdict_gives_way_to_an_announced_one_or_says_what_it_is(team, number):
    answer = json.dumps({"text": "Thanks for the context.\n\n**Verdict:** Do not migrate."})
    table_id = await restore(team, fixture(number), **{"text:answer:0": answer})
    table = await team.engine.get(table_id)
    assert [(turn.verdict.origin, turn.verdict.text) for turn in table.turns[:2]] == [
        ("label", "Do not migrate."),
        ("opening", "Stay on Mongo this year."),
    ]


@pytest.mark.parametrize("is_stored", [True, False], ids=["marked", "deleted meanwhile"])
async def test_a_superseding_that_format_2_left_unfinished_is_finished(team, is_stored):
    stored = fixture(2)["table"]
    state = json.loads(stored["state"])
    state["decisions"][-1]["supersedes"] = {
        "id": "t0",
        "title": "Keep the zebra cluster.",
        "day": "2026-01-01",
    }
    state["supersedings_done"] = len(state["decisions"]) - 1
    await team.start()
    if is_stored:
        await past(team, "Which cluster?", decided="Keep the zebra cluster.")
    store = team.engine.store
    await store.redis.hset(store.keys.table(state["id"]), mapping=stored | {"state": json.dumps(state)})

    await team.engine.queue_jobs(state["id"])
    await team.idle()

    later = await team.engine.get(state["id"])
    assert not team.engine.pending_jobs(later)
    if is_stored:
        assert (await team.engine.get("t0")).decision.superseded_by.id == later.id
    else:
        assert "zebra" not in await team.dump()
