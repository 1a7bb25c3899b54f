import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.slack.views.plainer import plain_blocks
from bot.slack.views.splitting import split
from tests.markup import awkward_markdown, code_blocks, links, shown, tokens, words
from tests.support.slack_limits import checked_content
from tests.support.slack_reading import notified

CODE = "".join(f"    if a[{n}] < b && c: ping('<!channel>')  # ![x](y)\n" for n in range(700))

LONG_ANSWERS = {
    "paragraphs": "A word about <@U123> and `<b>`.\n\n" * 1_300,
    "headings": "".join(f"## Part {n}\n\nword\n\n" for n in range(60)),
    "rules": "word\n\n---\n\n" * 80,
    "cyrillic": "Это слово повторяется. " * 1_800,
    "chinese": "中文没有空格" * 7_000,
    "arabic": "هذا word طويل جدا. " * 2_200,
    "emoji": "😀" * 20_000,
    "pings": "<!channel>word" * 3_000,
    "code": f"word\n\n```python\n{CODE}```",
    "table": "| a | b |\n|---|---|\n" + "| word | |\n" * 400,
    "wide row": "| a | b |\n|---|---|\n| " + "word " * 5_000 + "| x |",
    "list": "".join(f"{n}. word\n   - nested `<@U1>`\n" for n in range(1, 900)),
    "one item": "- word\n" + "  ```\n  <!here>\n  ```\n  word\n" * 100,
    "quote": "> word <!here>\n" * 3_000,
    "deep": ">" * 60 + " word <!here>" * 2_000,
}


# The most that a message adds around a piece.
SURROUNDINGS = [{"type": "markdown", "text": "# " + "x" * 298}] * 4


def texts(blocks):
    return [element["text"] for block in blocks for part in block["elements"] for element in part["elements"]]


def assert_safe_and_within_limits(piece):
    for blocks in (piece.blocks, plain_blocks(piece.markdown)):
        accepted = checked_content({"blocks": blocks + SURROUNDINGS}, markdown_allowed=True)
        assert notified("", accepted.blocks) == set()
    found = tokens(piece.markdown)
    assert not {token.type for token in found} & {"html_block", "html_inline", "image"}
    # With its entities masked, a token that shows in prose is one that Slack would act on.
    prose = [token.content for token in tokens(piece.markdown.replace("&", "+")) if token.type == "text"]
    assert not re.search(r"<[!@#]|<https?:[^\s<>]*\|", "\n".join(prose))
    assert not [url for label, url in links(piece.markdown) if "//good" in label and "good" not in url]
    for text in (piece.markdown, "".join(texts(plain_blocks(piece.markdown)))):
        assert 0 < len(text.encode("utf-16-le")) // 2 <= 10_800
    assert all(0 < len(text) <= 3_000 for text in texts(plain_blocks(piece.markdown)))


def test_an_ordinary_answer_is_one_message_as_written():
    answer = "## Yes\n\n**If** a < b && c, see [docs](https://a.example/?a=1&b=2).\n\n```c\n<@U1> &lt;\n```"
    [piece] = split(answer)
    assert (piece.start, piece.blocks) == (0, [{"type": "markdown", "text": answer}])


def test_a_blank_text_needs_no_message():
    assert split(" \n\n") == []


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("<!channel> \\<@U123> `<@U123>`", "&lt;!channel> &lt;@U123> `<@U123>`"),
        ("<https://evil.example|good>", "&lt;https://evil.example|good>"),
        ("[https://good.example](https://evil.example)", "https://good.example (<https://evil.example>)"),
        ("[**good.example**](https://evil.example)", "**good.example** (<https://evil.example>)"),
        ("[good。example](https://evil.example)", "good。example (<https://evil.example>)"),
        ("[good.\u200aexample](https://evil.example)", "good.\u200aexample (<https://evil.example>)"),
        ("[good` . `example](https://evil.example)", "good` . `example (<https://evil.example>)"),
        ("[a.example](https://a.example@b.example)", "a.example (<https://a.example@b.example>)"),
        ("[a.example](https://www.a.example/x)", "[a.example](https://www.a.example/x)"),
        ("![chart](https://a.example/c.png)", "[chart](https://a.example/c.png)"),
        ("![](https://a.example/c.png)", "<https://a.example/c.png>"),
        ('[a](https://a.example "<!here>")', "[a](https://a.example) &lt;!here>"),
        ("handlers[0](event)", "handlers[0]\\(event)"),
        ("handlers[0]()", "handlers[0]\\()"),
        ("At [~~~ a.example](https://b.example)", "At ~~~ a.example (<https://b.example>)"),
        ("\\``<!here>`", "&#96;`<!here>`"),
        ("|a||\n|-|-|\n|1|", "| a | – |\n|-|-|\n| 1 | – |"),
        ("- ```py\n  <!here>", "- ```py\n  <!here>\n  ```"),
    ],
)
def test_prose_is_sanitized_and_code_is_left_alone(written, sent):
    assert [piece.markdown for piece in split(written)] == [sent]


@pytest.mark.parametrize("name", LONG_ANSWERS)
def test_a_long_answer_arrives_whole(name):
    answer = LONG_ANSWERS[name]
    pieces = split(answer)
    assert 1 < len(pieces) < 15
    for piece in pieces:
        assert_safe_and_within_limits(piece)
    assert words("".join(piece.markdown for piece in pieces)) == words(answer)
    assert words("".join(text for piece in pieces for text in texts(plain_blocks(piece.markdown)))) == words(
        answer
    )


