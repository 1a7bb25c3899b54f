"""Awkward markdown to test with, and a stock parser's view of the result."""

import re

from hypothesis import strategies as st
from markdown_it import MarkdownIt

READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])

FRAGMENTS = [
    *[
        "\n",
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        "\r",
        " ",
        "  ",
        "    ",
        "\t",
        "> ",
        ">",
        "- ",
        "1. ",
        "## ",
        "---",
        "===",
    ],
    *[
        "`",
        "``",
        "```",
        "\n```py\n",
        "\n```\n",
        "~~~",
        "\\",
        "*",
        "**",
        "_",
        "|",
        "\n|a|b|\n|-|-|\n",
        "&lt;",
        "&",
    ],
    *["<", "<!channel>", "<@U123>", "<https://evil.example|good>", "<div>", "<!--", "<https://a.example>"],
    *["[", "]", "(", ")", "!", "](", "]: ", "[x]", "[x]: https://a.example", "(https://a.example)", '"'],
    *["![alt](https://a.example/i.png)", "[https://good.example](https://evil.example)"],
    *["word", "word", "слово", "中文", "😀"],
]
awkward_markdown = st.lists(st.sampled_from(FRAGMENTS), min_size=4, max_size=30).map("".join)


def tokens(markdown, reader=READER):
    """Every token, block and inline, in reading order."""
    return [token for block in reader.parse(markdown + "\n") for token in (block, *(block.children or ()))]


def code_blocks(markdown):
    """The code of each block, taking tags and link definitions for the text that they must become."""
    reader = MarkdownIt("commonmark", {"html": False}).enable("table").disable("reference")
    blocks = [token for token in tokens(markdown, reader) if token.type in ("fence", "code_block")]
    return [code for block in blocks if (code := re.sub(r"(?m)^[ \t]+$", "", block.content).strip("\n"))]


def shown(markdown):
    return "".join(token.content for token in tokens(markdown) if token.type in ("text", "code_inline"))


def links(markdown):
    """Each link's first words and its target."""
    found = tokens(markdown)
    return [
        (found[at + 1].content, token.attrs["href"])
        for at, token in enumerate(found)
        if token.attrs.get("href")
    ]


def words(text):
    return re.findall("word|слово|中文|😀", text)
