"""Whatever a person types reads back unchanged, from a file and from Slack's blocks."""

import re

import pytest
from hypothesis import example, given

from bot.slack.views import text as slack
from bot.text.typed import excerpt, joined, printable, typed_block, typed_line
from tests.markup import READER, tokens
from tests.support.slack_limits import checked_content
from tests.support.slack_reading import notified
from tests.support.slack_screen import shown
from tests.typed_text import EXAMPLES, quotations, typed_text


@given(typed_text)
def test_any_typed_text_reads_back_from_a_file_raw_and_rendered(text):
    file = f"## Brief\n\n{typed_block(text)}\n\n## References\n"
    assert quotations(file) == [text]
    assert text in "\n".join(line[2:] for line in file.split("\n") if line.startswith(">"))
    assert [line for line in file.splitlines() if line and line[0] != ">"] == ["## Brief", "## References"]


@given(typed_text)
def test_any_typed_text_reads_back_from_a_heading(text):
    line = " ".join(text.split())
    heading = f"# Roundtable: {typed_line(text)}"
    assert line in heading
    [_, content, _] = READER.parse(heading)
    assert {token.type for token in content.children} <= {"text", "code_inline"}
    assert "".join(token.content for token in content.children) == f"Roundtable: {line}"


@given(typed_text)
@example("\n```a```\n")
@example("```a```\n\n```b```\n```c```")
def test_any_typed_text_reads_back_from_slack_and_notifies_nobody(text):
    blocks = checked_content({"blocks": slack.typed_blocks(text)}, markdown_allowed=False).blocks
    assert shown(blocks, {}) == text
    assert notified("", blocks) == set()


@pytest.mark.parametrize("text", EXAMPLES)
def test_a_long_text_continues_in_further_messages_with_nothing_lost(text):
    text *= 25_000 // len(text)
    messages = [
        checked_content({"blocks": [each]}, markdown_allowed=False) for each in slack.typed_blocks(text)
    ]
    assert len(messages) == 3
    assert "".join(shown(message.blocks, {}) for message in messages) == text


def test_an_ordinary_sentence_is_an_ordinary_quotation():
    question = "Should R&D pay $5 (or 10%) for C#, as https://a.example/x?y=1 says?"
    assert (typed_block(question), typed_line(question)) == (f"> {question}", question)


def test_in_slack_an_address_can_be_clicked_and_a_fenced_block_looks_like_code():
    prose, code = slack.typed_block("See https://a.example.\n```a\n  b```", label="Why:")["elements"]
    assert [element["type"] for element in prose["elements"]] == ["text", "text", "text", "link", "text"]
    assert code == {"type": "rich_text_preformatted", "elements": [{"type": "text", "text": "```a\n  b```"}]}


def test_an_address_that_an_excerpt_cuts_is_not_linked():
    [line] = slack.typed_block(excerpt("See https://a.example.org/plan", 21, 1))["elements"]
    assert line["elements"] == [{"type": "text", "text": "See https://a.example…"}]


@pytest.mark.parametrize("sign", "\0\x1b\r\x0c\x85\u202e\u2066")
def test_control_and_direction_characters_are_made_visible(sign):
    for show in (printable, typed_block, typed_line):
        assert "a\ufffdb" in show(f"a{sign}b")


def test_a_line_separator_forges_no_heading():
    quotation = typed_block("a\u2028## Brief\r\n## Brief")
    assert not re.search("(?m)^#", "\n".join(quotation.splitlines()))
    assert "heading_open" not in [token.type for token in tokens(quotation)]


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        (["It is 3.", "5 ms"], "It is 3.5 ms"),
        (["Is unamb", "", "iguous"], "Is unambiguous"),
        (["$500", "2. Run both"], "$500\n2. Run both"),
        (["| a |\n", "| b |"], "| a |\n| b |"),
        (["Yes.", "## Why"], "Yes.\n## Why"),
    ],
)
def test_fields_are_joined_with_a_line_break_unless_the_first_is_full(fields, text):
    assert joined(fields, field_chars=8) == text
