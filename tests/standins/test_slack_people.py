"""People in the stand-in using a real Bolt app, over Socket Mode and over signed HTTP."""

import asyncio
from datetime import UTC, date, datetime

import pytest
from aiohttp.test_utils import TestServer as Server
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.sandbox.slack import standin
from bot.sandbox.slack.forms import CannotDo
from tests.support.slack import ScriptedSlack


@pytest.fixture
async def slack():
    async with ScriptedSlack() as slack:
        yield slack


@pytest.fixture
def bolt(slack):
    client = AsyncWebClient(slack.bot_token, base_url=slack.api_url)
    return AsyncApp(client=client, signing_secret=slack.signing_secret)


@pytest.fixture
async def connect(slack, bolt):
    handlers = []

    async def connect():
        handlers.append(AsyncSocketModeHandler(bolt, slack.app_token, ping_interval=0.5))
        await handlers[-1].connect_async()
        await slack.connected(len(handlers))

    yield connect
    for handler in handlers:
        await handler.close_async()


@pytest.fixture(params=["socket", "http"])
async def app(request, slack, bolt, connect):
    async with Server(bolt.web_app()) as server:
        if request.param == "http":
            slack.deliver_over_http(str(server.make_url("/slack/events")))
        else:
            await connect()
        yield bolt


@pytest.fixture
def ana(slack):
    return slack.add_user("Ana")


@pytest.fixture
def room(slack, ana):
    return slack.add_channel("general", members=[ana], bot=True)


def hear(listen, **answer):
    """Register a listener that acknowledges, and return the list of the bodies that it gets."""
    bodies = []

    @listen
    async def listener(ack, body):
        bodies.append(body)
        await ack(**answer)

    return bodies


def plain(text):
    return {"type": "plain_text", "text": text}


def option(label):
    return {"text": plain(label), "value": label.lower()}


def field(label, kind, optional=True, **more):
    element = {"type": kind, "action_id": "it", **more}
    return {"type": "input", "block_id": label.lower(), "label": plain(label), "element": element} | {
        "optional": optional
    }


def form(*blocks, title="Form"):
    return {
        "type": "modal",
        "callback_id": "form",
        "title": plain(title),
        "submit": plain("Go"),
        "blocks": blocks,
    }


GO = {
    "type": "actions",
    "elements": [{"type": "button", "action_id": "go", "text": plain("Go"), "value": "1"}],
}


async def open_form(app, person, channel, view):
    commands = hear(app.command("/roundtable"))
    await person.command(channel)
    return await app.client.views_open(trigger_id=commands[0]["trigger_id"], view=view)


async def test_a_command_arrives_encoded_and_its_ack_shows_privately(app, ana, room):
    commands = hear(app.command("/roundtable"), text="Got it")

    ack = await ana.command(
        room, "/roundtable a < b && c, @Ana in #general? https://a.test/?x=1&y=2, or b.com"
    )

    assert commands[0]["text"] == (
        f"a &lt; b &amp;&amp; c, <@{ana.id}|ana> in <#{room.id}|>? "
        "<https://a.test/?x=1&amp;y=2>, or <http://b.com|b.com>"
    )
    assert ack.ok and ack.latency > 0
    assert ([message.shown for message in ana.ephemerals], room.messages) == (["Got it"], [])


async def test_a_late_ack_fails_the_command(monkeypatch, slack, app, ana, room):
    monkeypatch.setattr(standin, "ACK_TIMEOUT_S", 0.05)
    released = asyncio.Event()

    @app.command("/roundtable")
    async def slow(ack):
        await released.wait()
        await ack()

    ack = await ana.command(room, "Hi")
    released.set()

    assert ack.error == slack.rejections[0].error == "operation_timeout"
    assert "operation_timeout" in ana.ephemerals[0].shown


