"""A screen reader gets only a message's `text`, so that says what the blocks say, as far as it fits."""

import pytest

from bot.slack.views.blocks import Ref, actions, button, context, link, section
from bot.slack.views.full_text import MAX_TEXT_BYTES, with_full_text
from bot.slack.views.text import literal
from tests.faults.promise import LONG_ANSWER, POINTS, prepare
from tests.support.team import QUESTION


def text_of(*blocks, summary="A summary", **kind):
    return with_full_text({"text": summary, "blocks": blocks}, **kind)["text"]


async def test_a_screen_reader_hears_the_answers_the_synthesis_and_the_result(team):
    prepare(team)
    thread = await team.ask(f"--auto {QUESTION}")
    await thread.concluded()
    points, messages = [line.strip() for line in LONG_ANSWER.split("\n\n")[-POINTS:]], thread.by("Claude")
    assert points[0] in messages[0].text and messages[0].text.endswith("…")
    assert all(any(point in each.shown for each in messages) for point in points)
    (synthesis,) = thread.syntheses
    assert "Pilot first, then decide." in synthesis.text and len(synthesis.text) > 400
    assert synthesis in team.ann.pings
    await team.until(lambda: "Pilot first, then decide." in thread.root.text)


async def test_controls_whose_menu_is_reset_say_the_same_to_a_screen_reader(team):
    controls = await (await team.ask()).offers("Add source")
    shown, used = controls.shown, controls.blocks[-1]["block_id"]
    assert controls.text == "*The answers are in.*"

    await team.ann.click(controls, "Add source")
    await team.until(lambda: controls.blocks[-1]["block_id"] != used)
    assert (controls.shown, controls.text) == (shown, "*The answers are in.*") and not team.ann.pings


def test_markup_and_buttons_are_left_out():
    markdown = {"type": "markdown", "text": "## Verdict\n\n**Yes**, see [the RFC](https://example.com/rfc)."}
    buttons = actions(button("Stop", "stop", Ref()))
    assert text_of(context("GPT", "2 s"), markdown, buttons) == "GPT · 2 s\nVerdict\nYes, see the RFC."


def test_what_is_inert_in_the_blocks_pings_nobody_from_the_text():
    code = {"type": "markdown", "text": "`<!channel>` and &lt;@U123&gt;"}
    text = text_of(code, *literal("<!here> @everyone <https://a.example|b> & c")[0])
    assert "<" not in text and "@everyone" not in text and "&lt;!channel&gt;" in text


def test_a_summary_leads_only_if_it_notifies_someone():
    assert text_of(section("Body"), summary="<@U1> it is ready.") == "<@U1> it is ready.\nBody"
    assert text_of(section("<@U1> it is ready."), summary="<@U1> it is ready.") == "<@U1> it is ready."


def test_a_text_without_blocks_is_kept_within_the_limit_too():
    assert len(text_of(summary="語" * 2000).encode()) <= MAX_TEXT_BYTES
    assert with_full_text({"delete_original": True}) == {"delete_original": True}


@pytest.mark.parametrize("is_edit", [False, True])
def test_a_text_is_cut_to_its_bytes_and_never_inside_a_link_or_an_entity(is_edit):
    for padding in range(60):
        for tail in ("&amp;" * 9, link("https://example.com", "Record")):
            text = text_of(section("語" * 1320 + "x" * padding), section(tail), is_edit=is_edit)
            assert len(text.encode()) <= MAX_TEXT_BYTES
            assert text.count("<") == text.count(">") and text.count("&") == text.count(";")


def test_an_edit_holds_no_address_that_slack_could_unfurl():
    blocks = [
        section(link("https://a.example/x", "Record")),
        *literal("https://b.example/?d=1 c.example/y")[0],
    ]
    text = text_of(*blocks, is_edit=True)
    assert "://" not in text and ".example" not in text
    assert text.replace("\u2060", "") == "Record\nhttps://b.example/?d=1 c.example/y"
