"""The sandbox's page in headless Chromium, in front of a small Bolt app."""

import re
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
import pytest
from playwright.async_api import expect
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from bot.core.errors import SetupError
from bot.sandbox.page.server import Page
from tests.support.browser import PHONE, chromium, open_page
from tests.support.slack import ScriptedSlack

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
async def browser():
    async with chromium() as browser:
        yield browser


@pytest.fixture
async def slack():
    async with ScriptedSlack() as slack:
        yield slack
    assert slack.rejections == []


@pytest.fixture
def people(slack):
    return [slack.add_user("Ana", tz="Asia/Tokyo"), slack.add_user("Ben")]


@pytest.fixture
def room(slack, people):
    return slack.add_channel("general", members=people, bot=True)


@pytest.fixture
async def app(slack):
    app = AsyncApp(client=AsyncWebClient(slack.bot_token, base_url=slack.api_url), signing_secret="unused")
    handler = AsyncSocketModeHandler(app, slack.app_token)
    await handler.connect_async()
    await slack.connected()
    yield app
    await handler.close_async()


@pytest.fixture
async def url(slack, people, room):
    page = Page(
        slack.workspace, people, notice="Seats are <scripted>.", suggestion=lambda: "/roundtable Tabs?"
    )
    page.ready.set()
    async with page.running() as url:
        yield url


@pytest.fixture
async def page(browser, url):
    async with open_page(browser, url) as page:
        yield page


@pytest.fixture
def post(app, room):
    async def post(*blocks, text="fallback", **more):
        sent = await app.client.chat_postMessage(channel=room.id, text=text, blocks=list(blocks), **more)
        return room.by_ts[sent["ts"]]

    return post


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text}}


def buttons(label, **more):
    return {
        "type": "actions",
        "elements": [{"type": "button", "action_id": "go", "text": plain(label), **more}],
    }


def field(label, kind, *options, **more):
    if options:
        more["options"] = [{"text": plain(option), "value": option.lower()} for option in options]
    element = {"type": kind, "action_id": "it", **more}
    return {"type": "input", "block_id": label.lower(), "label": plain(label), "element": element}


def form(*blocks):
    return {
        "type": "modal",
        "callback_id": "form",
        "title": plain("Form"),
        "submit": plain("Go"),
        "blocks": blocks,
    }


async def write(page, box, text):
    await page.get_by_role("textbox", name=box).fill(text)
    await page.keyboard.press("Enter")


async def test_the_suggestion_runs_a_command_whose_private_answer_only_the_asker_sees(app, page):
    @app.command("/roundtable")
    async def command(ack, command):
        await ack(f"You asked: {command['text']}")

    await expect(page.get_by_text("This is not Slack")).to_be_visible()
    await expect(page.get_by_role("note")).to_have_text("Seats are <scripted>.")
    await page.locator("#suggestion").click()
    await page.keyboard.press("Enter")
    await expect(page.locator("article")).to_have_text(re.compile(r"Only visible to you.*You asked: Tabs\?"))

    await page.get_by_role("button", name="Ben").click()
    await expect(page.locator("article")).to_have_count(0)


async def test_a_mention_in_a_thread_gets_a_reply_and_a_command_there_keeps_its_text(app, page):
    @app.event("app_mention")
    async def mentioned(event, say):
        await say(
            f"Yes, <@{event['user']}>?", thread_ts=event["thread_ts"], username="Owl", icon_emoji=":owl:"
        )

    await write(page, "Message", "Lunch?")
    await page.get_by_label("More actions").click()
    await page.get_by_role("button", name="Reply in thread").click()
    await page.get_by_label("Mention Roundtable").click()
    await page.keyboard.press("Enter")
    await expect(page.locator("#replies article:has(.mention.you)")).to_have_text(
        re.compile(r"🦉Owl.*Yes, @Ana\?")
    )

    await write(page, "Reply", "/roundtable Here?")
    await expect(page.get_by_role("status")).to_contain_text("do not work in threads")
    await expect(page.get_by_role("textbox", name="Reply")).to_have_value("/roundtable Here?")