async def test_a_response_url_reaches_a_private_channel_five_times_in_half_an_hour(slack, app, ana):
    secret = slack.add_channel("secret", private=True, members=[ana])
    responders = []

    @app.command("/roundtable")
    async def keep(ack, respond):
        responders.append(respond)
        await ack()

    await ana.command(secret)
    await ana.command(secret)
    assert [(await responders[0]("Hi")).status_code for _ in range(6)] == [200] * 5 + [404]
    slack.skip(30 * 60 + 1)
    await responders[1]("Too late")

    assert len(ana.ephemerals) == 5
    assert [call.error for call in slack.rejections] == ["used_url", "expired_url"]


async def test_a_stale_button_still_clicks_and_a_bare_response_replaces_its_message(slack, app, ana, room):
    @app.action("go")
    async def go(ack, action, respond):
        await ack()
        await respond(f"Private {action['value']}", replace_original=False)
        await respond("Replaced")

    await app.client.chat_postMessage(channel=room.id, text="Controls", blocks=[GO])
    [message] = room.messages
    stale = message.copy()
    await app.client.chat_update(channel=room.id, ts=message.ts, text="Retired")
    with pytest.raises(CannotDo, match="no 'Go'"):
        await ana.click(message, "Go")

    await ana.click(stale, "Go")

    await slack.until(lambda: message.shown == "Replaced")
    assert ana.ephemerals[0].shown == "Private 1"


async def test_an_ephemerals_click_has_no_message_and_can_remove_it(slack, app, ana, room):
    @app.action("go")
    async def go(ack, body, respond):
        await ack()
        await respond(delete_original="message" not in body)

    await app.client.chat_postEphemeral(channel=room.id, user=ana.id, text="Sure?", blocks=[GO])
    await ana.click(ana.ephemerals[0], "Go")

    assert await slack.until(lambda: ana.ephemerals == [])


async def test_a_trigger_works_once_and_for_three_seconds(slack, app, ana, room):
    commands = hear(app.command("/roundtable"))
    await ana.command(room)
    await app.client.views_open(trigger_id=commands[0]["trigger_id"], view=form())
    with pytest.raises(SlackApiError, match="exchanged_trigger_id"):
        await app.client.views_push(trigger_id=commands[0]["trigger_id"], view=form())

    await ana.command(room)
    slack.skip(3.1)
    with pytest.raises(SlackApiError, match="expired_trigger_id"):
        await app.client.views_open(trigger_id=commands[1]["trigger_id"], view=form())


@pytest.mark.parametrize(
    "view",
    [
        form(title="x" * 25),
        form() | {"private_metadata": "x" * 3001},
        form({"type": "markdown", "text": "Messages only"}),
        form(field("Text", "plain_text_input", initial_value="x" * 3001)),
        form(field("Seats", "checkboxes", options=[option(str(n)) for n in range(11)])),
        form(field("Seats", "checkboxes", options=[option("A")], initial_options=[])),
        form(field("Host", "static_select", options=[option("A")], initial_option=option("B"))),
    ],
)
async def test_a_view_over_a_limit_is_rejected(slack, bolt, connect, ana, room, view):
    await connect()
    with pytest.raises(SlackApiError, match="invalid_arguments"):
        await open_form(bolt, ana, room, view)

    assert (ana.modal, len(slack.rejections)) == (None, 1)


async def test_a_form_sends_every_kind_of_field(slack, app, ana, room):
    choices = [option("A"), option("B")]
    submissions = hear(app.view("form"))
    view = form(
        field("Question", "plain_text_input", optional=False, max_length=5),
        field("Seats", "checkboxes", options=choices, initial_options=choices),
        field("Mode", "radio_buttons", options=choices),
        field("Reads", "multi_static_select", options=choices),
        field("Owner", "users_select"),
        field("Dissent", "multi_users_select"),
        field("Revisit", "datepicker"),
        field("Deadline", "datetimepicker"),
        field("Files", "file_input"),
    )
    await open_form(app, ana, room, view)
    with pytest.raises(CannotDo, match="required"):
        await ana.submit()
    with pytest.raises(CannotDo, match="5 characters"):
        await ana.submit({"Question": "Too long"})

    when = datetime(2030, 1, 2, tzinfo=UTC)
    typed = {"Question": "a < b", "Mode": "B", "reads": ["a"], "Owner": ana, "Files": [("n.txt", b"Notes")]}
    await ana.submit(typed | {"Revisit": date(2030, 1, 2), "Deadline": when})

    values = {name: block["it"] for name, block in submissions[0]["view"]["state"]["values"].items()}
    assert values["question"]["value"] == "a < b"
    assert values["seats"]["selected_options"] == choices
    assert values["mode"]["selected_option"] == option("B")
    assert values["reads"]["selected_options"] == [option("A")]
    assert (values["owner"]["selected_user"], values["dissent"]["selected_users"]) == (ana.id, [])
    assert values["revisit"]["selected_date"] == "2030-01-02"
    assert values["deadline"]["selected_date_time"] == when.timestamp()
    assert (await app.client.files_info(file=values["files"]["files"][0]["id"]))["file"]["size"] == 5
    assert ana.modal is None


