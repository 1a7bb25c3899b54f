import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.slack.views.forms import paste
from bot.slack.views.splitting import split
from bot.slack.views.text import clip, decode, escape, fallback, inline, literal
from bot.table.public_view import PublicRoundtable
from tests.markup import awkward_markdown, links, shown
from tests.support.core import table_answered_by
from tests.support.slack_limits import checked_content
from tests.support.slack_reading import notified


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("a &lt; b &amp;&amp; c", "a < b && c"),
        ("&amp;lt; and &copy;", "&lt; and &copy;"),
        ("&lt;@U1&gt;", "<@U1>"),
        ("<https://a.example/?a=1&amp;b=2>", "https://a.example/?a=1&b=2"),
        ("<https://a.example|the docs>", "the docs (https://a.example)"),
        ("<http://setup.py|setup.py>", "setup.py"),
        ("<mailto:a@b.example|a@b.example>", "a@b.example"),
        ("<@U1|ann> <@U2> <@U3>", "@ann @bo @U3"),
        ("<#C1|general> <#C2|>", "#general #C2"),
        ("<!here> <!channel|@channel> <!subteam^S1|@ops>", "@here @channel @ops"),
        ("<!date^1^{date}|1 May>", "1 May"),
    ],
)
def test_decoding_gives_what_the_person_typed(sent, typed):
    assert decode(sent, {"U2": "bo"}) == typed


@given(awkward_markdown)
def test_escaped_text_holds_no_token_and_decodes_to_itself(text):
    assert "<" not in escape(text)
    assert decode(escape(text)) == text


@pytest.mark.parametrize(
    ("address", "linked"),
    [
        ("https://a.example/chart.png?a=1&lt;b=%20", "https://a.example/chart.png?a=1&lt;b=%20"),
        ("https://[2001:db8::1]/~ann/chart.png", "https://[2001:db8::1]/~ann/chart.png"),
        ("https://a.example/a b|Bank><!channel>", "https://a.example/a%20b%7CBank%3E%3C!channel%3E"),
    ],
)
def test_a_file_in_the_paste_form_keeps_its_name_and_address_and_pings_nobody(address, linked):
    table, name = table_answered_by("Yes."), "R&D <!here>.png"
    files = [(name, address), (name, "")]
    blocks = paste(PublicRoundtable.of(table), table.turns[0], "A prompt", files)["blocks"]
    (listed,) = (each["text"]["text"] for each in blocks if "Attach these files" in str(each))
    assert decode(listed).splitlines()[1:] == [f"• {name} ({linked})", f"• {name}"]
    assert notified(listed, []) == set()


def test_a_bare_broadcast_is_broken_invisibly():
    assert escape("@here @Claude") == "@\u2060here @Claude"


def test_clipping_marks_the_cut_and_counts_an_emoji_twice():
    assert clip("short", 5) == "short"
    assert clip("a bit longer", 7) == "a bit…"
    assert clip("😀😀😀", 5) == "😀😀…"


@given(st.text("<&я😀 \nx", min_size=1, max_size=20), st.integers(1, 200))
def test_fallback_text_is_one_short_line_of_whole_entities(text, times):
    line = fallback(text * times)
    assert len(line.encode()) <= 300
    assert not set(line) & set("<\n")
    assert " ".join((text * times).split()).startswith(html.unescape(line).removesuffix("…"))


def test_inline_text_keeps_its_code_and_links_nothing():
    assert inline("# Use `<T>`\n<!here> at https://a.example.") == (
        "\\# Use `<T>` &lt;!here> at `https://a.example`."
    )


def test_a_quotation_keeps_its_link_through_the_splitter():
    words = "Node.js is [fine] if a<b & 2*3*4"
    composed = f"- **@GPT** [“{inline(words)}”](https://team.example/p1?thread_ts=1.2&cid=C1)"
    [piece] = split(composed)
    assert piece.markdown == composed
    assert links(composed) == [(f"“{words}”", "https://team.example/p1?thread_ts=1.2&cid=C1")]


@given(awkward_markdown)
def test_inline_text_is_not_escaped_a_second_time(text):
    composed = f"- Said: {inline(text)} end"
    [piece] = split(composed)
    assert shown(piece.markdown) == shown(composed)
    assert links(piece.markdown) == []


@given(awkward_markdown, st.sampled_from([1, 400]))
def test_literal_text_comes_back_exactly(text, times):
    messages = [
        [element["text"] for part in block["elements"] for element in part["elements"]]
        for [block] in literal(text * times)
    ]
    assert "".join(map("".join, messages)) == text * times
    assert all(len("".join(texts).encode("utf-16-le")) // 2 <= 10_800 for texts in messages)
    for blocks in literal(text * times):
        assert notified("", checked_content({"blocks": blocks}, markdown_allowed=False).blocks) == set()