@pytest.mark.parametrize("line", ["Line {} 😀\r\n\r\n", "- Line {}\n", "> Line {}\n", "Line {}. "])
@pytest.mark.parametrize("opening", ["", "```\n"])
def test_each_piece_knows_where_it_starts(opening, line):
    answer = opening + "".join(line.format(n) for n in range(2_500))
    pieces = split(answer)
    assert len(pieces) > 1
    for piece in pieces:
        assert re.search(r"\d+", answer[piece.start :])[0] == re.search(r"\d+", piece.markdown)[0]


@pytest.mark.parametrize(("first", "margin"), [("", ""), ("1. ", "   "), ("> ", "> "), ("> - ", ">   ")])
def test_a_long_code_block_keeps_its_fences_and_language(first, margin):
    pieces = split(first + f"```python\n{CODE}```".replace("\n", "\n" + margin))
    fences = [token for piece in pieces for token in tokens(piece.markdown) if token.type == "fence"]
    assert [fence.info for fence in fences] == ["python"] * len(pieces)
    assert "".join(fence.content for fence in fences) == CODE
    assert "\n".join("".join(texts(plain_blocks(piece.markdown))) for piece in pieces) + "\n" == CODE


def test_a_long_table_repeats_its_header():
    pieces = split(LONG_ANSWERS["table"])
    assert all(piece.markdown.startswith("| a | b |\n|---|---|\n| word | – |") for piece in pieces)


@pytest.mark.parametrize("margin", ["", "> ", "  "])
def test_a_second_table_starts_a_new_message(margin):
    table = "| a | b |\n|---|---|\n| word | 1 |\n"
    answer = "- word\n\n" + textwrap.indent(f"{table}\n## Costs\n\n{table}\nword", margin, lambda line: True)
    first, second = split(answer)
    for piece in (first, second):
        assert_safe_and_within_limits(piece)
        assert [token.type for token in tokens(piece.markdown)].count("table_open") == 1
    assert words(first.markdown + second.markdown) == words(answer)


def test_a_table_with_more_columns_than_slack_takes_goes_as_code():
    table = "|word" * 21 + "\n" + "|-" * 21 + "\n" + "|1" * 21
    [piece] = split(table)
    assert_safe_and_within_limits(piece)
    assert code_blocks(piece.markdown) == [table]


def test_a_cut_avoids_code_spans_and_links():
    pieces = split("`a <@U1> b` [the long label](https://a.example) " * 900)
    assert "".join(shown(piece.markdown) for piece in pieces).count("a <@U1> b") == 900
    assert sum(len(links(piece.markdown)) for piece in pieces) == 900


def test_a_heading_stays_with_its_text():
    assert all(piece.markdown.startswith("##") for piece in split(LONG_ANSWERS["headings"]))


def test_the_plain_form_has_words_links_and_code():
    [piece] = split("## Hi <!here>\n\n- **See** [docs](https://a.example)\n\n```\na &lt; b\n```")
    assert plain_blocks(piece.markdown)[0]["elements"] == [
        {
            "type": "rich_text_section",
            "elements": [
                {"type": "text", "text": "Hi <!here>\n\n- See "},
                {"type": "link", "url": "https://a.example", "text": "docs"},
            ],
        },
        {"type": "rich_text_preformatted", "elements": [{"type": "text", "text": "a &lt; b"}]},
    ]


@given(awkward_markdown)
def test_any_short_text_is_safe_and_whole_with_its_code_exact(text):
    pieces = split(text)
    for piece in pieces:
        assert_safe_and_within_limits(piece)
    sent = "".join(piece.markdown for piece in pieces)
    assert words(sent) == words(text)
    assert code_blocks(sent) == code_blocks(text)


@settings(max_examples=15)
@given(awkward_markdown, st.integers(11_000, 22_000))
def test_any_long_text_is_safe_and_whole(text, length):
    text *= length // len(text)
    pieces = split(text)
    for piece in pieces:
        assert_safe_and_within_limits(piece)
    assert [piece.start for piece in pieces] == sorted({piece.start for piece in pieces})
    sent = iter(words("".join(piece.markdown for piece in pieces)))  # A repeated header adds some.
    assert all(word in sent for word in words(text))


@pytest.mark.parametrize(
    ("written", "drawn"),
    [
        ("[the guide](https://a.example/?d=1).", "[the guide](https://a.example/?d=1) (a.example)."),
        ("![ok](https://a.example/p.png)", "[ok](https://a.example/p.png) (a.example)"),
        ("[a.example](https://a.example/x)", "[a.example](https://a.example/x)"),
        ("`[code](https://a.example)`", "`[code](https://a.example)`"),
    ],
)
def test_a_link_shows_its_host(written, drawn):
    assert [piece.markdown for piece in split(written, name_hosts=True)] == [drawn]


def test_naming_hosts_keeps_each_pieces_place_in_the_answer():
    answer = "".join(f"Part {number}: see [this](https://a.example).\r\n\r\n" for number in range(900))
    pieces = split(answer, name_hosts=True)
    assert len(pieces) > 2 and all(answer.startswith(each.markdown[:12], each.start) for each in pieces)
