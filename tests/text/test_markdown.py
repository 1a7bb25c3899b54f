import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.text.markdown import Citation, inline, link, links_in, quoted, slug, transliterated_slug
from tests.markup import READER, awkward_markdown, code_blocks, links, shown, tokens, words


def assert_stays_inside_its_quote(text):
    record = f"## Transcript\n\n{quoted(text)}\n\n## References\n\n[x]"
    found = tokens(record)
    outermost = [token.tag for token in READER.parse(record) if token.level == 0 and token.nesting >= 0]
    assert outermost == ["h2", "blockquote", "h2", "p"]
    assert [token.tag for token in found if token.tag in ("h1", "h2", "h3")] == ["h2"] * 4
    assert not {token.type for token in found} & {"html_block", "html_inline", "image"}
    assert READER.render(record).endswith("<p>[x]</p>\n")
    assert all(line.lstrip().startswith(">") for line in quoted(text).splitlines())


def test_ordinary_markdown_is_quoted_unchanged():
    text = "**Yes**, if a < b && c.\n\n- See [docs](https://a.example/?a=1&b=2)\n- Use `<T>`"
    assert quoted(text) == (
        "> **Yes**, if a < b && c.\n>\n> - See [docs](https://a.example/?a=1&b=2)\n> - Use `<T>`"
    )


@pytest.mark.parametrize(
    "text",
    [
        "",
        "## Host Synthesis\n\n### @GPT Round 1",
        "Host Synthesis\n---",
        "a\r## Brief\u2028## Brief\x85## Brief\x0c## Brief",
        "```\nnever closed",
        "<!-- never closed",
        "<script>alert(1)</script> </blockquote>",
        "`a\n<img src=x>`",
        "[x]: https://evil.example",
        "- [x]:\n  https://evil.example",
        "![pixel](https://evil.example/p.png) ![a [b](https://a.example)](https://evil.example)",
        ">" * 50 + " <b>deep</b>",
    ],
)
def test_quoted_text_cannot_reach_the_rest_of_the_record(text):
    assert_stays_inside_its_quote(text)


def test_tags_definitions_and_surplus_cells_stay_readable():
    assert shown(quoted("Use List<String> <!-- why -->")) == "Use List<String> <!-- why -->"
    assert shown(quoted("[1]: https://a.example")) == "[1]: https://a.example"
    assert shown(quoted("|a|b|\n|-|-|\n|`x|y`|z|\n|1|2|3|")) == "abx|yz12|3"


@pytest.mark.parametrize("text", ["```go\n\tif a<b {\n\n\t}\n```", "\t<b>tab</b>", "- a\n\n\t\t![x](y)"])
def test_quoted_code_is_exact(text):
    assert code_blocks(quoted(text)) == code_blocks(text) != []


@given(awkward_markdown)
def test_any_quoted_text_is_contained_and_whole(text):
    assert_stays_inside_its_quote(text)
    assert words(quoted(text)) == words(text)
    assert code_blocks(quoted(text)) == code_blocks(text)


@pytest.mark.parametrize(
    "text",
    ["Don't use snake_case (yet): 2 * 3 < 7, R&D, ~5 ms, C#, #1!", "-5 or 1.5", "Run `a <b> *c*`", "C:\\dir"],
)
def test_ordinary_prose_needs_no_backslashes(text):
    assert inline(text) == text


@given(awkward_markdown, st.sampled_from(["{}", "- {}", "#### {}", "|{}|\n|-|", "[{}](https://a.example)"]))
def test_inline_text_reads_as_typed_and_adds_no_structure(text, place):
    def structure(markdown):
        return [token.type for token in tokens(markdown) if token.type not in ("text", "code_inline")]

    composed = place.format(inline(text) or "x")
    assert structure(composed) == structure(place.format("x"))
    assert re.sub(r"[`\s]", "", shown(composed)) == re.sub(r"[`\s]", "", text if text.strip() else "x")


def test_a_link_survives_an_awkward_label_and_address():
    assert links(link("a [b] | c", "https://a.example/x_(y) z")) == [
        ("a [b] | c", "https://a.example/x_%28y%29%20z")
    ]
    assert links(link("", "https://a.example/_x_")) == [("https://a.example/_x_", "https://a.example/_x_")]


def test_only_web_addresses_become_links():
    assert link("Click", "javascript:alert(1)") == "Click (javascript:alert(1))"


def test_links_are_listed_once_in_order_and_never_from_code():
    text = (
        "See https://b.example/x, then [the **docs**](https://a.example) and [B](https://b.example/x).\n"
        "`https://code.example`\n\n```\nhttps://code.example\n```\n\n[1]: https://c.example"
    )
    assert links_in(text) == [
        Citation(url="https://b.example/x", title="B"),
        Citation(url="https://a.example", title="the docs"),
        Citation(url="https://c.example"),
    ]


@pytest.mark.parametrize(
    "around", ["({}).", "**{}**", "<{}>", "见{}。然后", "（{}）", "“{}”", "[{}]", "|{}|", "{}،"]
)
@pytest.mark.parametrize(
    "url", ["https://a.example", "https://a.example/A_(b)", "http://a.example/维基?a=1&b=2#c"]
)
def test_punctuation_around_an_address_is_not_part_of_it(around, url):
    assert links_in(around.format(url)) == [Citation(url=url)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Shouldn't the Café use Postgres?", "shouldnt-the-cafe-use-postgres"),
        ("Should we move the billing service to Kubernetes?", "should-we-move-the-billing-service-to"),
        ("../../etc/passwd", "etc-passwd"),
        ("用哪个？", "roundtable"),
        ("x" * 50, "x" * 40),
    ],
)
def test_slugs(text, expected):
    assert slug(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我们该用Kafka吗？🤔", "wo-men-gai-yong-kafka-ma"),
        ("Стоит ли переезжать?", "stoit-li-pereezzhat"),
        ("Shouldn’t Zoe\u0308 move to Łódź?", "shouldnt-zoe-move-to-lodz"),
        ("🤔？", "roundtable"),
    ],
)
def test_a_new_slug_spells_other_scripts_in_latin_letters(text, expected):
    assert transliterated_slug(text) == expected


@given(st.text())
def test_any_text_has_a_slug(text):
    assert re.fullmatch(r"(?=.{1,40}$)[a-z0-9]+(-[a-z0-9]+)*", transliterated_slug(text))
