"""A post of several messages is amended in place when its revision changes."""

from dataclasses import dataclass

import pytest

from bot.slack.delivery import thread_sync as contents
from bot.slack.views.blocks import context
from bot.slack.views.post import Post, long_text
from tests.faults.promise import at_rest, key_of


def paragraphs(*names):
    """A text that takes one message for each name."""
    return "\n\n".join(f"{name}: {'the ledger must balance ' * 300}" for name in names)


@dataclass
class Essay:
    """An extra post that stands first in every thread."""

    team: object
    text: str
    revision: str = ""
    draws: int = 0

    def draw(self):
        self.draws += 1
        return long_text(self.text, [context("An essay")], context("An essay, continued"))

    async def amend(self, thread, text):
        self.text, self.revision = text, self.revision + "+"
        await self.team.engine.change((await self.team.stored(thread)).id, lambda table: None)
        await at_rest(self.team)
        return messages_of(thread)


def messages_of(thread):
    return [each for each in thread.messages if key_of(each) == "essay"]


@pytest.fixture
async def essay(team, monkeypatch):
    essay, usual = Essay(team, paragraphs("One", "Two")), contents.thread

    def with_essay(*args):
        yield Post("essay", essay.draw, revision=essay.revision)
        yield from usual(*args)

    monkeypatch.setattr(contents, "thread", with_essay)
    return essay


@pytest.fixture
async def thread(team, essay):
    thread = await team.ask()
    await thread.offers("Synthesize")
    await at_rest(team)
    return thread


async def test_only_the_message_that_differs_is_edited_and_it_keeps_its_name(essay, thread):
    first, second = messages_of(thread)
    assert await essay.amend(thread, paragraphs("One", "Second")) == [first, second]
    assert not first.edited_at and first.sender == "Host"
    assert second.shown.startswith("*Host*") and "Second:" in second.shown


async def test_a_post_is_drawn_once_for_each_revision(essay, thread):
    await essay.amend(thread, paragraphs("First", "Second"))
    await thread.press("Synthesize")
    await thread.concluded()
    assert essay.draws == 2


async def test_a_post_shrinks_to_one_line(essay, thread):
    first, _second = messages_of(thread)
    assert await essay.amend(thread, "See below.") == [first]
    assert first.shown.endswith("See below.")


@pytest.mark.parametrize("method", ["chat.postMessage", "chat.update", "chat.delete"])
async def test_a_post_grows_above_the_controls_even_if_a_reply_is_lost(team, essay, thread, method):
    team.slack.faults.lose_response(method)
    grown = await essay.amend(thread, paragraphs("First", "Two", "Three"))
    assert ["First:" in grown[0].shown, "Two:" in grown[1].shown, "Three:" in grown[2].shown] == [True] * 3
    assert len(grown) == 3 and thread.messages[-2] is grown[2]
    assert [each for each in thread.messages if each.buttons] == thread.messages[-1:]


async def test_a_post_that_can_no_longer_be_edited_is_posted_anew(team, essay, thread):
    team.slack.faults.error("chat.update", "edit_window_closed")
    (anew,) = await essay.amend(thread, "Disputed.")
    assert "Disputed." in anew.shown and thread.messages[-2] is anew


async def test_a_message_that_a_person_deleted_stays_deleted(team, essay, thread):
    first, second = messages_of(thread)
    team.ann.delete(first)
    assert await essay.amend(thread, paragraphs("First", "Second")) == [second]
