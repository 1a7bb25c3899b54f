"""Someone with no key, no Slack and no Redis runs `roundtable sandbox`, and opens its page."""

import asyncio

import pytest
from playwright.async_api import expect

from bot.manifest import create_app_link
from bot.sandbox.page.server import Page
from bot.sandbox.sample import review, script
from tests.sandbox.driver import Visitor, started
from tests.support.browser import PHONE, open_page
from tests.support.slack import ScriptedSlack


@pytest.fixture(scope="module")
async def sandbox(tmp_path_factory):
    async with started(tmp_path_factory.mktemp("visitor")) as sandbox:
        yield sandbox


@pytest.fixture
async def visitor(browser, sandbox):
    async with open_page(browser, sandbox.url) as page:
        yield Visitor(page)


def test_the_terminal_says_where_to_go_and_what_to_expect(sandbox):
    assert sandbox.url.startswith("http://127.0.0.1:")
    assert create_app_link() in sandbox.printed
    assert "scripted" in sandbox.printed
    assert "Nothing is kept" in sandbox.printed


async def test_the_sample_goes_through_a_round_to_a_record(visitor):
    await expect(visitor.page.locator("#notice")).to_contain_text("scripted")
    root = await visitor.ask_the_sample()
    await visitor.open_thread(root)
    await expect(visitor.thread.locator("article", has_text="scripted-")).to_have_count(3)

    await visitor.become("Teammate")
    await visitor.press("Interject")
    await visitor.form.get_by_label("Your words").fill("Our reports hold a transaction for an hour.")
    await visitor.submit()
    await expect(visitor.thread.get_by_text("A scripted seat cannot read your words")).to_have_count(3)
    await visitor.press("Synthesize")
    record = await visitor.record()

    await expect(root).to_contain_text("Recommendation: Sweep for unsent invoices")
    await expect(visitor.thread).to_contain_text("Changed from: “Move the queue to Postgres")
    assert "Teammate" in record
    assert "Our reports hold a transaction for an hour." in record
    assert all(f"scripted-{name}" in record for name in ("owl", "fox", "turtle", "host"))

    await visitor.thread.get_by_role("link", name="@Fox").last.click()
    await expect(visitor.thread.get_by_text("The relay can enqueue twice").first).to_be_in_viewport()


async def test_a_revision_is_uploaded_and_the_roundtable_is_found_at_home_and_deleted(visitor):
    root = await visitor.ask_the_sample("--options Postgres,Outbox,Sweep --auto")
    await visitor.open_thread(root)
    await visitor.record()

    await visitor.press("Check revision")
    plan = {"name": "plan-2.md", "mimeType": "text/markdown", "buffer": review().second.encode()}
    await visitor.form.locator("[type=file]").set_input_files(plan)
    await visitor.submit()
    await expect(visitor.thread).to_contain_text("3 fixed, 2 open and 1 new")
    await expect(visitor.thread.get_by_text("Choice: Outbox")).to_have_count(2)  # The seats still choose.
    await visitor.press("Synthesize")
    await visitor.record()

    await visitor.page.get_by_role("button", name="Roundtable home").click()
    await expect(visitor.page.locator("#home")).to_contain_text("Should we move our job queue")
    await visitor.page.go_back()
    await visitor.press("Delete")
    await visitor.form.get_by_role("button", name="Delete").click()
    await expect(visitor.form).to_contain_text("Deleted: the stored roundtable")
    await expect(root).to_have_count(0)
    await visitor.page.keyboard.press("Escape")  # The sandbox would keep the window open for the next visit.
    await expect(visitor.form).to_be_hidden()


async def test_another_question_is_given_back_with_the_steps_for_a_key(visitor):
    await visitor.send("/roundtable Should we rewrite it in Rust?")

    mentions = visitor.channel.locator("article", has_text="rewrite it in Rust")
    await expect(mentions).to_have_count(1)
    await expect(mentions).to_contain_text("Only visible to you")
    await expect(mentions).to_contain_text("roundtable setup")
    await visitor.become("Teammate")
    await expect(mentions).to_have_count(0)


async def test_back_returns_to_the_last_place_in_the_page(visitor):
    page, title = visitor.page, visitor.page.locator("#title")
    await page.get_by_role("button", name="leads").click()
    await visitor.open_thread(visitor.channel.locator("article", has_text="Finance wants to know").first)
    await expect(visitor.thread).to_be_visible()

    await page.go_back()
    await expect(visitor.thread).to_be_hidden()
    await expect(title).to_contain_text("leads")
    await page.go_back()
    await expect(title).to_contain_text("engineering")
    await page.go_forward()
    await expect(title).to_contain_text("leads")


async def test_the_page_waits_until_the_app_is_connected(browser):
    ready = asyncio.Event()
    async with ScriptedSlack() as slack:
        people = [slack.add_user("Admin")]
        slack.add_channel("general", members=people)
        async with (
            Page(slack.workspace, people, ready=ready).running() as url,
            open_page(browser, url, until="#waiting") as page,
        ):
            await expect(page.get_by_text("Waiting for Roundtable to connect")).to_be_visible()
            await expect(Visitor(page).box).to_be_hidden()
            ready.set()
            await expect(Visitor(page).box).to_be_visible()
            await expect(page.locator("#waiting")).to_be_hidden()


async def test_the_shortcut_puts_a_private_discussion_to_the_table_from_a_phone(browser, sandbox):
    async with open_page(browser, sandbox.url, PHONE) as page:
        visitor = Visitor(page)
        await page.get_by_role("button", name="leads").click()
        discussion = visitor.channel.locator("article", has_text="Finance wants to know")
        await discussion.get_by_label("More actions").click()
        await discussion.get_by_role("button", name="Start a roundtable").click()
        await visitor.form.get_by_label("Question").fill(script().question)
        await visitor.form.get_by_role("button", name="More").click()
        await visitor.form.get_by_label("Go straight to the synthesis").check()
        await visitor.submit()
        await visitor.open_thread(visitor.channel.locator("article", has_text="312 invoice emails"))

        assert (await visitor.record()).count("a script cannot read them") == 3
        assert await page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


async def test_a_direct_message_from_a_phone_goes_to_a_form_by_way_of_the_menu(browser, sandbox):
    async with open_page(browser, sandbox.url, PHONE) as page:
        visitor = Visitor(page)
        await page.get_by_role("button", name="Roundtable", exact=True).click()
        await expect(page.locator("#title")).to_have_text("Roundtable")
        await visitor.send("hi")
        await expect(visitor.channel).to_contain_text("Nothing was posted or spent")
        await visitor.send(script().question)
        await visitor.open_thread(visitor.channel.locator("article", has_text="asks the table"))

        await expect(visitor.button("Synthesize")).to_be_visible()
        await visitor.press("Add source")
        await expect(visitor.form).to_contain_text("Sources")
        await expect(visitor.thread.get_by_label("More", exact=True)).to_have_value("")
