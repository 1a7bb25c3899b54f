"""Headless Chromium from the system, so that the tests download no browser."""

import contextlib
import shutil

import pytest
from playwright.async_api import async_playwright

DESKTOP = {"width": 1360, "height": 860}
PHONE = {"width": 390, "height": 800}
NAMES = ("chromium", "chromium-browser", "google-chrome")


@contextlib.asynccontextmanager
async def chromium():
    path = next(filter(None, map(shutil.which, NAMES)), None)
    if not path:
        pytest.skip("Chromium is not on PATH. Install it to test the sandbox's page.")
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=path) as browser,
    ):
        yield browser


@contextlib.asynccontextmanager
async def open_page(browser, url, viewport=DESKTOP, *, until="#places button", **options):
    """A fresh tab at `url`. A script error, or anything that its security policy blocks, fails the test."""
    problems = []
    async with await browser.new_context(viewport=viewport, **options) as context:
        page = await context.new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        await page.goto(url)
        await page.locator(until).first.wait_for()
        yield page
    assert problems == []
