"""A deployment that an earlier release left in mid-work carries on under the present code.

Each fixture is all that a release held in Redis, its job queue included, and all that it had posted, at a moment
when its roundtables were in different stages. Commit 4302659 wrote format 1, and commit f852364 wrote format 2.
"""

import json
import re
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pytest
from redis.asyncio import Redis

from bot.store.formats import ANSWER, REPLIES, STATE, SYNTHESIS
from tests.api.program import Program
from tests.record.test_git import Repo
from tests.stories.test_home import home, search
from tests.support.models import MODELS, VIEWS, is_brief
from tests.support.slack_reading import content_of
from tests.support.slack_things import File
from tests.support.team import Thread

OLD_VIEWS = {
    "Claude": "Move to Postgres now. The ledger needs real transactions above all else.",
    "GPT": "Stay on Mongo this year. A migration would eat the whole quarter.",
}
GROK = {"label": "Grok", "route": "paste", "family": "Grok"}
each_format = pytest.mark.parametrize("number", [1, 2])


def fixture(number):
    return (Path(__file__).parent / f"fixtures/format-{number}/store.json").read_text()


def moved_to_now(text):
    """Read the fixture with its times moved forward, so that no deadline has passed. Its reminders stay in 2099.

    A decided roundtable stays as it was. Others quote the day of its decision, so a new day would be an amendment.
    """
    original = json.loads(text)
    age = datetime.now(UTC) - datetime.fromisoformat(original["taken_at"])
    moment = re.compile(r"202[67]-\d\d-\d\dT[\d:.]+Z")
    moved = json.loads(moment.sub(lambda found: (datetime.fromisoformat(found[0]) + age).isoformat(), text))
    for key, stored in original["redis"].items():
        if ":table:" in key and json.loads(stored["value"]["state"])["decisions"]:
            moved["redis"][key] = stored
    return moved


def restore_slack(team, stored):
    """Put the old files and messages into the stand-in, with the ids and the permalinks that they had."""
    space, channel = team.slack.workspace, team.channel
    space.team_url = stored.get("team_url", space.team_url)
    for _ in range(100):  # As in Slack, a new file must not get an id that the old store remembers.
        space.new_id("F")
    for file in stored.get("files", []):
        content = file["text"].encode()
        space.files[file["id"]] = File(space, file["id"], file["name"], file["user"], content)
    for each in stored["messages"]:
        message = space.post(
            channel,
            each.get("user", team.slack.bot_user_id),
            content_of(each["text"], each.get("blocks") or []),
            each.get("thread_ts"),
            username=each.get("username"),
            metadata=each.get("metadata"),
            attached=[space.files[id_] for id_ in each.get("files", [])],
        )
        channel.by_ts[each["ts"]] = channel.by_ts.pop(message.ts)
        message.ts = each["ts"]


async def fill_redis(team, keys):
    async with Redis.from_url(team.redis_url) as redis:
        for key, stored in keys.items():
            value = stored["value"]
            if stored["type"] == "zset":
                await redis.zadd(key, value)
            elif stored["type"] == "hash":
                await redis.hset(key, mapping=as_bytes(value))
            else:
                for entry in value:
                    await redis.xadd(key, as_bytes(entry))


def as_bytes(fields):
    """The fixture spells each byte as one character."""
    return {name: value.encode("latin-1") for name, value in fields.items()}


class Upgrade:
    """The present code, started on an old store."""

    def __init__(self, team, program, repo):
        self.team, self.program, self.repo = team, program, repo

    async def start(self, number):
        """Returns once the work that the old release left is done."""
        team = self.team
        text = re.sub(r"http://[\d.:]+(?=/files-pri/)", team.slack.workspace.origin, fixture(number))
        self.stored = moved_to_now(text)
        restore_slack(team, self.stored)
        await fill_redis(team, self.stored["redis"])
        self.threads = [Thread(team, root) for root in team.channel.messages if root.metadata]
        self.messages = {thread: thread.messages for thread in self.threads}
        seats = [*(team.seat(label) for label in ("Claude", "GPT", "Gemini")), GROK]
        archive = {"repo": self.repo.folder} if number > 1 else {}
        await self.program.serve(seats=seats, archive=archive)
        await team.idle()

    def thread(self, question):
        return next(thread for thread in self.threads if question in thread.root.shown)

    def requests(self, question):
        return [each for each in self.team.providers.requests if question in each.user]


@pytest.fixture
async def old(team, tmp_path):
    async with Program(team) as program:
        yield Upgrade(team, program, Repo(tmp_path / "archive"))


def changed_fields(old, new, name=""):
    """The names of the fields within a JSON value that are gone, or that hold something else."""
    if isinstance(old, dict) and isinstance(new, dict):
        changes = [changed_fields(old[key], new[key], key) if key in new else {key} for key in old]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        changes = [changed_fields(was, now, name) for was, now in zip(old, new, strict=True)]
    else:
        return set() if old == new else {name}
    return set().union(*changes)


