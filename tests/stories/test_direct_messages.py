"""A direct message starts a private roundtable, through the command's hints and checks."""

import pytest

from tests.api.program import Program
from tests.record.test_git import Repo
from tests.stories.test_home import home, search
from tests.support.hosts import AUTO
from tests.support.team import QUESTION

KEY = "sk-ant-api03-Zq8Xw2Lp9Rt4Vn6Bm1Kc7Hd3Js5Gf0Ya"


@pytest.fixture(autouse=True)
async def program(team, repo):
    async with Program(team) as program:
        await program.serve(archive={"repo": repo.folder})
        yield program


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "archive")


async def nothing_started(team):
    await team.idle()
    return not team.providers.requests and not await team.engine.store.ids()


async def test_a_message_with_a_file_starts_a_roundtable_and_a_reply_gets_the_offer(team):
    dm = team.ann.dm
    await team.ann.say(dm, f"@Roundtable {AUTO}", files=[("plan.txt", b"We start in May.")])
    thread = await team.next_thread(dm, 1)
    await thread.concluded()
    assert (await team.stored(thread)).question == QUESTION and not team.channel.messages
    assert all("We start in May." in each.user for each in team.seat_requests)

    await team.ann.say(dm, "And the cost?", thread.root.ts)
    await team.ann.click(await team.told("Put that to the table?"), "Response round")
    await thread.shows("Round 2 is in")
    assert team.seat_requests[-1].user.count("And the cost?") == 1


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("hi", "does not look like one"),
        ("Thanks, that helped us a great deal.", "does not look like one"),
        ("status", "is not a command"),
        ("--sats Claude Is it wise?", "There is no flag"),
        ("help", "Several model families"),
        ("seats", "@Claude"),
    ],
)
async def test_what_is_no_question_gets_a_hint_and_costs_nothing(team, text, hint):
    await team.ann.say(team.ann.dm, text)
    await team.told(hint)
    assert await nothing_started(team)


async def test_a_short_question_can_be_asked_anyway(team):
    await team.ann.say(team.ann.dm, "Kafka vs NATS")
    await team.ann.click(await team.told("does not look like one"), "Ask anyway")
    await (await team.next_thread(team.ann.dm, 1)).offers("Synthesize")


async def test_a_file_alone_a_credential_and_an_outsider_reach_no_seat(team):
    await team.ann.say(team.ann.dm, "", files=[("plan.txt", b"We start in May.")])
    await team.told("with your question")
    eve = team.slack.add_user("Eve", external=True)
    await eve.say(eve.dm, QUESTION)
    await team.told("only its own members", eve)
    assert await nothing_started(team)

    await team.ann.say(team.ann.dm, f"Is {KEY} safe?")
    await team.told("seems to hold")
    assert not team.providers.requests


async def test_only_a_persons_new_direct_message_or_a_real_mention_is_answered(team):
    await team.ann.edit(await team.ann.say(team.ann.dm, "hi"), "hi")  # As when a link unfurls.
    await team.idle()
    assert len(team.ann.ephemerals) == 1
    told = len(team.ann.ephemerals)
    direct = {
        "type": "message",
        "channel": team.ann.dm.id,
        "channel_type": "im",
        "ts": "1.1",
        "text": QUESTION,
    }
    by_ann = direct | {"user": team.ann.id}
    for event in (
        direct | {"user": team.slack.bot_user_id},
        direct | {"subtype": "bot_message", "bot_id": "B1"},
        direct | {"subtype": "message_deleted"},
        by_ann | {"bot_id": "B1"},
        by_ann | {"subtype": "pinned_item"},
        by_ann | {"channel": team.channel.id, "channel_type": "channel"},
        {
            "type": "app_mention",
            "channel": team.channel.id,
            "user": team.ann.id,
            "ts": "1.2",
            "text": QUESTION,
        },
    ):
        assert (await team.slack.link.send_event(event)).ok
    assert await nothing_started(team) and len(team.ann.ephemerals) == told

    for _ in range(2):
        await team.slack.link.send_event(by_ann)
    await (await team.next_thread(team.ann.dm, 1)).offers("Synthesize")
    assert len(await team.engine.store.ids()) == 1


async def test_an_edit_mends_a_slip_and_starts_nothing_twice(team):
    message = await team.ann.say(team.ann.dm, f"--sats Claude {QUESTION}")
    await team.told("There is no flag")
    await team.ann.edit(message, QUESTION)
    thread = await team.next_thread(team.ann.dm, 1)
    await thread.offers("Synthesize")

    await team.ann.edit(message, "Which font should we use?")
    await team.idle()
    assert len(await team.engine.store.ids()) == 1 and (await team.stored(thread)).question == QUESTION


async def test_a_guests_private_decision_is_shown_to_nobody_else(team, program, repo):
    gus, admin = team.slack.add_user("Gus", guest=True), team.slack.add_user("Ada", admin=True)
    await gus.say(gus.dm, AUTO)
    thread = await team.next_thread(gus.dm, 1)
    await thread.concluded()
    await thread.fill("Record decision", {"what": "Move to the zebra cluster."}, person=gus)
    await thread.record(holding="zebra")
    assert "zebra" in (await home(team, gus)).shown and "zebra" in await search(team, gus, "cluster")

    public = await team.ask()
    await public.offers("Synthesize")
    await team.idle()
    seen = [public.shown, (await program.http.get("decisions", params={"q": "cluster"})).text]
    for person in (team.ann, admin):
        seen += [(await home(team, person)).shown, await search(team, person, "cluster")]
    assert not any("zebra" in each for each in seen) and '"decisions":[]' in seen[1].replace(" ", "")
    assert (await program.http.get(f"roundtables/{(await team.stored(thread)).id}")).status_code == 404
    assert not repo.subjects
