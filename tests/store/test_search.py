"""The search index, on a real Redis and on the in-memory back end."""

import json
import secrets
from datetime import UTC, datetime
from pathlib import Path

import pytest
from docket import Docket

from benchmarks import retrieval
from bot.decisions.models import Decision, Outcome
from bot.decisions.search import Searcher
from bot.store.keys import Keys
from bot.store.roundtables import RoundtableStore
from bot.store.search_entries import TERMINAL
from bot.synthesis.models import Basis, Draft, Headline
from bot.table.models import Channel, Participant, Person, Status, Turn
from bot.table.quotations import HostText, VerdictSentence
from bot.table.roundtable import Roundtable

NOW = datetime(2027, 1, 31, tzinfo=UTC)
ANN = Person(id="U1", name="Ann")
ENG = Channel(id="C1")


@pytest.fixture(params=["redis", "memory"])
async def store(request):
    name = secrets.token_hex(4)
    url = request.getfixturevalue("redis_server").url if request.param == "redis" else f"memory://{name}"
    async with Docket(name=name, url=url) as docket, docket.redis() as redis:
        yield RoundtableStore(redis, Keys(name))


async def add(store, id_, question, channel=ENG, **more):
    seats = [Participant(seat="A", family="A")]
    table = Roundtable(
        id=id_,
        created_at=NOW,
        now=NOW,
        asker=ANN,
        channel=channel,
        question=question,
        participants=seats,
        hosts=[],
        **more,
    )
    assert await store.save(table, 0)


def decision(what, **more):
    return Decision(**{"by": ANN, "at": NOW, "what": what, "owner": ANN} | more)


async def found(store, query, channel="C1", **options):
    return [hit.id for hit in await Searcher(store).search(query, [channel], **options)]


async def test_words_are_found_in_any_form_and_script(store):
    cases = {
        "Should we adopt Datadog?": ["Datadog?", "(DATADOG)", "adopting", "datad"],
        "Are the migrations reversible?": ["migrating", "why did we migrate"],
        "Is C++ worth it?": ["c++"],
        "Is C# worth it?": ["C#"],
        "Sollen wir die Rechnungen auslagern?": ["Rechnung"],
        "Faut-il garder l'équipe de nuit ?": ["equipes"],
        "Стоит ли менять базу данных?": ["база"],
        "データベースをAuroraに移行すべきか": ["移行", "aurora", "ﾃﾞｰﾀﾍﾞｰｽ", "データベースの移行", "ベース"],
        "我们应该更换数据库吗?": ["数据库", "库", "数据库要不要更换"],
        "데이터베이스를 바꿔야 할까요?": ["데이터베이스"],
        "To be or not to be?": ["to be or not"],
    }
    for number, question in enumerate(cases):
        await add(store, str(number), question)
    for number, queries in enumerate(cases.values()):
        for query in queries:
            assert (await found(store, query))[:1] == [str(number)], query
    for query in ("", "?!", '""', "dat", "undecided", "english", "%.*"):
        assert await found(store, query) == [], query


async def test_more_words_rarer_words_and_the_title_rank_higher(store):
    await add(store, "reason", "Which vendor?", decisions=[decision("The first.", why="Kafka is too heavy.")])
    await add(store, "both", "Kafka as the queue?")
    await add(store, "rare", "Kafka for audit events?")
    for number in range(4):
        await add(store, f"common{number}", "Which queue for mail?")
    assert (await found(store, "kafka queue"))[:2] == ["both", "rare"]
    assert (await found(store, "kafka"))[-1] == "reason"
    assert await found(store, "kafka", decided_only=True) == ["reason"]


async def test_a_rare_word_outweighs_several_common_ones_and_a_whole_word_outweighs_a_longer_one(store):
    await add(store, "rare", "Kafka?")
    await add(store, "longer", "Kafkaesque?")
    for number in range(12):
        await add(store, f"common{number}", "Python module support?")
    assert (await found(store, "python module support kafka"))[:2] == ["rare", "longer"]


