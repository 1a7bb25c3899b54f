"""The slash command: any text is read or refused with a reason, and the question is a slice of it."""

from contextlib import suppress
from random import Random

from benchmarks.fuzz_targets import text_of
from bot.core.errors import Refusal
from bot.slack.views.text import decode
from bot.text.command import parse

MAX_CPU_S = 0.25  # A command is parsed on the event loop.
LONGEST = 40_000  # Slack's limit for a message.

FRAGMENTS = [
    *[" --options ", " --criteria ", '"', "‘", "’", "(", ")", "1,000"],
    *[
        "--seats",
        "--search",
        "--lang",
        "--roles",
        "--participants",
        "--auto",
        "--sealed",
        "--force",
        "—auto",
        "–",
    ],
    *[
        " --seats ",
        " --lang ",
        " --auto ",
        " ",
        " ",
        " ",
        "\n",
        "\t",
        "\u3000",
        "=",
        ",",
        "，",
        " and ",
        "&",
        "@",
    ],
    *[
        "Ann",
        "Zoe\u0308",
        "हिन्दी",
        "Brazilian",
        "Portuguese",
        "pt-BR",
        "add seat",
        "status",
        "help",
        "Why",
        "?",
    ],
    *["3", "-1", "٣", "²", "9" * 30, '"', "“", "”", "'", "`", "```", "\0", "ß", "İ", "😀"],
    *["<", ">", "|", "<@U1>", "<#C1|", "<https://a.example|", "&amp;", "a:"],
]


def generate(random: Random) -> str:
    return text_of(random, FRAGMENTS, LONGEST)


def check(sent: str) -> None:
    typed = decode(sent)
    with suppress(Refusal):
        assert parse(typed, ["Ann", "Zoë"]).question in typed
