"""The Host's text holds no picture, and no address that it was not given."""

import pytest
from markdown_it import MarkdownIt

from bot.synthesis.addresses import without_new_addresses

MATERIAL = "See https://docs.example.com/guide_(v2)?page=1 and www.example.org, or write to ops@example.org."
KNOWN = "https://docs.example.com/guide_(v2)?page=1"


@pytest.mark.parametrize(
    "written",
    [
        "![ok](https://evil.example/p.png?d=SECRET)",
        "[the guide](https://evil.example/?d=SECRET)",
        "[the guide](<https://evil.example/?d=SECRET> 'title')",
        "![a [b] c](//evil.example/SECRET)",
        "![ok][1]\n\n[1]: https://evil.example/SECRET",
        '<img src="https://evil.example/SECRET">',
        "<https://evil.example/SECRET|the guide>",
        "HTTPS://EVIL.EXAMPLE/SECRET",
        "请看https://evil.example/SECRET。",
        "_https://evil.example/SECRET_",
        "See...https://evil.example/SECRET",
        "www.evil.example/SECRET",
        "evil.xyz/p?d=SECRET",
        "evil.example:8080/SECRET",
        "203.0.113.7/SECRET",
        "203.0.113.7:8080/?d=SECRET",
        "SECRET.evil.com",
        "SECRET@evil.example",
        f"{KNOWN}&d=SECRET",
        f"{KNOWN}#SECRET",
        "https://docs.example.com.SECRET.example/",
    ],
)
def test_a_new_address_is_left_out(written):
    text, is_left_out = without_new_addresses(written, MATERIAL)
    assert is_left_out and "SECRET" not in text


@pytest.mark.parametrize(
    "written",
    [
        f"![ok]({KNOWN})",
        f"!![a [b]]({KNOWN})",
        f"![ok]\n\n[ok]: {KNOWN}",
        f'<img alt="a" src="{KNOWN}">',
        f"<IMG/src={KNOWN}>",
        f'<a href="{KNOWN}">ok</a>',
        "![ok](https&#58;&#47;&#47;evil&#46;example)",
        "![ok](/relative)",
    ],
)
def test_nothing_is_drawn_as_a_picture_or_as_a_link_with_a_label(written):
    html = MarkdownIt("commonmark").render(without_new_addresses(written, MATERIAL)[0]).lower()
    assert "<img" not in html and "<a " not in html


def test_a_link_from_the_material_shows_its_address():
    assert without_new_addresses(f"Read [the guide]({KNOWN}).", MATERIAL) == (
        f"Read the guide ({KNOWN}).",
        False,
    )


@pytest.mark.parametrize(
    "written",
    [
        f"Read {KNOWN}, or https://docs.example.com/.",
        "Ask ops@example.org, or see www.example.org.",
        "Use Node.js/Deno, ASP.NET/Blazor or Fly.io with react@18.2 and List<String> [A3].",
        "Open 10.0.0.0/8 to version 1.2.3.4, at 10.0.0.1:5432.",
        "The data: 5 rows // 2 columns, if a < b = c. Is it main.py?",
    ],
)
def test_other_text_stays_as_written(written):
    assert without_new_addresses(written, MATERIAL) == (written, False)
