"""Slack refuses, fails, loses replies and repeats itself; and people delete things."""

from itertools import pairwise

from bot.slack.delivery.receipts import SETTLE_S
from tests.faults.promise import CALLS, at_rest, kept, key_of, live_thread, store_of
from tests.faults.scenario import AUTO, Scenarios
from tests.support.models import VIEWS
from tests.support.team import QUESTION, eventually

SLACK = Scenarios()

UPLOAD_CALLS = ("files.getUploadURLExternal", "upload", "files.completeUploadExternal")
OTHER_CALLS = ("chat.update", "chat.delete", "conversations.replies", "conversations.info")
LATE_S = SETTLE_S + 4  # After the bot has looked for the message, and sent it again.


def posting(kind, piece=0):
    def matches(args):
        ids = args.get("metadata", {}).get("event_payload", {})
        return ids.get("key", "").startswith(kind) and ids["piece"] == piece

    return matches


POSTS = [posting("root"), posting("answer"), posting("answer", 1), posting("synthesis"), posting("controls")]


async def steered(team):
    thread = await team.ask()
    await thread.press("Synthesize")
    return await kept(team)


@SLACK.add("429 on each kind of post", "rate_limit")
@SLACK.add("500 on each kind of post", "server_error")
@SLACK.add("Response lost for each kind of post", "lose_response")
async def posts_fail(team, fault):
    for when in POSTS:
        getattr(team.slack.faults, fault)("chat.postMessage", when=when)
    await steered(team)
    assert len(team.providers.requests) == CALLS


@SLACK.add("429 on each upload call", "rate_limit", UPLOAD_CALLS)
@SLACK.add("500 on each upload call", "server_error", UPLOAD_CALLS)
@SLACK.add("Response lost for each upload call", "lose_response", UPLOAD_CALLS)
@SLACK.add("429 on edits, deletions and reads", "rate_limit", OTHER_CALLS)
@SLACK.add("500 on edits, deletions and reads", "server_error", OTHER_CALLS)
@SLACK.add("Response lost for edits, deletions and reads", "lose_response", OTHER_CALLS)
async def calls_fail(team, fault, methods):
    for method in methods:
        getattr(team.slack.faults, fault)(method)
    await steered(team)


@SLACK.add("The root lands late", posting("root"))
@SLACK.add("A piece of a long answer lands late", posting("answer", 1))
async def post_lands_late(team, when):
    team.slack.faults.lose_response("chat.postMessage", lands_after=LATE_S, when=when)
    await team.ask(AUTO)
    await kept(team)


@SLACK.add("Controls land after they were retired")
async def controls_land_late(team):
    team.slack.faults.lose_response("chat.postMessage", lands_after=LATE_S, when=posting("controls"))
    thread = await team.ask()
    await thread.press("Synthesize")
    await kept(team)


@SLACK.add("The file lands late")
async def file_lands_late(team):
    team.slack.faults.lose_response("files.completeUploadExternal", lands_after=LATE_S)
    await (await team.ask(AUTO)).record()
    await kept(team)


@SLACK.add("Two replicas share a Retry-After")
async def retry_after_is_shared(team):
    await team.start()
    await team.start()
    gemini = team.hold("gemini-seat")
    channels = [team.slack.add_channel(f"room-{n}", members=[team.ann], bot=True) for n in range(4)]
    threads = [await team.ask(f"Is plan {n} sound?", channel=each) for n, each in enumerate(channels)]
    gemini.set()
    controls = [await thread.offers("Synthesize") for thread in threads]
    await at_rest(team)

    before = len(team.slack.calls)
    team.slack.faults.rate_limit("chat.delete", retry_after=5)
    await team.ann.click(controls[0], "Synthesize")
    async with store_of(team) as store:  # A replica can hold back only once the refusal has been stored.
        await eventually(lambda: store.redis.exists(store.keys.pauses))
    for message in controls[1:]:  # The replicas get them in turn.
        await team.ann.click(message, "Synthesize")
    for channel in channels:
        await kept(team, channel)
    refused, following = next(pairwise(c for c in team.slack.calls[before:] if c.method == "chat.delete"))
    assert refused.error and following.time - refused.time >= 5
    return f"asked for 5 s, waited {following.time - refused.time:.1f} s"


@SLACK.add("The socket drops, and is asked to reconnect")
async def socket_drops(team):
    thread = await team.ask()
    team.slack.drop_sockets()
    await thread.offers("Synthesize")
    await team.slack.connected()
    await team.slack.ask_to_reconnect()
    await team.slack.connected()
    await thread.press("Synthesize")
    await kept(team)


@SLACK.add("The socket drops, and its new address has expired")
async def address_expires(team):
    thread, link = await team.ask(), team.slack.link
    expired, fresh = [f"{link.new_socket_url()}-expired"], link.new_socket_url
    link.new_socket_url = lambda: expired.pop() if expired else fresh()
    team.slack.drop_sockets()
    await team.slack.connected()
    await thread.press("Synthesize")
    await kept(team)
    assert not expired


