import re

import pytest
from rich.console import Console

from bot.terminal.screen import rendered, styled


def drawn(renderable):
    console = Console(force_terminal=True, width=60)
    with console.capture() as capture:
        console.print(renderable)
    return re.sub(r"\x1b\[[\d;]*m", "", capture.get())


@pytest.mark.parametrize(
    "text",
    [
        "\x1b[2J\x1b]0;title\x07 \x9b2J over\rwritten \u202egpj.exe",
        "```\n\x1b[2J\n```",
        "&#27;[2J &#13; &#x202e; <http://a.example/%1B[2J>",
    ],
)
def test_no_text_acts_on_the_terminal(text):
    for renderable in (rendered(text), styled(text)):
        assert not re.search("[\x1b\x07\x9b\r\u202e]", drawn(renderable))


def test_what_looks_like_markup_is_shown():
    text = "Use List<String>, [bold]this[/bold] or :smile:"
    assert text in drawn(rendered(text))
    assert text in drawn(styled(text))


@pytest.mark.parametrize(
    "markdown",
    ["[bank.example]({})", "![a chart]({})", "| a |\n|---|\n| [bank]({}) |", "[bank][1]\n\n[1]: {}"],
)
def test_a_link_shows_its_whole_address(markdown):
    address = f"http://bank.example.{'x' * 70}.elsewhere.example/"
    assert address in "".join(drawn(rendered(markdown.format(address))).split())
