"""A model's markdown: it is read as markdown-it reads it, fits Slack, pings nobody and stays in its quotation."""

from random import Random

from benchmarks.fuzz_targets import text_of
from bot.seats.reasoning import strip_reasoning
from bot.slack.views.plainer import plain_blocks
from bot.slack.views.splitting import split
from bot.text.markdown import inline, links_in, quoted
from bot.text.plain_text import hide_markup
from bot.text.syntax import with_line_feeds
from tests import markup
from tests.stock_parser import assert_same_blocks, assert_same_inline_markup
from tests.support.slack_limits import checked_content
from tests.support.slack_reading import notified

MAX_CPU_S = 5.0
LONGEST = 30_000
MAX_COMPARED = 1_000  # The stock parser needs more than linear time for some long texts.

FRAGMENTS = [
    *markup.FRAGMENTS,
    *[
        "\n- word",
        "\n- word\n- word",
        "\n2. word",
        "\n  - word",
        "\n> - word",
        "\n> # word\nword",
        "\n-|-",
        "|-",
    ],
    *[
        "[word](https://a.example)",
        "](http://a",
        "](<https://a.example>",
        " 'title')",
        "***",
        "__",
        "~~",
        "：",
    ],
    *["<think>", "</think>", "&#x41;", "\u00a0"],
]


def generate(random: Random) -> str:
    return text_of(random, FRAGMENTS, LONGEST)


def check(text: str) -> None:
    strip_reasoning(text)
    links_in(text)
    inline(text)
    assert len(hide_markup(text)) == len(text)
    quotation, pieces = quoted(text), split(text)
    assert all(line.lstrip().startswith(">") for line in quotation.splitlines())
    sent = iter(markup.words("".join(piece.markdown for piece in pieces)))
    assert all(word in sent for word in markup.words(text))
    for piece in pieces if len(text) <= MAX_COMPARED else pieces[:2]:
        assert not notified("", checked_content({"blocks": piece.blocks}, markdown_allowed=True).blocks)
        checked_content({"blocks": plain_blocks(piece.markdown)}, markdown_allowed=False)
    if len(text) <= MAX_COMPARED:
        assert not {token.type for token in markup.tokens(quotation)} & {"html_block", "html_inline", "image"}
        assert_same_blocks(with_line_feeds(text))
        assert_same_inline_markup(with_line_feeds(text))