@SLACK.add("A command and a click are delivered twice, to two replicas")
async def delivered_twice(team):
    await team.start()
    await team.start()
    team.slack.faults.deliver_twice(2)
    await steered(team)
    assert len(team.providers.requests) == CALLS


@SLACK.add("A mention is delivered twice, to two replicas")
async def event_twice(team):
    await team.start()
    await team.start()
    team.slack.faults.deliver_twice()
    mention = await team.ann.say(team.channel, f"@Roundtable {AUTO}")
    team.ann.delete(mention)
    await kept(team)
    assert len(team.providers.requests) == CALLS


@SLACK.add("Slack is too slow to start in time")
async def slow_start(team):
    await team.start()
    team.slack.faults.rate_limit("conversations.info", retry_after=4)
    ack = await team.ann.command(team.channel, AUTO)
    assert ack.ok and QUESTION in (await team.told("longer than usual")).shown
    await kept(team)


async def keep_the_rest(team):
    """Answer the question that a deleted root brings."""
    asked = await team.until(
        lambda: [each for dm in team.slack.workspace.channels.values() if dm.is_dm for each in dm.messages][
            -1
        ]
    )
    assert not [each for each in team.channel.roots() if key_of(each) == "root" and not each.deleted]
    await team.ann.click(asked, "Keep the rest")


@SLACK.add("The root is deleted before any reply", False)
@SLACK.add("The root is deleted, and the next response is lost", True)
async def root_deleted_early(team, lose_response):
    seats = [team.hold(model) for model in VIEWS]
    thread = await team.ask(AUTO)
    team.ann.delete(thread.root)
    if lose_response:
        team.slack.faults.lose_response("chat.postMessage", when=posting("answer"))
    for seat in seats:
        seat.set()
    await keep_the_rest(team)
    assert QUESTION not in (await kept(team)).root.shown


@SLACK.add("The root is deleted after replies", False)
@SLACK.add("The root is deleted, and responses are lost in the move", True)
async def root_deleted_late(team, lose_responses):
    thread = await team.ask()
    controls = await thread.offers("Synthesize")
    team.ann.delete(thread.root)
    for message in thread.messages if lose_responses else ():
        team.slack.faults.lose_response("chat.delete", when=lambda args, ts=message.ts: args["ts"] == ts)
    await team.ann.click(controls, "Synthesize")
    await keep_the_rest(team)
    await kept(team)
    assert len(team.providers.requests) == CALLS


@SLACK.add("An answer is deleted", False)
@SLACK.add("An answer is deleted, and then the root", True)
async def answer_deleted(team, root_too):
    thread = await team.ask()
    controls = await thread.offers("Synthesize")
    team.ann.delete(thread.by("GPT")[0])
    if root_too:
        team.ann.delete(thread.root)
    await team.ann.click(controls, "Synthesize")
    if root_too:
        await keep_the_rest(team)
    thread = await kept(team, seats=("Claude", "Gemini"))
    assert VIEWS["gpt-seat"] in thread.files[0].text


@SLACK.add("The channel is archived, then unarchived")
async def archived(team):
    gemini = team.hold("gemini-seat")
    await team.ask(AUTO)
    team.slack.archive(team.channel)
    gemini.set()
    note = await team.until(lambda: direct_messages(team)[0])
    assert "it is archived" in note.shown and QUESTION in note.shown
    await team.until(lambda: team.host_requests)
    team.slack.unarchive(team.channel)
    await kept(team)
    assert direct_messages(team) == [note]


def direct_messages(team):
    return [
        each
        for channel in team.slack.workspace.channels.values()
        if channel.is_dm
        for each in channel.messages
    ]


@SLACK.add("The bot is removed from the channel")
async def removed(team):
    gemini = team.hold("gemini-seat")
    await team.ask(AUTO)
    team.channel.members.remove(team.slack.bot_user_id)
    gemini.set()
    await kept(team)


@SLACK.add("Uploads are switched off", False)
@SLACK.add("The upload host never answers", True)
async def no_uploads(team, unreachable):
    if unreachable:
        team.slack.faults.server_error("upload", 1000)
    else:
        team.slack.faults.uploads_off = True
    await team.ask(AUTO)
    thread = await kept(team, files=0)
    team.slack.faults.clear()  # How many uploads were tried depends on whether the first record was overtaken.
    record = "".join(each.shown for each in thread.messages if key_of(each).startswith("record"))
    assert record.count("## Host Synthesis") == 1 and all(view in record for view in VIEWS.values())


@SLACK.add("Markdown blocks are rejected")
async def markdown_rejected(team):
    team.slack.faults.reject_markdown = True
    await steered(team)
    assert "Pilot first, then decide." in live_thread(team, team.channel).shown
    assert {call.error for call in team.slack.rejections} <= {"invalid_blocks"}
    team.slack.rejections.clear()
