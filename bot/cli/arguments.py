"""What `ask` is given: the words after it, and what is piped into it."""

import errno
import os
import re
import select
import sys
from collections.abc import Sequence

from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.documents.model import MAX_BYTES
from bot.options.names import checked_criteria, checked_options, split_names
from bot.text.command import Command, Doubt, Flags, check_question, parse
from bot.text.decoding import decode_text
from bot.text.typed import trimmed

FIRST_BYTE_S = 3  # CI and agents leave a pipe open on which nothing ever comes.
NEXT_BYTE_S = 15
CHUNK_BYTES = 1 << 16

STDIN = "-"

_PLACEHOLDER = "…"  # Stands for a question that comes from elsewhere, while the flags are read.
_FLAG = re.compile(r"(?:--|[—–]-?)[A-Za-z][\w-]*(?:=|\Z)")
_NAMES_SEATS = re.compile(r"[-—–](?:seats|search)\b", re.IGNORECASE)
_TAKES_TEXT = re.compile(r"(?:--|[—–]-?)(?:options|criteria|seats|search|lang)(?:=|\Z)", re.IGNORECASE)


def piped_question() -> str:
    decoded = decode_text(_read(None))
    if decoded is None:
        raise Refusal("Standard input is not text, so there is no question.")
    if not (question := trimmed(decoded.text)):
        raise Refusal("Standard input is empty, so there is no question.")
    check_question(question)
    return question


def piped_source(*, was_asked_for: bool) -> bytes:
    """Empty if nothing was piped in. Only a source that was asked for, with `--file -`, is awaited for ever."""
    if was_asked_for:
        if not (data := _read(None)).strip():
            raise Refusal("Standard input is empty, so --file - has nothing to read.")
        return data
    if sys.stdin and sys.stdin.isatty():
        return b""
    if not _has_input(FIRST_BYTE_S):
        print(
            f"Nothing came on standard input in {FIRST_BYTE_S} s, so it is not read. To wait for it, add --file -",
            file=sys.stderr,
        )
        return b""
    data = _read(NEXT_BYTE_S)
    return data if data.strip() else b""


def _read(max_silence_s: float | None) -> bytes:
    data = bytearray()
    while _has_input(max_silence_s):
        if not (chunk := _next_chunk()):
            return bytes(data)
        data += chunk
        if len(data) > MAX_BYTES:
            raise Refusal(
                f"Standard input holds more than {MAX_BYTES >> 20} MB. Give only the part that matters."
            )
    raise Refusal(
        f"Standard input fell silent for {max_silence_s} s before its end. To wait for the rest, add --file -"
    )


def _next_chunk() -> bytes:
    try:
        return os.read(sys.stdin.fileno(), CHUNK_BYTES) if sys.stdin else b""
    except OSError as error:
        if error.errno == errno.EBADF:  # This is how nohup shuts it.
            return b""
        raise Refusal(f"Cannot read standard input: {error.strerror}.") from None


def _has_input(timeout_s: float | None) -> bool:
    """The end of the input counts too."""
    if sys.stdin is None:
        return True
    readable, _, _ = select.select([sys.stdin], [], [], timeout_s)
    return bool(readable)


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
        if command.question != _PLACEHOLDER or command.flags != Flags(auto=command.flags.auto):
            raise Refusal("--resume goes on with the question and the seats that the roundtable has.")
        return Command(flags=command.flags)
    if STDIN in words:
        command = read(" ".join(_PLACEHOLDER if word == STDIN else word for word in words))
        if command.question == _PLACEHOLDER:
            return Command(question=piped_question(), flags=command.flags)
    command = read(" ".join(words))
    if not (command.question or command.subcommand):
        raise Refusal('Ask something, as in: roundtable ask "Postgres or SQLite for a team of five?"')
    _refuse_stray_flag(words, command.question)
    return command


def with_lists(command: Command, options: list[str], criteria: list[str]) -> Command:
    """The command with the values of `--options` and `--criteria`, whose ends the shell has made plain."""

    def names(values: list[str]) -> list[str]:
        return [name for value in values for name in split_names(decoded(value)) or [""]]

    lists = {
        "options": checked_options([*command.flags.options, *names(options)]),
        "criteria": checked_criteria([*command.flags.criteria, *names(criteria)]),
    }
    return command.model_copy(update={"flags": command.flags.model_copy(update=lists)})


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


def _refuse_stray_flag(words: list[str], question: str) -> None:
    """Beside a question in quotation marks, `--fiel` is a slip. Among bare words, `--force` is meant."""
    if not any(" " in word and word.strip() in question for word in words):
        return
    for word in reversed(words):
        if _FLAG.match(word) and f" {word} " in f" {question} " and question not in words:
            name = word.partition("=")[0]
            raise Refusal(
                f"{name} is not understood here. If it is part of the question, put it inside the quotes."
            )
