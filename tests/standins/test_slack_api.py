"""The stand-in's Web API, called through the real Slack SDK."""

import aiohttp
import pytest
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.manifest import bot_scopes
from tests.support.slack import ScriptedSlack

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:slack_sdk")


@pytest.fixture
async def slack():
    async with ScriptedSlack() as slack:
        yield slack


@pytest.fixture
def client(slack):
    return AsyncWebClient(slack.bot_token, base_url=slack.api_url, retry_handlers=[])


@pytest.fixture
def ana(slack):
    return slack.add_user("Ana")


@pytest.fixture
def room(slack, ana):
    return slack.add_channel("general", members=[ana], bot=True)


@pytest.fixture
def post(client, room):
    async def post(*blocks, text="fallback", **more):
        sent = await client.chat_postMessage(channel=room.id, text=text, blocks=list(blocks), **more)
        return room.by_ts[sent["ts"]]

    return post


async def refusal(call):
    with pytest.raises(SlackApiError) as raised:
        await call
    return raised.value.response


async def error_of(call):
    return (await refusal(call))["error"]


def markdown(text):
    return {"type": "markdown", "text": text}


def section(text, **more):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, **more}}


def button(label="Go", **more):
    return {"type": "button", "text": {"type": "plain_text", "text": label}, **more}


def actions(*elements):
    return {"type": "actions", "elements": list(elements)}


async def test_a_token_has_the_manifests_scopes_and_no_others(slack, client, room):
    me = await client.auth_test()
    assert set(me.headers["x-oauth-scopes"].split(",")) == bot_scopes()
    assert (me["team_id"], me["user_id"]) == (slack.team_id, slack.bot_user_id)

    assert await error_of(client.auth_test(token="xoxb-wrong")) == "invalid_auth"
    assert await error_of(client.apps_connections_open(app_token=slack.bot_token)) == "not_allowed_token_type"
    slack.scopes.remove("channels:history")
    assert (await refusal(client.conversations_history(channel=room.id)))["needed"] == "channels:history"


async def test_the_bot_must_join_a_public_channel_and_cannot_see_private_ones(slack, client, ana):
    public = slack.add_channel("public")
    assert await error_of(client.chat_postMessage(channel=public.id, text="Hi")) == "not_in_channel"
    await client.conversations_join(channel=public.id)
    await client.chat_postMessage(channel=public.id, text="Hi")
    assert [message.shown for message in public.messages] == ["Hi"]

    for hidden in slack.add_channel("secret", private=True), slack.add_dm(ana, slack.add_user("Ben")):
        assert await error_of(client.conversations_join(channel=hidden.id)) == "channel_not_found"
        assert await error_of(client.chat_postMessage(channel=hidden.id, text="Hi")) == "channel_not_found"

    slack.archive(public)
    assert await error_of(client.chat_postMessage(channel=public.id, text="Hi")) == "is_archived"
    assert slack.rejections == []


@pytest.mark.parametrize(
    ("blocks", "error"),
    [
        ([section("x" * 3001)], "invalid_blocks"),
        ([section("")], "invalid_blocks"),
        ([section("x", emoji=True)], "invalid_blocks"),
        ([section("x")] * 51, "invalid_blocks"),
        ([section("x") | {"block_id": "twin"}] * 2, "invalid_blocks"),
        ([section("x" * 3000)] * 5, "msg_blocks_too_long"),
        ([{"type": "header", "text": {"type": "plain_text", "text": "x" * 151}}], "invalid_blocks"),
        ([{"type": "context", "elements": [{"type": "mrkdwn", "text": "x"}] * 11}], "invalid_blocks"),
        ([actions(button("x" * 76))], "invalid_blocks"),
        ([actions(button(value="x" * 2001))], "invalid_blocks"),
        ([actions(button(style=None))], "invalid_blocks"),
        ([actions(*[button()] * 26)], "invalid_blocks"),
        ([actions(*[button(action_id="twin")] * 2)], "invalid_blocks"),
        ([markdown("x" * 6001)] * 2, "msg_blocks_too_long"),
        ([section("label"), markdown("# Heading\n\nText\n\n" * 25)], "invalid_blocks"),
        ([markdown("| a | b |\n|---|---|\n| 1 |  |")], "invalid_blocks"),
        ([markdown("| a | b |\n|---|---|\n| 1 |")], "invalid_blocks"),
    ],
)
async def test_a_message_over_a_limit_is_rejected(slack, room, post, blocks, error):
    assert await error_of(post(*blocks)) == error
    assert [call.error for call in slack.rejections] == [error]
    assert room.messages == []


