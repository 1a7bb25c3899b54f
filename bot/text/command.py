"""What a person typed after `/roundtable`: the question, the flags at either end, and likely slips."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from pydantic import AliasChoices, Field

from bot.core.errors import Refusal
from bot.core.i18n import N_, _
from bot.core.value import Value
from bot.options.names import COMMAS, QUOTED, split_names
from bot.text.languages import is_language
from bot.text.slips import is_likely_command
from bot.text.typed import is_blank

MAX_LANGUAGE_WORDS = 4

DASH = r"(?:--|[—–]-?)"  # Phones turn two hyphens into one long dash.
_FLAG = re.compile(rf"(?<!\S){DASH}([A-Za-z][A-Za-z0-9_-]*)(?=[=\s]|\Z)")

# A value holds no backtick and ends in no punctuation, so "Should we drop --search now?" stays a question.
_WORD = r"@?\w(?:[^\s,，`?？]*[^\s,，`?？.。!！:;)\"”'’])?"
_QUOTED = r"""["“'‘][^"“”'‘’`\n]+["”'’]"""
_AND = r"(?i:and|und|et|y|e|&|\+)"
_COMMA = rf"\s*[,，、](?!\s*{_AND}\s)\s*"
_NAMES = rf"{_WORD}(?:(?:{_COMMA}|\s+(?=@)){_WORD})*[,，]?"
_AND_NAMES = re.compile(rf"\s+{_AND}\s+({_NAMES})(?!\S)")
_OPENING = "[\"'“”‘„«「]"
_ITEM = rf"(?>{QUOTED}|(?!{_OPENING}|{DASH}[A-Za-z])[^\s{COMMAS}]+(?<![?？]))"
_ITEMS = rf"{_ITEM}(?:(?:\s*[{COMMAS}])+\s*{_ITEM})*[{COMMAS}]?"
# After the question, a list needs no quotation marks, since it can run to the next flag or the end.
_LAST_ITEMS = re.compile(rf"(?:=|\s++)(?!{_OPENING})((?:(?!\s{DASH}[A-Za-z])[^\n?？])+)")
_STRAY_LIST = re.compile(rf"(?<!\S){DASH}(options|criteria)(?:=|\s+)(?:{_OPENING}|[^\s{COMMAS}]+[{COMMAS}])")
_NEXT_WORD = re.compile(r"\s+(\S+)")

# Words that open a question in English, German, Spanish, French and Portuguese.
_QUESTION_WORDS = re.compile(
    r"(?:should|could|would|does|do|did|is|are|was|were|has|have)(?:n['’]t)?|shall|can|will|may|must|am"
    r"|(?:what|who|how|where)(?:['’]s)?|which|why|when|if|we|i|our|the|a|please|compare|review|explain"
    r"|soll(?:en|te|ten)?|ist|sind|kann|können|welche[rs]?|wie|warum|wann"
    r"|¿.*|debemos|deberíamos|qué|cuál|cómo|devons-nous|faut-il|est-ce|quel(?:le)?s?|comment|pourquoi"
    r"|devemos|qual|como|vale"
)

MAX_QUESTION = 12_000
MIN_PARTICIPANTS = 2
MAX_PARTICIPANTS = 5
DEFAULT_PARTICIPANTS = 3

USAGE = N_("""\
Usage: /roundtable QUESTION, with any flags before or after it
  --options "a,b"    Each seat chooses one of these
  --criteria "a,b"   Compare the options by these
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

_SUBCOMMANDS: dict[str, Subcommand] = {name: name for name in get_args(Subcommand)}
_SWITCH = {"": True, "true": True, "yes": True, "false": False, "no": False}

_LISTS = ("options", "criteria")
_EXAMPLES = {
    "options": '"Celery,Huey,RQ"',
    "criteria": '"cost,speed"',
    "seats": "Claude,GPT",
    "search": "Gemini",
    "participants": "3",
    "lang": "French",
}


def _value(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{pattern})(?!\S)")


