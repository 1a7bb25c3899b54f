"""Our own reading of markdown agrees with a stock parser's, but for bold in Chinese, Japanese and Korean."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from bot.core.text.markdown import links_in, quoted
from bot.core.text.plain_text import without_markup
from bot.core.text.syntax import Document, with_line_feeds
from bot.slack.views.text import split
from bot.terminal.text import rendered
from tests.markup import awkward_markdown, code_blocks, shown
from tests.stock_parser import assert_same_blocks, assert_same_inline_markup

_ITEMS = ["- a\n", "- a\n", "2. **b**\n", "  - c\n", "> - d\n", "- a|b\n", "-|-\n", "lazy\n", "\n", "  ===\n"]
_INLINE = [
    "*",
    "**",
    "_",
    "~~",
    "`",
    "[",
    "]",
    "](https://a.example)",
    "](http://a/(b) 't')",
    "\\",
    "a",
    " ",
    ".",
]


@given(awkward_markdown.map(with_line_feeds) | st.lists(st.sampled_from(_ITEMS)).map("".join))
def test_blocks_are_those_of_a_stock_parser(text):
    assert_same_blocks(text)


@given(st.lists(st.sampled_from(_INLINE), min_size=6, max_size=25).map("".join))
def test_inline_markup_is_that_of_a_stock_parser(text):
    assert_same_inline_markup(text)


@pytest.mark.parametrize(
    "text",
    [
        "**結論：**移行する",
        "これは**「重要」**です",
        "**결론(안)**은 이전",
        "**结论：**Kafka",
        "|a|\n|-|\n|~~甲。~~乙|",
    ],
)
def test_bold_that_touches_cjk_punctuation_shows_no_asterisks(text):
    [piece] = split(text)
    for markdown in (piece.markdown, quoted(text)):
        assert not set("*~") & set(shown(markdown))
    assert piece.markdown.replace("\u200b", "") == text
    assert not set("*~") & set(without_markup(text))


@pytest.mark.parametrize(
    "text", ["**結論**：移行", "单价*（1+税率）*数量", "`**結論：**移行`", "用2**（n）个", "**A:**b"]
)
def test_other_asterisks_are_left_alone(text):
    assert [piece.markdown for piece in split(text)] == [text]


@pytest.mark.parametrize(
    "text",
    ["> # https://a.example\nb\n" * 300, "|https://a.example" + "|a" * 200 + "\n" + "|-" * 201 + "\na" * 200],
    ids=["quotations that end without a blank line", "a wide header above short rows"],
)
def test_a_text_that_needs_quadratic_time_to_parse_is_kept_whole_as_code(text):
    assert Document(text).too_deep
    assert code_blocks(quoted(text)) == [text.strip()]
    assert [link.url for link in links_in(text)] == ["https://a.example"]


def test_the_terminal_draws_such_bold_without_asterisks():
    console = Console(width=40, color_system=None)
    with console.capture() as drawn:
        console.print(rendered("**結論：**移行する"))
    assert drawn.get().strip() == "結論：移行する"