async def test_quotes_ask_for_a_phrase(store):
    await add(store, "phrase", "Do we spend our error budgets?")
    await add(store, "apart", "Is this budget an error?", decisions=[decision("Budget more.")])
    for query in ('"error budget"', "“Error budget”", "「error budget」", '"error budget" more'):
        assert await found(store, query) == ["phrase"]
    assert len(await found(store, '"error budget')) == 2


async def test_all_that_is_public_is_found_and_nothing_else(store):
    outcome = Outcome(by=ANN, at=NOW, text="Quagga.")
    versions = [
        decision("Zebra.", why="Okapi.", dissent="Tapir.", outcome=outcome),
        decision("Lemur.", owner=Person(id="U2", name="Zoë Marlow")),
    ]
    verdict = VerdictSentence(text="Ibex.", offset=0)
    turns = [Turn(id=0, round=1, label="A", started_at=NOW, status=Status.OK, verdict=verdict)]
    drafts = [
        Draft(
            id=id_,
            basis=Basis(rounds=1, answers=()),
            shown=not id_,
            headline=Headline(recommendation=HostText(text=text)),
        )
        for id_, text in enumerate(["Narwhal.", "Unasked."])
    ]
    await add(store, "open", "Which?", decisions=versions, turns=turns, drafts=drafts)
    await add(store, "sealed", "Which?", turns=turns, sealed_until=NOW)
    await add(store, "held", "Zebra?", credential="a key")
    await add(store, "elsewhere", "Zebra?", channel=Channel(id="C2"))
    await add(store, "local", "Zebra?", channel=None)
    for word in ("zebra", "okapi", "tapir", "quagga", "lemur", "zoe", "ibex", "narwhal"):
        assert await found(store, word) == ["open"], word
    assert await found(store, "unasked") == []
    assert await found(store, "zebra", TERMINAL) == ["local"]


async def test_a_deleted_roundtable_is_erased_from_the_index_at_once(store):
    await add(store, "t", "Zebra?", channel=None)
    stored = await store.load("t")
    stored.table.deleted = True
    await store.save(stored.table, stored.version)
    assert await store.redis.hgetall(store.keys.search(TERMINAL)) == {b"t": b""}
    await store.purge(await store.load("t"))
    assert not await store.redis.hgetall(store.keys.search(TERMINAL))


async def test_what_format_1_stored_is_indexed_with_the_verdicts_in_its_answers(store):
    fields = json.loads((Path(__file__).parents[1] / "fixtures/format-1/roundtable.json").read_text())[
        "table"
    ]
    state = json.loads(fields["state"])
    fields["text:answer:0"] = json.dumps(json.loads(fields["text:answer:0"]) | {"text": "Buy a zebra. More."})
    await store.redis.hset(store.keys.table(state["id"]), mapping=fields)
    await store.redis.zadd(store.keys.active, {state["id"]: 1})
    for _write in range(2):
        for query in (state["question"], "too soon", "zebras"):
            assert await found(store, query, state["channel"]["id"]) == [state["id"]]
        stored = await store.load(state["id"])
        await store.save(stored.table, stored.version)


async def test_a_log_of_one_decision_suggests_it_only_for_a_close_question(store):
    await add(
        store, "t", "Should we adopt Datadog for monitoring?", decisions=[decision("Adopt Datadog for APM.")]
    )
    for question, is_close in {
        "Should we renew our Datadog contract?": True,
        "should we replace datadog?": True,
        "Should we adopt a four-day week?": False,
        "Should we?": False,
    }.items():
        assert bool(await Searcher(store).related(question, ["C1"])) is is_close, question


async def test_search_and_suggestions_keep_their_quality_on_the_tuning_half(store):
    half = retrieval.labelled("tuning")
    await retrieval.fill(store, half["decisions"])
    first, _top_three, _substring, reminded, _right, false_alarms = (
        await retrieval.measure(store, half)
    ).values()
    assert first.count == first.of
    assert reminded.count >= 0.6 * reminded.of
    assert false_alarms.count <= 0.05 * false_alarms.of