async def test_a_submission_can_be_refused_followed_up_and_cleared(slack, app, ana, room):
    answers = [
        {"response_action": "errors", "errors": {"nowhere": "No"}},
        {"response_action": "errors", "errors": {"name": "Taken"}},
        {"response_action": "push", "view": form(title="Second")},
        {"response_action": "update", "view": form(title="Third")},
        {"response_action": "clear"},
    ]

    @app.view("form")
    async def submitted(ack):
        await ack(**answers.pop(0))

    await open_form(app, ana, room, form(field("Name", "plain_text_input", optional=False)))

    assert (await ana.submit({"Name": "x"})).error == slack.rejections[0].error == "invalid_response"
    assert (await ana.submit()).errors == ana.modal.errors == {"name": "Taken"}
    for title in "Second", "Third":
        await ana.submit()
        assert ana.modal.title == title
    await ana.submit()
    assert ana.modal is None


async def test_home_opens_and_searches(slack, app, ana):
    searches = hear(app.action("it"))

    @app.event("app_home_opened")
    async def opened(event, client):
        search = field("Search", "plain_text_input") | {"dispatch_action": True}
        await client.views_publish(user_id=event["user"], view={"type": "home", "blocks": [search]})

    await ana.open_home()
    await ana.enter(await slack.until(lambda: ana.home), "Search", "redis")

    assert (searches[0]["actions"][0]["value"], searches[0]["view"]["type"]) == ("redis", "home")


async def test_mentions_and_shortcuts_carry_their_thread_and_their_persons_team(slack, app, ana):
    partner = slack.add_user("Pat", external=True)
    shared = slack.add_channel("shared", members=[ana, partner], bot=True, shared=True)
    mentions, shortcuts = hear(app.event("app_mention")), hear(app.shortcut("start_roundtable"))

    await ana.say(slack.add_dm(ana, bot=True), "@Roundtable in a DM fires nothing")
    root = await ana.say(shared, "No mention")
    reply = await partner.say(shared, "@Roundtable thoughts?", root.ts)
    await ana.shortcut(reply, "start_roundtable")

    [mention] = await slack.until(lambda: mentions)
    assert mention["event"]["text"] == f"<@{slack.bot_user_id}> thoughts?"
    assert mention["event"]["user_team"] != mention["team_id"]
    assert mention["event"]["thread_ts"] == shortcuts[0]["message"]["thread_ts"] == root.ts


async def test_a_delivery_can_come_twice(slack, app, ana, room):
    commands = hear(app.command("/roundtable"))
    slack.faults.deliver_twice()

    await ana.command(room, "First")
    await ana.command(room, "Second")

    assert [command["text"] for command in commands] == ["First", "First", "Second"]
    assert commands[0]["trigger_id"] == commands[1]["trigger_id"]


async def test_an_event_missed_while_the_sockets_are_down_comes_again(slack, bolt, connect, ana, room):
    mentions = hear(bolt.event("app_mention"))
    await connect()
    await connect()
    await slack.ask_to_reconnect()
    await slack.connected(2)
    slack.link.event_retry_delays = (0.1,) * 100

    slack.drop_sockets()
    assert (await ana.command(room, "Lost")).error == "dispatch_failed"
    await ana.say(room, "@Roundtable hello")

    assert len(await slack.until(lambda: mentions)) == 1
