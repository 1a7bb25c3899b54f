"""Our own reading of markdown agrees with a stock parser's, but for where emphasis starts and ends."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from bot.slack.views.splitting import split
from bot.terminal.screen import rendered
from bot.text.markdown import links_in, quoted
from bot.text.plain_text import without_markup
from bot.text.syntax import Document, with_line_feeds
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


def drawn_in_terminal(markdown):
    console = Console(width=100, color_system=None)
    with console.capture() as drawn:
        console.print(rendered(markdown))
    return drawn.get().strip()


def test_the_terminal_draws_such_bold_without_asterisks():
    assert drawn_in_terminal("**結論：**移行する") == "結論：移行する"


@pytest.mark.parametrize(
    "text",
    [
        "5*x*y",
        "2*3*4",
        "2*3 or 4*5",
        "x**2 + y**2",
        "(a+b)**2",
        "(a+b)*(c+d)*(e+f)",
        "15%*n*$40",
        "单价*数量*税率",
        "ширина*высота*глубина",
        "COUNT(*) or SUM(*)",
        "src/**/*.py and docs/**/*.md",
        "__init__.py",
        "1~~2~~3",
    ],
)
@pytest.mark.parametrize("around", ["So {}.", "**So {} it is.**", "*So* {} it is."])
def test_signs_inside_a_word_or_a_number_are_not_emphasis(text, around):
    written, expected = around.format(text), around.replace("*", "").format(text)
    [piece] = split(written)

    assert without_markup(written) == expected
    assert shown(piece.markdown).strip() == expected
    assert shown(quoted(written)).strip() == expected
    assert drawn_in_terminal(written) == expected


@pytest.mark.parametrize("text", ["2*3", "`2*3*4`", "https://a.example/x/__init__.py?q=a*b*c"])
def test_such_signs_are_not_escaped_without_need(text):
    assert quoted(text) == f"> {text}"


@pytest.mark.parametrize("form", ["{}", "<{}>"])
def test_the_terminal_draws_such_an_address_whole(form):
    assert "https://a.example/__init__.py" in drawn_in_terminal(form.format("https://a.example/__init__.py"))


@pytest.mark.parametrize("text", ["**A**/**B**", "*Postgres*[1]", "(*so*)", "**Postgres**는", "ใช้**นี้**ได้"])
def test_emphasis_beside_other_text_still_counts(text):
    assert "*" not in without_markup(text)