@each_format
async def test_jobs_that_were_running_finish_and_nothing_is_asked_or_posted_twice(team, old, number):
    await old.start(number)
    assert "Pilot first, then decide." in await old.thread("Is the synthesis being written?").concluded()

    thread = old.thread("Is Gemini still thinking?")
    await thread.press("Synthesize")
    record = await thread.concluded()
    assert all(view in record for view in (VIEWS["gemini-seat"], *OLD_VIEWS.values()))
    assert [len(thread.by(seat)) for seat in ("Claude", "GPT", "Gemini")] == [1, 1, 1]
    asked = [each for each in team.seat_requests if not re.search("being (read|drawn)", each.user)]
    assert [request.model for request in asked] == [MODELS["Gemini"]]
    assert len([each for each in team.host_requests if "being written?" in each.user]) == 1

    await team.idle()
    messages = [each for each in team.channel.by_ts.values() if each.metadata and not each.deleted]
    assert set(Counter(json.dumps(each.metadata, sort_keys=True) for each in messages).values()) == {1}
    assert len(team.channel.messages) == len(
        [each for each in old.stored["messages"] if not each.get("thread_ts")]
    )
    for table_id in await team.engine.store.ids():
        assert not team.engine.pending_jobs(await team.engine.get(table_id))


async def test_a_roundtable_of_format_2_that_was_at_rest_stays_at_rest(team, old):
    await old.start(2)
    resting = ("Kubernetes", "still sealed?", "paste awaited?", "any good?", "synthesis prepared?")
    for thread in old.threads:
        if any(words in thread.root.text for words in resting):
            await team.engine.wake((await team.stored(thread)).id)
            await team.idle()
            # The controls are renewed if they name a deadline, which has been moved.
            assert thread.messages[:-1] == old.messages[thread][:-1]
    assert not any(old.requests(words) for words in resting)


def test_every_value_that_format_2_stored_is_still_there():
    types = {"state": STATE, "answer": ANSWER, "synthesis": SYNTHESIS, "replies": REPLIES}
    rows = [stored["value"] for key, stored in json.loads(fixture(2))["redis"].items() if ":table:" in key]
    lost = set()
    for row in rows:
        for field, raw in as_bytes(row).items():
            if stored_type := types.get(field.removeprefix("text:").partition(":")[0]):
                opened = stored_type.decode(raw, 2 if field == "state" else None).model_dump(mode="json")
                lost |= changed_fields(json.loads(raw), opened)
    # tests/test_formats.py shows where each of these went.
    costs, draft = {"spent_usd", "unpriced_calls"}, {"input_fingerprint", "replies_read", "replies"}
    assert lost == {"format", "supersedings_done", *costs, *draft}


async def test_the_other_jobs_of_format_2_finish_once(team, old):
    await old.start(2)

    await old.thread("Is the file being read?").offers("Synthesize")
    asked = [each for each in team.seat_requests if "being read?" in each.user]
    assert len(asked) == 2
    assert all("900 a second" in each.user for each in asked)

    await old.thread("Is the brief being drawn?").shows("Whether to move the database")
    assert len([each for each in team.providers.requests if is_brief(each)]) == 1

    record = await old.thread("Did a program ask this?").record(holding="It came up in the first round.")
    assert "Who raised the ledger?" in record and len(team.inquiry_requests) == 1

    assert "Superseded by: “Use Redis streams.”" in (await search(team, team.bob, "Kafka")).replace("*", "")
    assert [each for each in old.repo.subjects if "queue" in each] == [
        "Record decision: which-queue-replaces-the-old-one (2 participants)"
    ]


async def test_a_dispute_of_format_2_still_marks_the_statement_that_the_seat_meant(team, old):
    await old.start(2)
    thread = old.thread("Are the seats confirming?")
    assert "Nobody has measured the write load." in (await thread.concluded()).partition("Left Out")[2]
    assert [each.model for each in old.requests("Are the seats confirming?")] == [MODELS["GPT"]]

    async def disputed(thread):
        table = await team.stored(thread)
        synthesis = (await team.engine.store.view(table)).synthesis(table.synthesis)
        return {getattr(each.text, "text", each.text): each.disputed_by for each in synthesis.disputed}

    assert await disputed(thread) == {
        "The ledger matters most.": ("Claude",),
        "The way of @Gemini": ("Gemini",),
        "@Gemini, @Claude and @GPT expect a saving.": ("Claude",),
    }
    assert await disputed(old.thread("Do we adopt Kubernetes?")) == {"The ledger matters most.": ("GPT",)}


