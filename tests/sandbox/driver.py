"""A real `roundtable sandbox` process, and a visitor to its page."""

import asyncio
import contextlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from playwright.async_api import expect

PROJECT = Path(__file__).parents[2]
READY = "The sandbox is ready at "

expect.set_options(timeout=30_000)


@dataclass
class Sandbox:
    process: asyncio.subprocess.Process
    printed: str

    @property
    def url(self):
        return self.printed.rpartition(READY)[2].strip()


@contextlib.asynccontextmanager
async def started(folder, **variables):
    """It gets no variables but these, and its PATH has no Redis server."""
    environ = {"PATH": str(folder), "HOME": str(folder), "PYTHONPATH": str(PROJECT), "PORT": "0"} | variables
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "bot", "sandbox"),
        cwd=folder,
        env=environ,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    try:
        printed = ""
        while READY not in printed:
            line = await process.stdout.readline()
            assert line, f"The sandbox ended as it started:\n{printed}"
            printed += os.fsdecode(line)
        yield Sandbox(process, printed)
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


class Visitor:
    def __init__(self, page):
        self.page = page
        self.channel = page.locator("#messages")
        self.thread = page.locator("#replies")
        self.form = page.locator("#modal")
        self.box = page.get_by_role("textbox", name="Message", exact=True)

    async def send(self, text):
        await self.box.fill(text)
        await self.box.press("Enter")

    async def ask_the_sample(self, options=""):
        """Returns the roundtable's message in the channel."""
        roots = self.channel.locator("article", has_text="312 invoice emails")
        number = await roots.count()
        await self.page.locator("#suggestion").click()
        await self.send(f"{await self.box.input_value()} {options}")
        await expect(roots.nth(number)).to_be_visible()
        return roots.nth(number)

    async def open_thread(self, root):
        await root.locator("button.replies").click()

    def button(self, label):
        return self.thread.get_by_role("button", name=label, exact=True)

    async def press(self, label):
        """Press a button, or choose the entry of that name from the menu."""
        menu = self.thread.get_by_label("More", exact=True).filter(
            has=self.page.get_by_text(label, exact=True)
        )
        await expect(self.button(label).or_(menu).last).to_be_visible()
        await (menu.select_option(label=label) if await menu.count() else self.button(label).click())

    async def submit(self):
        await self.form.locator("[data-do=submit]").click()
        await expect(self.form).to_be_hidden()

    async def become(self, name):
        person = self.page.locator("#people button", has_text=name)
        await person.click()
        await expect(person).to_have_attribute("aria-pressed", "true")

    async def record(self):
        """Wait for the conclusion, and download its record."""
        await expect(self.thread.get_by_role("option", name="Delete")).to_be_attached()
        await expect(self.thread).not_to_contain_text("the seats are confirming")
        async with self.page.expect_download() as download:
            await self.thread.locator("a.file").last.click()
        return Path(await (await download.value).path()).read_text(encoding="utf-8")  # noqa: ASYNC240
