"""Renew docs/sandbox.png and docs/sample-record.md from a running sandbox.

python -m scripts.screenshot [--stages FOLDER]

The picture needs the fonts Inter and Noto Color Emoji. Without an emoji font, icons show as empty boxes.
"""

import argparse
import asyncio
import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.async_api import expect

from bot.sandbox.run import PLAN
from bot.sandbox.sample import review, script
from tests.sandbox.driver import PROJECT, Visitor, started
from tests.support.browser import DESKTOP, PHONE, chromium, open_page

DOCS = PROJECT / "docs"
POSTER = {"width": 1440, "height": 1290}
DECISION = {
    "What was decided": "Move only the billing jobs to Postgres, after a sweep for unsent invoices.",
    "Why": "A billing job must commit with its invoice. The other jobs can bear a rare loss.",
    "reverse": "The billing jobs slow the primary at peak.",
}


async def play(visitor, shoot):
    """One roundtable from start to end. Returns its record."""
    await shoot("start")
    root = await ask_with_the_plan(visitor)
    await shoot("asked")
    await visitor.open_thread(root)
    await expect(visitor.button("Synthesize")).to_be_visible()
    await shoot("answers", at=visitor.thread.locator("article").first)
    await shoot("controls", at=visitor.button("Synthesize"))

    await visitor.press("Response round")
    await expect(visitor.form.locator("[data-do=submit]")).to_be_visible()
    await shoot("round-form")
    await visitor.submit()
    replies = visitor.thread.locator("article", has_text="Challenge Or Question")
    await expect(replies).to_have_count(3)
    await shoot("round", at=replies.first)

    await visitor.press("Synthesize")
    synthesis = visitor.thread.locator("article", has_text="The synthesis for", has_not_text="are confirming")
    await expect(synthesis).to_be_visible()
    await expect(visitor.thread.locator("a.file")).to_have_count(1)
    await visitor.press("Show quotations")
    await expect(visitor.form).to_contain_text("Only you see this")
    await shoot("quotations")
    await visitor.page.keyboard.press("Escape")
    await expect(visitor.form).to_be_hidden()
    await shoot("record", at=visitor.thread.get_by_label("More", exact=True))
    await shoot("synthesis", at=synthesis)
    return await record_with_decision(visitor)


async def ask_with_the_plan(visitor):
    """The plan is uploaded, since a link to it would hold this run's address."""
    await visitor.send("/roundtable")
    await visitor.form.get_by_label("Question").fill(script().question)
    plan = {"name": PLAN, "mimeType": "text/markdown", "buffer": review().first.encode()}
    await visitor.form.locator("input[type=file]").set_input_files(plan)
    await visitor.submit()
    root = visitor.channel.locator("article", has_text="asks the table")
    await expect(root).to_be_visible()
    return root


async def record_with_decision(visitor):
    await visitor.press("Record decision")
    for label, words in DECISION.items():
        await visitor.form.get_by_role("textbox", name=label).first.fill(words)
    earlier = await visitor.thread.locator("a.file").get_attribute("href")
    await visitor.submit()
    await expect(visitor.thread.locator(f"a.file[href='{earlier}']")).to_have_count(0)
    return await visitor.record()


async def photograph(browser, viewport, stages, device):
    """Returns the last screen and the record. Each run has a sandbox of its own, so the channel is fresh."""
    with tempfile.TemporaryDirectory() as folder:
        async with started(folder) as sandbox, open_page(browser, sandbox.url, viewport) as page:
            taken = []

            async def shoot(stage, at=None):
                if at:
                    await at.evaluate("node => node.scrollIntoView()")
                await page.mouse.move(0, 0)
                path = stages and stages / f"{device}-{len(taken) + 1}-{stage}.png"
                taken.append(await page.screenshot(path=path))

            record = await play(Visitor(page), shoot)
            picture = taken[-1]
            if stages:  # On a phone, the thread has covered the channel message until now.
                await page.go_back()
                await shoot("channel")
            return picture, record


async def main(stages):
    async with chromium() as browser:
        if stages:
            await photograph(browser, DESKTOP, stages, "desktop")
            await photograph(browser, PHONE, stages, "phone")
            return
        picture, record = await photograph(browser, POSTER, None, "poster")
    Image.open(io.BytesIO(picture)).quantize(256, Image.Quantize.FASTOCTREE).save(
        DOCS / "sandbox.png", optimize=True
    )
    (DOCS / "sample-record.md").write_text(record, encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument(
        "--stages",
        type=Path,
        metavar="FOLDER",
        help="instead, write desktop and phone shots of each stage here",
    )
    asyncio.run(main(parser.parse_args().stages))