# What may follow each flag's name.
_VALUES = {
    "options": _value(rf"(?:=|\s+)({_ITEMS})"),
    "criteria": _value(rf"(?:=|\s+)({_ITEMS})"),
    "seats": _value(rf"(?:=|\s+)({_QUOTED}|{_NAMES})"),
    "search": _value(rf"(?:=|\s+)({_QUOTED}|{_NAMES})"),
    "participants": _value(rf"(?:=|\s+)(-?{_WORD})"),
    "roles": _value(rf"(?:=|\s+(?=\d\d?(?!\S)))({_WORD})"),
    "lang": _value(rf"(?:=|\s+)({_QUOTED}|{_WORD})"),
    "auto": _value(rf"=({_WORD})"),
    "context": _value(rf"=({_WORD})"),
    "pictures": _value(rf"=({_WORD})"),
    "sealed": _value(rf"=({_WORD})"),
}

SLACK_FLAGS = tuple(_VALUES)
# The terminal has no channel with a standing context, and its `--context TEXT` is a flag of the `ask` command.
TERMINAL_FLAGS = tuple(name for name in _VALUES if name != "context")


class Setting(NamedTuple):
    """One flag as it was typed."""

    name: str
    value: str  # It may be empty.
    start: int  # The value's offset in the text that it was read from.
    end: int


def _take_leading(text: str, labels: Collection[str], names: Sequence[str]) -> tuple[list[Setting], str]:
    """The flags among `names` that stand in front, and the text after them. `labels` are normalized and case-folded."""
    settings = []
    position = 0
    for flag in _FLAG.finditer(text):
        if flag.start() < position:  # It is part of a value.
            continue
        if text[position : flag.start()].strip():
            break
        if flag[1].lower() not in names:
            raise Refusal(_unknown(flag[1], names))
        settings.append(_read(flag, text, labels))
        position = settings[-1].end
    return settings, text[position:].lstrip()


def _take_trailing(text: str, labels: Collection[str], names: Sequence[str]) -> tuple[list[Setting], str]:
    """The flags among `names` that stand at the end, and the text before them."""
    settings = []
    end = len(text)
    for flag in reversed(list(_FLAG.finditer(text))):
        if flag[1].lower() not in names:
            continue
        setting = _with_whole_list(_read(flag, text, labels), flag, text)
        if text[setting.end : end].strip():
            continue  # It may be part of the value of an earlier flag.
        settings.append(setting)
        end = flag.start()
    if text.count("```", 0, end) % 2:  # They stand in a code block that was left open.
        return [], text
    return settings[::-1], text[:end].rstrip()


def _read(flag: re.Match[str], text: str, labels: Collection[str]) -> Setting:
    """One flag with its value."""
    name = flag[1].lower()
    if not (value := _VALUES[name].match(text, flag.end())):
        end = flag.end() + text.startswith("=", flag.end())
        return Setting(name, "", end, end)
    if name in _LISTS:
        return Setting(name, value[1], *value.span(1))
    setting = Setting(name, value[1].strip("\"“”'‘’ "), *value.span(1))
    if setting.value != value[1]:  # Quotation marks say where it ends.
        return setting
    if name == "lang":
        return _with_whole_language(setting, text)
    return _with_more_labels(setting, text, labels) if name in ("seats", "search") else setting


def _with_whole_list(setting: Setting, flag: re.Match[str], text: str) -> Setting:
    """Extend the value of a flag after the question to names with spaces, as in `--options Oracle, SQL Server`."""
    items = _LAST_ITEMS.match(text, flag.end()) if setting.name in _LISTS else None
    if items and len(split_names(items[1])) > 1:
        return Setting(setting.name, items[1], *items.span(1))
    return setting


def _with_whole_language(setting: Setting, text: str) -> Setting:
    """Extend the value to the longest name of a language, such as "Brazilian Portuguese"."""
    end, words = setting.end, 1
    while words < MAX_LANGUAGE_WORDS and (word := _NEXT_WORD.match(text, end)):
        end, words = word.end(), words + 1
        if is_language(name := text[setting.start : end].rstrip(",:")):
            setting = setting._replace(value=" ".join(name.split()), end=end)
    return setting