async def test_markdown_right_at_the_limits_passes_and_reads_back_expanded(client, room, post):
    await post(markdown("x" * 12_000))
    await post(markdown("# Heading\n\nText\n\n- more\n\n```\n# no heading\n```\n" * 25))

    newest = (await client.conversations_history(channel=room.id))["messages"][0]
    assert [block["type"] for block in newest["blocks"]] == ["header", "rich_text"] * 25


async def test_edits_have_their_own_traps(client, room, post):
    def edit(message, **args):
        return client.chat_update(channel=room.id, ts=message.ts, **args)

    named = await post(section("One"), username="Claude", icon_emoji=":owl:")
    assert named.username == "Claude"
    assert await error_of(edit(named, text="я" * 2001, blocks=[section("Two")])) == "msg_too_long"
    await edit(named, text="Only text")
    assert (named.shown, named.blocks, named.username, len(named.edited_at)) == ("Only text", [], None, 1)

    only_rich_text = await post(markdown("Just prose"))
    assert await error_of(edit(only_rich_text, text="x", blocks=[section("Two")])) == "block_mismatch"


async def test_a_reply_to_a_deleted_root_lands_in_the_channel(client, ana, room, post):
    root = await post(text="Root")
    ana.delete(root)

    sent = await client.chat_postMessage(channel=room.id, thread_ts=root.ts, text="Reply")

    assert "thread_ts" not in sent["message"]
    assert [message.shown for message in room.messages] == ["Reply"]
    assert await error_of(client.chat_update(channel=room.id, ts=root.ts, text="x")) == "message_not_found"


async def test_a_thread_is_read_in_pages_and_its_metadata_only_on_request(client, room, post):
    root = await post(text="Root")
    metadata = {"event_type": "turn", "event_payload": {"id": "a"}}
    replies = [await post(text=str(n), thread_ts=root.ts, metadata=metadata) for n in range(4)]
    await client.chat_update(channel=room.id, ts=replies[3].ts, text="3")

    pages = await client.conversations_replies(channel=room.id, ts=root.ts, limit=2, oldest=replies[0].ts)
    seen = [page["messages"] async for page in pages]
    assert [[message["text"] for message in page] for page in seen] == [["Root", "1", "2"], ["Root", "3"]]
    assert "metadata" not in seen[1][1]

    full = await client.conversations_replies(channel=room.id, ts=root.ts, include_all_metadata=True)
    assert full["messages"][-1]["metadata"] == metadata
    link = (await client.chat_getPermalink(channel=room.id, message_ts=replies[0].ts))["permalink"]
    team_url = (await client.auth_test())["url"]
    path = f"archives/{room.id}/p{replies[0].ts.replace('.', '')}"
    assert link == f"{team_url}{path}?thread_ts={root.ts}&cid={room.id}"


@pytest.mark.parametrize(
    ("block", "pings"),
    [
        (markdown("Hi <!channel>"), True),
        (markdown("Hi \\`<!channel>`"), True),
        (markdown("Hi &lt;!channel&gt; `<!channel>`\n\n```\n<!here>\n```"), False),
        (section("Hi <!here>"), True),
        (section("Hi @here"), True),
        (section("Hi @here &lt;!here&gt;", verbatim=True), False),
    ],
)
async def test_where_a_broadcast_pings(ana, room, post, block, pings):
    message = await post(block)

    assert room.pings == ana.pings == ([message] if pings else [])


async def test_a_mention_pings_from_fallback_text_but_not_from_an_edit(client, ana, room, post):
    pinging = await post(section("Done"), text=f"<@{ana.id}>")
    quiet = await post(text="Working")
    await client.chat_update(channel=room.id, ts=quiet.ts, text=f"Done, <@{ana.id}>")

    assert (ana.pings, room.pings, quiet.shown) == ([pinging], [], "Done, @Ana")


async def test_shown_undoes_escapes_in_prose_and_leaves_code_exact(post):
    message = await post(markdown("a &lt; b \\* `&lt;`\n\n```\n&amp;\n```"), actions(button("Retry")))

    assert message.shown == "a < b * `&lt;`\n\n```\n&amp;\n```\nRetry"
    assert message.buttons == ["Retry"]