async def test_a_button_asks_first_and_a_menu_acts_at_once(slack, app, page, post):
    actions = []

    @app.action(re.compile("go|it"))
    async def act(ack, action):
        actions.append(action)
        await ack()

    confirm = {
        "title": plain("Sure?"),
        "text": plain("For good"),
        "confirm": plain("Yes"),
        "deny": plain("No"),
    }
    menu = field("Pick", "static_select", "A", "B")["element"]
    await post(buttons("Stop", value="7", confirm=confirm), section("Pick") | {"accessory": menu})
    for answer in "No", "Yes":
        await page.get_by_role("button", name="Stop").click()
        await page.get_by_role("button", name=answer, exact=True).click()
    await slack.until(lambda: actions)
    await page.get_by_label("Pick").select_option("B")

    await slack.until(lambda: len(actions) == 2)
    assert (actions[0]["value"], actions[1]["selected_option"]["value"]) == ("7", "b")


async def test_a_shortcuts_form_keeps_what_was_entered_through_an_update_and_an_error(
    slack, app, people, page
):
    submissions = []
    fields = [
        field("Why", "plain_text_input", multiline=True),
        field("Seats", "checkboxes", "One", "Two"),
        field("Mode", "radio_buttons", "Fast", "Slow"),
        field("Host", "static_select", "A", "B"),
        field("Reads", "multi_static_select", "First", "Last"),
        field("Owner", "users_select"),
        field("Dissent", "multi_users_select"),
        field("Revisit", "datepicker"),
        field("Deadline", "datetimepicker"),
        field("Files", "file_input"),
    ]

    @app.shortcut("start_roundtable")
    async def start(ack, body, client):
        await ack()
        await client.views_open(trigger_id=body["trigger_id"], view=form(*fields))

    @app.view("form")
    async def submitted(ack, view):
        submissions.append({name: block["it"] for name, block in view["state"]["values"].items()})
        await (ack(response_action="errors", errors={"why": "Once more"}) if len(submissions) == 1 else ack())

    await write(page, "Message", "Lunch?")
    await page.get_by_label("More actions").click()
    await page.get_by_role("button", name="Start a roundtable").click()
    modal = page.get_by_role("dialog")
    await modal.get_by_role("button", name="Go").click()
    await expect(modal.get_by_role("alert")).to_have_text("“Why” is required.")

    for label, text in {"Why": "a < b\nc", "Revisit": "2030-01-02", "Deadline": "2030-01-01T09:00"}.items():
        await modal.get_by_label(label).fill(text)
    for choice in "Two", "Slow", "Last", "Ben":
        await modal.get_by_label(choice, exact=True).check()
    await modal.get_by_label("Host").select_option("B")
    await modal.get_by_label("Owner").select_option("Ana")
    await modal.get_by_label("Files").set_input_files(
        {"name": "ré.txt", "mimeType": "text/plain", "buffer": b"Hi"}
    )
    hinted = [block | {"hint": plain("Updated")} for block in fields]
    await app.client.views_update(view_id=people[0].modal.id, view=form(*hinted))
    await expect(modal.get_by_text("Updated")).to_have_count(len(fields))
    await modal.get_by_role("button", name="Go").click()
    await expect(modal.get_by_role("alert")).to_have_text("Once more")
    await modal.get_by_role("button", name="Go").click()
    await expect(modal).to_be_hidden()

    sent = submissions[1]
    assert sent["why"]["value"] == "a < b\nc"
    assert [sent[name]["selected_options"][0]["value"] for name in ("seats", "reads")] == ["two", "last"]
    assert [sent[name]["selected_option"]["value"] for name in ("mode", "host")] == ["slow", "b"]
    assert (sent["owner"]["selected_user"], sent["dissent"]["selected_users"]) == (
        people[0].id,
        [people[1].id],
    )
    assert sent["revisit"]["selected_date"] == "2030-01-02"
    assert sent["deadline"]["selected_date_time"] == 1893456000  # 09:00 in Tokyo is midnight, UTC.
    file = slack.workspace.files[sent["files"]["files"][0]["id"]]
    assert (file.name, file.content) == ("ré.txt", b"Hi")


async def test_home_searches_on_enter(app, page):
    def home(text):
        search = field("Search", "plain_text_input") | {"dispatch_action": True}
        return {"type": "home", "blocks": [search, section(text)]}

    @app.event("app_home_opened")
    async def opened(event, client):
        await client.views_publish(user_id=event["user"], view=home("Welcome"))

    @app.action("it")
    async def search(ack, body, action, client):
        await ack()
        await client.views_publish(user_id=body["user"]["id"], view=home(f"Found {action['value']}"))

    await page.get_by_role("button", name="Roundtable home").click()
    await write(page, "Search", "redis")

    await expect(page.get_by_text("Found redis")).to_be_visible()
    await expect(page.get_by_label("Search")).to_be_focused()