def _with_more_labels(setting: Setting, text: str, labels: Collection[str]) -> Setting:
    """Extend the value to a seat after "and", and to seats after spaces if no question can start with them."""
    names, end = [setting.value], setting.end
    while (more := _AND_NAMES.match(text, end)) and split_labels(more[1])[0].casefold() in labels:
        names.append(more[1])
        end = more.end()
    setting = setting._replace(value=",".join(names), end=end)
    while (word := _NEXT_WORD.match(text, end)) and normalized_label(word[1]).casefold() in labels:
        names.append(word[1])
        end = word.end()
    if not word or _FLAG.match(text, word.start(1)):
        return setting._replace(value=",".join(names), end=end)
    return setting


def split_labels(value: str) -> list[str]:
    return [
        label for word in re.split(rf"[,，、]|\s(?=@)|\s{_AND}\s", value) if (label := normalized_label(word))
    ]


def normalized_label(word: str) -> str:
    """A label as the config holds it: "ë" is one character, however the keyboard wrote it."""
    return unicodedata.normalize("NFC", word.strip().removeprefix("@"))


def _unknown(name: str, names: Sequence[str]) -> str:
    close = [known for known in names if name.lower().startswith(known)]
    close = close or difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.7)
    sentences = [
        _("There is no flag --{name}.").format(name=name),
        _("Did you mean --{name}?").format(name=close[0])
        if close
        else _("The flags are {flags}.").format(flags=", ".join(f"--{known}" for known in names)),
        _("If it is part of your question, put it in backticks."),
    ]
    return " ".join(sentences)


def _opens_question(word: str, question: str) -> bool:
    """Whether the word after `--lang` is plainly the first of the question."""
    if word.islower() and is_language(word) and _starts_a_sentence(question):
        return False  # As in `--lang is Should we migrate?`, where it is the code for Icelandic.
    return bool(_QUESTION_WORDS.fullmatch(word.lower()))


def _may_open_question(word: str, question: str) -> bool:
    """Whether an unknown word after `--lang` reads on into the question, as in `--lang Kafka or NATS?`."""
    return word[0].isupper() and not _starts_a_sentence(question) and not is_language(word)


def _starts_a_sentence(text: str) -> bool:
    first = text.split(maxsplit=1)[0]
    return not first[0].islower() or bool(_QUESTION_WORDS.fullmatch(first))


class Flags(Value):
    """The flags of a command. A roundtable stores them."""

    # These two are as typed. A roundtable has them checked, in fields of its own.
    options: tuple[str, ...] = ()
    criteria: tuple[str, ...] = ()
    seats: tuple[str, ...] = ()
    search: tuple[str, ...] = ()
    participants: int | None = None
    auto: bool = False
    lang: str | None = None
    sealed: bool = False
    pictures: bool = False
    standing_context: bool = False  # It is typed as `--context`.

    def __str__(self) -> str:
        """The flags as they would be typed, such as `--seats Ann,Bob --auto`, but for the two that are shown apart."""
        words = []
        for field, value in self:
            name = "context" if field == "standing_context" else field
            if isinstance(value, tuple):
                value = ",".join(value)
            if value is True:
                words.append(f"--{name}")
            elif value and field not in _LISTS:
                words.append(f'--{name} "{value}"' if " " in str(value) else f"--{name} {value}")
        return " ".join(words)


class Command(Value):
    """A question with its flags, a subcommand, or neither if nothing was typed."""

    question: str = ""
    # A question that an earlier release held for its author has the flags under "options".
    flags: Flags = Field(default=Flags(), validation_alias=AliasChoices("flags", "options"))
    subcommand: Subcommand | None = None


