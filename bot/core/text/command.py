"""What a person typed after `/roundtable`: options at either end, and between them the question as typed."""

import re
from collections.abc import Iterable
from typing import Literal

from bot.core.errors import Refusal
from bot.core.i18n import N_, _
from bot.core.text.command_options import (
    DASH,
    SLACK_OPTIONS,
    TERMINAL_OPTIONS,
    Setting,
    normalized_label,
    split_labels,
    take_leading,
    take_trailing,
)
from bot.core.text.command_slips import is_likely_command, may_open_question, opens_question
from bot.core.text.typed import is_blank
from bot.core.value import Value

MAX_QUESTION = 12_000
MIN_PARTICIPANTS = 2
MAX_PARTICIPANTS = 5
DEFAULT_PARTICIPANTS = 3

USAGE = N_("""\
Usage: /roundtable QUESTION, with any options before or after it
  --seats a,b        Only these seats
  --search a,b       These seats search the web
  --participants N   A role panel of {least} to {most}
  --roles            A role panel of {usual}
  --auto             No steering: go straight to the synthesis
  --lang X           Reply in this language
  --context          In Slack: give the seats the channel's standing context
  --pictures         Also send the pictures inside PDFs, Word files and slides
  --sealed           The team states its positions before it sees the answers
Also: /roundtable help, /roundtable seats, /roundtable list, /roundtable settings. With no text, a form opens.""")

Subcommand = Literal["help", "seats", "list", "settings"]


class Options(Value):
    """The options of a command. A roundtable stores them."""

    seats: tuple[str, ...] = ()
    search: tuple[str, ...] = ()
    participants: int | None = None
    auto: bool = False
    lang: str | None = None
    sealed: bool = False
    pictures: bool = False
    standing_context: bool = False  # It is typed as `--context`.

    def __str__(self) -> str:
        """The options as they would be typed, such as `--seats Ann,Bob --auto`. Empty if there are none."""
        words = []
        for field, value in self:
            name = "context" if field == "standing_context" else field
            if isinstance(value, tuple):
                value = ",".join(value)
            if value is True:
                words.append(f"--{name}")
            elif value:
                words.append(f'--{name} "{value}"' if " " in str(value) else f"--{name} {value}")
        return " ".join(words)


class Command(Value):
    """A question with its options, a subcommand, or neither if nothing was typed."""

    question: str = ""
    options: Options = Options()
    subcommand: Subcommand | None = None


class Doubt(Refusal):
    """The command can run, but is probably a slip. `command` is what runs if its author insists."""

    def __init__(self, hint: str, command: Command) -> None:
        super().__init__(hint)
        self.command = command


_SUBCOMMANDS: dict[str, Subcommand] = {
    "help": "help",
    "seats": "seats",
    "list": "list",
    "settings": "settings",
}
_SWITCH = {"": True, "true": True, "yes": True, "false": False, "no": False}

_EXAMPLES = {"seats": "Claude,GPT", "search": "Gemini", "participants": "3", "lang": "French"}


def parse(text: str, labels: Iterable[str] = (), *, in_terminal: bool = False) -> Command:
    """Read a command whose Slack encoding is already undone. `labels` are those of the seats that it may name.

    Raises `Refusal` with a hint, which is a `Doubt` if the person may go ahead anyway.
    """
    text = text.strip()
    if not text:
        return Command()
    subcommand = _SUBCOMMANDS.get(re.sub(rf"^{DASH}(?=help)", "", text.lower()))
    if subcommand and not (in_terminal and subcommand == "settings"):
        return Command(subcommand=subcommand)
    if is_likely_command(text):
        hint = _(
            "“{text}” is not a command. There are only help, seats and list, and in Slack settings: any other text "
            "is put to the seats as a question, which costs money. Seats and limits are set in roundtable.toml."
        )
        raise Doubt(hint.format(text=" ".join(text.split())[:80]), _command(text, []))

    known = {normalized_label(label).casefold() for label in labels}
    names = TERMINAL_OPTIONS if in_terminal else SLACK_OPTIONS
    leading, rest = take_leading(text, known, names)
    trailing, question = take_trailing(rest, known, names)
    command = _command(question, leading + trailing)
    if leading and leading[-1].name == "lang":
        _check_language(text, leading[-1], leading[:-1] + trailing, command)
    if (
        known
        and leading
        and leading[-1].name in ("seats", "search")
        and (stray := re.match(r"(?:and|&) (\S+)", question))
    ):
        hint = _("There is no seat called {name}, so your question would start with “{start}”.")
        raise Doubt(hint.format(name=stray[1][:40], start=stray[0][:44]), command)
    return command