async def test_the_buttons_of_format_2_still_steer(team, old):
    await old.start(2)

    sealed = old.thread("Is it still sealed?")
    assert not any(text in sealed.shown for text in ("Wait a year", *OLD_VIEWS.values()))
    await sealed.press("Reveal")
    await sealed.shows("Hiring freeze")
    await sealed.shows(OLD_VIEWS["GPT"])

    pasted = old.thread("Is a paste awaited?")
    await pasted.fill("Paste answer", {"answer": "Keep both for a while."})
    await pasted.press("Synthesize")
    record = await pasted.concluded()
    assert "Keep both for a while." in record and OLD_VIEWS["Claude"] in record

    gated = old.thread("Is the source any good?")
    await gated.press("Continue")
    await gated.shows("not used: ")
    await gated.offers("Synthesize")

    prepared = old.thread("Is a synthesis prepared?")
    await prepared.press("Synthesize")
    assert "confirmed by @Claude and @GPT" in await prepared.concluded()
    assert not any("prepared?" in each.user for each in team.host_requests + team.seat_requests)

    superseded = old.thread("Do we adopt Kubernetes?")
    await superseded.press("Get record")
    record = await superseded.record(holding="asked for the record")
    for text in ("It scales.", "Too heavy.", "Costs doubled.", "Superseded by", "Go back to plain servers."):
        assert text in record

    await superseded.delete()
    await team.until(lambda: superseded.root.deleted and not superseded.messages)


async def test_the_decisions_of_format_2_keep_their_tally_and_their_reminders(team, old):
    await old.start(2)
    tab = (await home(team, team.bob)).shown
    assert "Worse than expected: 1" in tab and "Claude: 0 of 1" in tab and "GPT: 1 of 1" in tab

    await team.clock.move_to(datetime(2099, 3, 2, tzinfo=UTC))
    await team.idle()
    standing = old.thread("Do we leave Kubernetes again?")
    assert [standing.shown.count(words) for words in ("What did it show?", "time to revisit")] == [1, 1]
    assert "time to revisit" not in old.thread("Do we adopt Kubernetes?").shown

    await team.bob.click(await standing.shows("time to revisit"), "Record outcome")
    await team.bob.submit({"outcome": "It held up.", "rating": "As expected"})
    await standing.record(holding="> It held up.")


async def test_the_messages_of_format_2_follow_their_decision(team, old):
    await old.start(2)
    earlier, later = old.thread("Do we adopt Kubernetes?"), old.thread("Do we leave Kubernetes again?")
    team.slack.calls.clear()
    await earlier.fill("Amend decision", {"what": "Adopt Nomad.", "change": "A new decision"})
    await team.idle()
    assert "Superseded decision" in earlier.root.shown
    assert all("*Supersedes:* “Adopt Nomad.”" in shown for shown in (later.root.shown, later.shown))
    await later.fill("Amend decision", {"what": "Rent one machine.", "change": "A new decision"})
    await team.idle()
    assert "Rent one machine." in earlier.root.shown and "plain servers" not in earlier.shown
    edited = {call.args["ts"] for call in team.slack.calls if call.method == "chat.update"}
    answers = [each for thread in (earlier, later) for each in old.messages[thread] if each.sender in MODELS]
    assert answers and not edited & {each.ts for each in answers if each.sender != "Host"}


async def test_the_settings_the_spending_and_a_clients_roundtable_of_format_2_are_kept(team, old):
    await old.start(2)
    store, keys = team.engine.store, old.stored["redis"]

    settings = await team.engine.channel_settings.get(team.channel.id)
    assert settings.seats == ("Claude", "GPT")
    assert settings.standing_context.text == "Five engineers, Python and MySQL."

    day = datetime.fromisoformat(old.stored["taken_at"]).date()
    micros = int(keys[store.keys.spend]["value"][str(day)])
    report = await store.spending.report(day)
    assert report.month.usd == report.by_seat["Claude"].usd == micros / 1e6 > 0

    result = await old.program.get((await team.stored(old.thread("Did a program ask this?"))).id)
    assert (result["asker"]["name"], result["stage"]) == ("Pipeline", "concluded")
    assert [each["name"] for each in result["sources"]] == ["tables.md"]
    assert {each["text"] for each in result["answers"]} == set(OLD_VIEWS.values())


async def test_the_buttons_of_format_1_still_steer_and_its_notes_stay_word_for_word(team, old):
    await old.start(1)
    failed = old.thread("Will the Host come back?")
    await failed.press("Retry")
    record = await failed.concluded()
    assert "Ann asked for the synthesis." in record
    assert "No Host could write the synthesis: openai/gpt-host (bad key)" in record

    waiting = old.thread("Is the source any good?")
    await waiting.press("Continue")
    await waiting.shows("not used: ")
    await waiting.offers("Synthesize")

    decided = old.thread("Concluded without Gemini?")
    view = await team.engine.store.view(await team.stored(decided))
    assert [reply.text for reply in view.replies] == ["Finance froze the budget."]
    await decided.press("Get record")
    record = await decided.record(holding="asked for the record")
    assert "Missing seats: @Gemini (bad key)." in record and "Pilot it." in record


async def test_a_row_in_a_newer_format_does_not_end_the_retention_job(team):
    keys = json.loads(fixture(1))["redis"]
    active = next(stored["value"] for key, stored in keys.items() if key.endswith(":active"))
    active.update((table_id, seconds) for seconds, table_id in enumerate(active, 1))
    first = next(iter(active))
    next(stored for key, stored in keys.items() if key.endswith(f":table:{first}"))["value"]["format"] = "99"
    await fill_redis(
        team, {key: stored for key, stored in keys.items() if ":table:" in key or key.endswith(":active")}
    )

    await team.start(storage={"retention_days": 30})
    await team.forgotten(but=[first])