class Doubt(Refusal):
    """The command can run, but is probably a slip. `command` is what runs if its author insists.

    Such a slip would start a public, paid roundtable.
    """

    def __init__(self, hint: str, command: Command) -> None:
        super().__init__(hint)
        self.command = command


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
    names = TERMINAL_FLAGS if in_terminal else SLACK_FLAGS
    leading, rest = _take_leading(text, known, names)
    trailing, question = _take_trailing(rest, known, names)
    command = _command(question, leading + trailing)
    if leading and leading[-1].name in _LISTS:
        _check_end_of_list(leading[-1], command)
    if stray := _STRAY_LIST.search(" ".join(question.split("`")[::2])):
        hint = _(
            "--{name} was not understood, and would be part of your question. "
            "Put it before or after the question, with its list in quotation marks."
        )
        raise Doubt(hint.format(name=stray[1]), command)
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
    flags = Flags()
    for setting in settings:
        flags = _apply(flags, setting.name, setting.value)
    if not question and flags.participants:
        raise _with_usage(_("A role panel needs a topic."))
    if not question:
        raise _with_usage(_("There are flags here, but no question."))
    check_question(question)
    return Command(question=question, flags=flags)


def _check_end_of_list(listed: Setting, command: Command) -> None:
    """Raise a `Doubt` if a list without quotation marks seems to run on into the question, or the other way."""
    if re.search(rf"{QUOTED}\Z", listed.value):
        return
    first, *following = command.question.split(maxsplit=4)[:4]
    last = split_names(listed.value)[-1].strip()
    runs_on = not _QUESTION_WORDS.fullmatch(first.lower()) and (
        first in ("and", "or")
        or last in ("and", "or")
        or any(re.search(f"[{COMMAS}]", word) for word in (first, *following[:2]))
        or any(
            len(word) > 1 and word.istitle() and _QUESTION_WORDS.fullmatch(word.lower()) for word in following
        )
    )
    if runs_on or (len(last) > 1 and _QUESTION_WORDS.fullmatch(last.lower())):
        hint = _(
            "The list after --{name} would end with “{last}”, and your question start with “{first}”. "
            "If that is wrong, put the list in quotation marks."
        )
        raise Doubt(hint.format(name=listed.name, last=last[:40], first=first[:40]), command)


def _check_language(text: str, language: Setting, others: list[Setting], command: Command) -> None:
    """Raise a `Doubt` if the word between `--lang` and the question seems to belong to the question."""
    word = text[language.start : language.end]
    if word != language.value or text[language.start - 1] == "=":
        return  # Quotation marks or an equals sign show that it is meant.
    if _opens_question(word, command.question):
        hint = _(
            "--lang needs a language, as in --lang French, and “{word}” seems to start your question. "
            "If you ask anyway, the question keeps that word, and the seats reply in its language."
        )
        whole = text[language.start : text.index(command.question, language.end) + len(command.question)]
        raise Doubt(hint.format(word=word[:40]), _command(whole, others))
    if _may_open_question(word, command.question):
        hint = _(
            "“{word}” is not a language that I know, and may be the start of your question. "
            "If you ask anyway, the question starts after it, and the seats are told to write in {word}."
        )
        raise Doubt(hint.format(word=word[:40]), command)


def _apply(flags: Flags, name: str, value: str) -> Flags:
    if not value and name in _EXAMPLES:
        hint = _("--{name} needs a value, as in --{name} {example}.").format(
            name=name, example=_EXAMPLES[name]
        )
        raise _with_usage(hint) if name == "participants" else Refusal(hint)
    match name:
        case "options" | "criteria":
            whole = value[1:-1] if re.match(QUOTED, value) and len(split_names(value)) == 1 else value
            return flags.model_copy(update={name: (*getattr(flags, name), *(split_names(whole) or [""]))})
        case "seats" | "search":
            return flags.model_copy(update={name: _add_labels(getattr(flags, name), value)})
        case "participants" | "roles":
            return flags.model_copy(update={"participants": _panel_size(value)})
        case "lang":
            return flags.model_copy(update={name: value})
    if value.lower() not in _SWITCH:
        raise Refusal(_("--{name} takes no value.").format(name=name))
    field = "standing_context" if name == "context" else name
    return flags.model_copy(update={field: _SWITCH[value.lower()]})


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
