"""What a person typed after `/roundtable`: options at either end, and between them the question as typed."""

import difflib
import re
from typing import Literal

from bot.core.errors import Refusal
from bot.core.value import Value

MAX_QUESTION = 12_000
MIN_PARTICIPANTS = 2
MAX_PARTICIPANTS = 5
DEFAULT_PARTICIPANTS = 3

USAGE = f"""\
Usage: /roundtable QUESTION, with any options before or after it
  --seats a,b        Only these seats
  --search a,b       These seats search the web
  --participants N   A role panel of {MIN_PARTICIPANTS} to {MAX_PARTICIPANTS}
  --roles            A role panel of {DEFAULT_PARTICIPANTS}
  --auto             No steering: go straight to the synthesis
  --lang X           Reply in this language
  --sealed           The team states its positions before it sees the answers
Also: /roundtable help, /roundtable seats, /roundtable list. With no text, a form opens."""

Subcommand = Literal["help", "seats", "list"]


class Options(Value):
    seats: tuple[str, ...] = ()
    search: tuple[str, ...] = ()
    participants: int | None = None
    auto: bool = False
    lang: str | None = None
    sealed: bool = False


class Command(Value):
    question: str = ""
    options: Options = Options()
    subcommand: Subcommand | None = None


_SUBCOMMANDS: dict[str, Subcommand] = {"help": "help", "seats": "seats", "list": "list"}
_SWITCH = {"": True, "true": True, "yes": True, "false": False, "no": False}

_DASH = r"(?:--|[—–]-?)"  # Phones turn two hyphens into one long dash.
_OPTION = re.compile(rf"(?<!\S){_DASH}([A-Za-z][A-Za-z0-9_-]*)(?=[=\s]|\Z)")

# A value holds no backtick and ends in no punctuation, so "Should we drop --search now?" stays a question.
_WORD = r"@?\w(?:[^\s,，`?？]*[^\s,，`?？.。!！:;)\"”'’])?"
_QUOTED = r"""["“'‘][^"“”'‘’`\n]+["”'’]"""
_NAMES = rf"{_WORD}(?:(?:\s*[,，]\s*|\s+(?=@)){_WORD})*[,，]?"


def _value(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{pattern})(?!\S)")


# What may follow each option's name.
_VALUES = {
    "seats": _value(rf"(?:=|\s+)({_QUOTED}|{_NAMES})"),
    "search": _value(rf"(?:=|\s+)({_QUOTED}|{_NAMES})"),
    "participants": _value(rf"(?:=|\s+)(-?{_WORD})"),
    "roles": _value(rf"(?:=|\s+(?=\d\d?(?!\S)))({_WORD})"),
    "lang": _value(rf"(?:=|\s+)({_QUOTED}|{_WORD})"),
    "auto": _value(rf"=({_WORD})"),
    "sealed": _value(rf"=({_WORD})"),
}
_EXAMPLES = {"seats": "Claude,GPT", "search": "Gemini", "participants": "3", "lang": "French"}

_Setting = tuple[str, str]  # An option's name and its value, which may be empty.


def parse(text: str) -> Command:
    """Read a command whose Slack encoding is already undone. Raises `Refusal` with a hint."""
    text = text.strip()
    if not text:
        return Command()
    if subcommand := _SUBCOMMANDS.get(re.sub(rf"^{_DASH}(?=help)", "", text.lower())):
        return Command(subcommand=subcommand)

    leading, rest = _take_leading(text)
    trailing, question = _take_trailing(rest)
    options = Options()
    for name, value in leading + trailing:
        options = _apply(options, name, value)

    if not question and options.participants:
        raise Refusal(f"A role panel needs a topic.\n\n{USAGE}")
    if not question:
        raise Refusal(f"There are options here, but no question.\n\n{USAGE}")
    check_question(question)
    return Command(question=question, options=options)


def check_question(text: str) -> None:
    """Refuse a question that is too long. A question is never cut."""
    if len(text) > MAX_QUESTION:
        raise Refusal(
            f"The question has {len(text):,} characters, and the limit is {MAX_QUESTION:,}. "
            "Shorten it, and give the long part as a file or a link."
        )


def _take_leading(text: str) -> tuple[list[_Setting], str]:
    settings = []
    position = 0
    for option in _OPTION.finditer(text):
        if text[position : option.start()].strip():
            break
        if option[1].lower() not in _VALUES:
            raise Refusal(_unknown(option[1]))
        setting, position = _read(option, text)
        settings.append(setting)
    return settings, text[position:].lstrip()


def _take_trailing(text: str) -> tuple[list[_Setting], str]:
    settings = []
    end = len(text)
    for option in reversed(list(_OPTION.finditer(text))):
        if option[1].lower() not in _VALUES:
            break
        setting, position = _read(option, text)
        if text[position:end].strip():
            break
        settings.append(setting)
        end = option.start()
    if text.count("```", 0, end) % 2:  # They stand in a code block that was left open.
        return [], text
    return settings[::-1], text[:end].rstrip()


def _read(option: re.Match[str], text: str) -> tuple[_Setting, int]:
    """One option with its value, and where it ends."""
    name = option[1].lower()
    if value := _VALUES[name].match(text, option.end()):
        return (name, value[1].strip("\"“”'‘’ ")), value.end()
    return (name, ""), option.end() + text.startswith("=", option.end())


def _apply(options: Options, name: str, value: str) -> Options:
    if not value and name in _EXAMPLES:
        hint = f"--{name} needs a value, as in --{name} {_EXAMPLES[name]}."
        raise Refusal(f"{hint}\n\n{USAGE}" if name == "participants" else hint)
    match name:
        case "seats" | "search":
            return options.model_copy(update={name: _add_labels(getattr(options, name), value)})
        case "participants" | "roles":
            return options.model_copy(update={"participants": _panel_size(value)})
        case "lang":
            return options.model_copy(update={name: value})
    if value.lower() not in _SWITCH:
        raise Refusal(f"--{name} takes no value.")
    return options.model_copy(update={name: _SWITCH[value.lower()]})


def _add_labels(known: tuple[str, ...], value: str) -> tuple[str, ...]:
    labels: dict[str, str] = {}
    for word in (*known, *re.split(r"[,，]|\s(?=@)", value)):
        if label := word.strip().removeprefix("@"):
            labels.setdefault(label.casefold(), label)
    return tuple(labels.values())


def _panel_size(value: str) -> int:
    if not value:
        return DEFAULT_PARTICIPANTS
    if re.fullmatch(r"\d\d?", value) and MIN_PARTICIPANTS <= int(value) <= MAX_PARTICIPANTS:
        return int(value)
    raise Refusal(f"A role panel has {MIN_PARTICIPANTS} to {MAX_PARTICIPANTS} participants.\n\n{USAGE}")


def _unknown(name: str) -> str:
    close = [known for known in _VALUES if name.lower().startswith(known)]
    close = close or difflib.get_close_matches(name.lower(), _VALUES, n=1, cutoff=0.7)
    advice = f"Did you mean --{close[0]}?" if close else f"The options are --{', --'.join(_VALUES)}."
    return f"There is no option --{name}. {advice} If it is part of your question, put it in backticks."