async def test_a_file_is_shared_downloaded_and_deleted(slack, client, room, post):
    root = await post(text="Root")
    sent = await client.files_upload_v2(channel=room.id, thread_ts=root.ts, filename="r.md", content="# Ré")
    [share] = await slack.until(lambda: room.thread(root.ts))
    assert share.files[0].text == "# Ré"
    file = (await client.files_info(file=sent["file"]["id"]))["file"]
    assert file["shares"] == {"public": {room.id: [{"ts": share.ts, "thread_ts": root.ts}]}}

    async with aiohttp.ClientSession() as http:
        good = await http.get(file["url_private"], headers={"Authorization": f"Bearer {slack.bot_token}"})
        bad = await http.get(file["url_private"], headers={"Authorization": "Bearer xoxb-wrong"})
        assert await good.read() == "# Ré".encode()
        assert bad.status == 200 and "Sign in" in await bad.text()

    await client.files_delete(file=file["id"])
    assert (share.files, share.shown) == ([], "This file was deleted.")


async def test_uploads_can_be_refused(slack, client, room):
    def upload(channel, **more):
        return client.files_upload_v2(channel=channel.id, filename="r.md", content="x", **more)

    assert await error_of(upload(slack.add_channel("elsewhere"))) == "not_in_channel"
    assert await error_of(upload(room, blocks='[{"type": "markdown", "text": "x"}]')) == "internal_error"
    slack.faults.uploads_off = True
    assert await error_of(upload(room)) == "file_uploads_disabled"


async def test_a_persons_private_channels_are_listed_only_where_the_bot_is_too(slack, client):
    guest = slack.add_user("Gus", guest=True, tz="Asia/Tokyo")
    slack.add_channel("with-bot", private=True, members=[guest], bot=True)
    slack.add_channel("without", private=True, members=[guest])

    listed = await client.users_conversations(user=guest.id, types="public_channel,private_channel")
    user = (await client.users_info(user=guest.id))["user"]

    assert [channel["name"] for channel in listed["channels"]] == ["with-bot"]
    assert (user["is_restricted"], user["tz_offset"]) == (True, 9 * 3600)


async def test_faults_come_in_order_and_then_end(slack, room, post):
    slack.faults.rate_limit("chat.postMessage", retry_after=7)
    slack.faults.server_error("chat.postMessage")
    slack.faults.error("chat.postMessage", "restricted_action_thread_locked")
    slack.faults.lose_response("chat.postMessage", when=lambda args: args["text"] == "Lost")

    assert (await refusal(post())).headers["Retry-After"] == "7"
    assert (await refusal(post())).status_code == 500
    assert await error_of(post()) == "restricted_action_thread_locked"
    await post(text="Fine")
    with pytest.raises(aiohttp.ClientConnectionError):
        await post(text="Lost")
    slack.faults.reject_markdown = True
    assert await error_of(post(markdown("x"))) == "invalid_blocks"

    assert [message.shown for message in room.messages] == ["Fine", "Lost"]
    assert slack.rejections == []


async def test_a_lost_post_can_land_late(slack, room, post):
    slack.faults.lose_response("chat.postMessage", lands_after=0.3)
    with pytest.raises(aiohttp.ClientConnectionError):
        await post(text="Late")

    assert (await slack.until(lambda: room.messages[0])).shown == "Late"


async def test_real_rate_limits():
    async with ScriptedSlack(rate_limits=True) as slack:
        client = AsyncWebClient(slack.bot_token, base_url=slack.api_url)
        busy, calm = slack.add_channel("busy", bot=True), slack.add_channel("calm", bot=True)
        with pytest.raises(SlackApiError, match="ratelimited"):
            for _ in range(30):
                await client.chat_postMessage(channel=busy.id, text="x")
        assert len(busy.messages) >= 10

        ts = (await client.chat_postMessage(channel=calm.id, text="x"))["ts"]
        for _ in range(50):
            await client.chat_update(channel=calm.id, ts=ts, text="y")
        refused = await refusal(client.chat_update(channel=calm.id, ts=ts, text="z"))
        slack.skip(int(refused.headers["Retry-After"]))
        await client.chat_update(channel=calm.id, ts=ts, text="z")


async def test_a_wait_that_fails_shows_the_channels(slack, post):
    await post(text="All there is")

    with pytest.raises(TimeoutError, match="All there is"):
        await slack.until(lambda: False, timeout=0.01)