def check_question(text: str) -> None:
    """Refuse a question that is blank or too long. A question is never cut."""
    if is_blank(text):
        raise Refusal(_("The question is empty, or holds only spaces."))
    if len(text) > MAX_QUESTION:
        problem = _(
            "The question has {length:,} characters, and the limit is {limit:,}. "
            "Shorten it, and give the long part as a file or a link."
        )
        raise Refusal(problem.format(length=len(text), limit=MAX_QUESTION))


def _command(question: str, settings: list[Setting]) -> Command:
    options = Options()
    for setting in settings:
        options = _apply(options, setting.name, setting.value)
    if not question and options.participants:
        raise _with_usage(_("A role panel needs a topic."))
    if not question:
        raise _with_usage(_("There are options here, but no question."))
    check_question(question)
    return Command(question=question, options=options)


def _check_language(text: str, language: Setting, others: list[Setting], command: Command) -> None:
    """Raise a `Doubt` if the word between `--lang` and the question seems to belong to the question."""
    word = text[language.start : language.end]
    if word != language.value or text[language.start - 1] == "=":
        return  # Quotation marks or an equals sign show that it is meant.
    if opens_question(word, command.question):
        hint = _(
            "--lang needs a language, as in --lang French, and “{word}” seems to start your question. "
            "If you ask anyway, the question keeps that word, and the seats reply in its language."
        )
        whole = text[language.start : text.index(command.question, language.end) + len(command.question)]
        raise Doubt(hint.format(word=word[:40]), _command(whole, others))
    if may_open_question(word, command.question):
        hint = _(
            "“{word}” is not a language that I know, and may be the start of your question. "
            "If you ask anyway, the question starts after it, and the seats are told to write in {word}."
        )
        raise Doubt(hint.format(word=word[:40]), command)


def _apply(options: Options, name: str, value: str) -> Options:
    if not value and name in _EXAMPLES:
        hint = _("--{name} needs a value, as in --{name} {example}.").format(
            name=name, example=_EXAMPLES[name]
        )
        raise _with_usage(hint) if name == "participants" else Refusal(hint)
    match name:
        case "seats" | "search":
            return options.model_copy(update={name: _add_labels(getattr(options, name), value)})
        case "participants" | "roles":
            return options.model_copy(update={"participants": _panel_size(value)})
        case "lang":
            return options.model_copy(update={name: value})
    if value.lower() not in _SWITCH:
        raise Refusal(_("--{name} takes no value.").format(name=name))
    field = "standing_context" if name == "context" else name
    return options.model_copy(update={field: _SWITCH[value.lower()]})


def _add_labels(known: tuple[str, ...], value: str) -> tuple[str, ...]:
    labels: dict[str, str] = {}
    for label in (*known, *split_labels(value)):
        labels.setdefault(label.casefold(), label)
    return tuple(labels.values())


def _panel_size(value: str) -> int:
    if not value:
        return DEFAULT_PARTICIPANTS
    if re.fullmatch(r"\d\d?", value) and MIN_PARTICIPANTS <= int(value) <= MAX_PARTICIPANTS:
        return int(value)
    problem = _("A role panel has {least} to {most} participants.")
    raise _with_usage(problem.format(least=MIN_PARTICIPANTS, most=MAX_PARTICIPANTS))


def _with_usage(problem: str) -> Refusal:
    usage = _(USAGE).format(least=MIN_PARTICIPANTS, most=MAX_PARTICIPANTS, usual=DEFAULT_PARTICIPANTS)
    return Refusal(f"{problem}\n\n{usage}")
