"""Whatever text the app sends, the page draws it with none but its own tags."""

from html.parser import HTMLParser
from zoneinfo import ZoneInfo

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.sandbox.page.blocks import Reader, markdown, mrkdwn

READER = Reader({"U1": "@<b>Ana"}, ZoneInfo("UTC"), "U1")
PIECES = [
    *"*_~`<>|[]()!\"'\\:\n\0 a",
    *["```", "&lt;", "&gt;", "&quot;", "<@U1>", "<!date^1^{time}%", "<!date^99999999999999^{date}>", ":owl:"],
    *["https://a.test/", "javascript:x", "<script>", "<img src=x>", '" onclick="x', "](", "![", "\n> "],
]
OWN_TAGS = {
    "a",
    "p",
    "br",
    "hr",
    "em",
    "strong",
    "s",
    "code",
    "pre",
    "blockquote",
    "span",
    "time",
    "ul",
    "li",
}


class OnlyOwnMarkup(HTMLParser):
    def handle_starttag(self, tag, attrs):
        assert tag in OWN_TAGS
        assert set(dict(attrs)) <= {"class", "href", "title", "target", "rel"}
        assert dict(attrs).get("href", "https://").startswith(("https://", "mailto:"))


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_no_text_brings_markup_of_its_own(text):
    for draw in mrkdwn, markdown:
        OnlyOwnMarkup().feed(str(draw(text, READER)))
