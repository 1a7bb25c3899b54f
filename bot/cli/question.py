"""The words after `ask`, read as the slash command would read them."""

import os
import re
from collections.abc import Sequence

from bot.cli.stdin import piped_question
from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.text.command import Command, Doubt, Options, parse

STDIN = "-"

_PLACEHOLDER = "…"  # Stands for a question that comes from elsewhere, while the options are read.
_OPTION = re.compile(r"(?:--|[—–]-?)[A-Za-z][\w-]*(?:=|\Z)")
_NAMES_SEATS = re.compile(r"[-—–](?:seats|search)\b", re.IGNORECASE)
_TAKES_TEXT = re.compile(r"(?:--|[—–]-?)(?:seats|search|lang)(?:=|\Z)", re.IGNORECASE)


def names_seats(words: list[str]) -> bool:
    """Whether reading these words needs the seats' labels."""
    return any(_NAMES_SEATS.search(word) for word in words)


def read_command(
    words: list[str], *, resuming: bool, labels: Sequence[str] = (), anyway: bool = False
) -> Command:
    """With `anyway`, a command that looks like a slip is taken all the same."""

    def read(text: str) -> Command:
        try:
            return parse(text, labels, in_terminal=True)
        except Doubt as doubt:
            if anyway:
                return doubt.command
            raise Refusal(f"{doubt} {_('To ask anyway, add --ask-anyway.')}") from None

    words = _with_values_quoted([decoded(word) for word in words])
    if resuming:
        command = read(" ".join([*words, _PLACEHOLDER]))
        if command.question != _PLACEHOLDER or command.options != Options(auto=command.options.auto):
            raise Refusal("--resume goes on with the question and the seats that the roundtable has.")
        return Command(options=command.options)
    if STDIN in words:
        command = read(" ".join(_PLACEHOLDER if word == STDIN else word for word in words))
        if command.question == _PLACEHOLDER:
            return Command(question=piped_question(), options=command.options)
    command = read(" ".join(words))
    if not (command.question or command.subcommand):
        raise Refusal('Ask something, as in: roundtable ask "Postgres or SQLite for a team of five?"')
    _refuse_stray_option(words, command.question)
    return command


def decoded(argument: str) -> str:
    """Bytes that are not UTF-8 reach Python as lone surrogates, which nothing could store."""
    return os.fsencode(argument).decode(errors="replace")


def _with_values_quoted(words: list[str]) -> list[str]:
    """The shell has taken the quotation marks off `--lang "Swiss German"`, and the parser needs them."""
    quoted = []
    for before, word in zip(["", *words], words, strict=False):
        name = _TAKES_TEXT.match(word)
        is_value = _TAKES_TEXT.fullmatch(before) and not word.endswith(("?", "？"))
        if " " in word and (name or is_value):
            start = name.end() if name else 0
            word = f'{word[:start]}"{word[start:]}"'
        quoted.append(word)
    return quoted


def _refuse_stray_option(words: list[str], question: str) -> None:
    """Beside a question in quotation marks, `--fiel` is a slip. Among bare words, `--force` is meant."""
    if not any(" " in word and word.strip() in question for word in words):
        return
    for word in reversed(words):
        if _OPTION.match(word) and f" {word} " in f" {question} " and question not in words:
            name = word.partition("=")[0]
            raise Refusal(
                f"{name} is not understood here. If it is part of the question, put it inside the quotes."
            )