async def test_updates_leave_typed_text_and_the_scroll_position_alone(app, room, page, post):
    messages = [await post(text=f"Message {n}") for n in range(40)]
    await expect(page.get_by_text("Message 39")).to_be_in_viewport()
    await page.get_by_role("textbox", name="Message").fill("Half a thou")
    await page.locator("#messages").evaluate("list => list.scrollTop = 300")

    await app.client.chat_update(channel=room.id, ts=messages[6].ts, text="Edited")
    await post(text="Newest")

    await expect(page.get_by_text("Newest")).to_be_attached()
    await expect(page.get_by_text("Edited")).to_be_in_viewport()
    assert await page.locator("#messages").evaluate("list => list.scrollTop") == 300
    await expect(page.get_by_role("textbox", name="Message")).to_have_value("Half a thou")


async def test_on_a_phone_a_permalink_opens_its_reply_and_a_file_downloads(
    browser, url, slack, app, room, post
):
    root = await post(text="Root")
    await post({"type": "markdown", "text": "Long\n\n" * 60 + "w" * 300}, thread_ts=root.ts)
    await app.client.files_upload_v2(channel=room.id, thread_ts=root.ts, filename="r.md", content="# Record")
    share = await slack.until(lambda: room.thread(root.ts)[1])
    await post(section(f"<{slack.permalink(share)}|The record>"))

    async with open_page(browser, url, PHONE) as page:
        await page.get_by_role("link", name="The record").click()
        await expect(page.get_by_role("link", name="r.md")).to_be_in_viewport()
        async with page.expect_download() as download:
            await page.get_by_role("link", name="r.md").click()

        assert Path(await (await download.value).path()).read_text() == "# Record"  # noqa: ASYNC240
        assert await page.locator("#replies").evaluate("list => list.scrollWidth") == PHONE["width"]


async def test_slacks_formatting_is_drawn(page, post):
    await post(
        section(
            "*Bold <https://a.test/x_y_z|link>* _it_ `a &lt; *b*` :white_check_mark: snake_case_name\n> Quote"
        ),
        section("<!date^1893456000^{date_short} at {time}|later>"),
        {"type": "markdown", "text": "## Head\n\n| a |\n|--:|\n| 1 |\n\n```\n<@U1> &amp;\n```"},
    )

    message = page.locator("article .blocks")
    await expect(message.locator("strong a")).to_have_attribute("href", "https://a.test/x_y_z")
    await expect(message).to_contain_text("Bold link it a < *b* ✅ snake_case_name")
    drawn = {"em": "it", "blockquote": "Quote", "time": "Jan 1, 2030 at 09:00", "h2": "Head", "td": "1"}
    for selector, text in (drawn | {"pre": "<@U1> &amp;"}).items():
        await expect(message.locator(selector)).to_have_text(text)


async def test_markup_from_people_and_models_stays_text(url, page, post):
    markup = (
        f'<img src=x onerror="alert(1)"> [a](javascript:alert(1)) <javascript:alert(1)|b> ![c]({url}c.png)'
    )
    leaves = [{"type": "text", "text": markup}, {"type": "link", "url": "javascript:alert(1)"}]
    await post(
        section(markup),
        {"type": "markdown", "text": markup},
        {"type": "header", "text": plain(markup)},
        {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": leaves}]},
        buttons('"><img src=x>', url="javascript:alert(1)"),
        username="<img src=x>",
    )
    await write(page, "Message", markup)

    await expect(page.get_by_text('<img src=x onerror="alert(1)">')).to_have_count(5)
    await expect(page.locator("#messages").locator("img, [href^=javascript], [data-url]")).to_have_count(0)


async def test_only_the_page_itself_can_act(url, room):
    async with aiohttp.ClientSession(url) as http:
        index = await http.get("/")
        token = re.search(r'data-token="(.+?)"', await index.text())[1]

        async def status(token, **headers):
            message = {"place": room.id, "text": "Hi"}
            return (
                await http.post("/do/send", params={"token": token}, data=message, headers=headers)
            ).status

        assert "default-src 'none'" in index.headers["Content-Security-Policy"]
        assert await status("wrong") == 403
        assert await status(token, Origin="http://other.test") == 403
        assert await status(token, Host="other.test") == 403
        with pytest.raises(aiohttp.WSServerHandshakeError):
            await http.ws_connect("/live")
        assert room.messages == []
        assert await status(token) == 204


async def test_a_port_in_use_is_named(slack, people, url):
    port = urlsplit(url).port
    with pytest.raises(SetupError, match=f"port {port}"):
        async with Page(slack.workspace, people).running(port):
            pass
