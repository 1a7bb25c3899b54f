"""Finding the options at either end of a command, and where the value of each ends."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import NamedTuple

from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.text.language_names import is_language

MAX_LANGUAGE_WORDS = 4

DASH = r"(?:--|[—–]-?)"  # Phones turn two hyphens into one long dash.
_OPTION = re.compile(rf"(?<!\S){DASH}([A-Za-z][A-Za-z0-9_-]*)(?=[=\s]|\Z)")

# A value holds no backtick and ends in no punctuation, so "Should we drop --search now?" stays a question.
_WORD = r"@?\w(?:[^\s,，`?？]*[^\s,，`?？.。!！:;)\"”'’])?"
_QUOTED = r"""["“'‘][^"“”'‘’`\n]+["”'’]"""
_AND = r"(?i:and|und|et|y|e|&|\+)"
_COMMA = rf"\s*[,，、](?!\s*{_AND}\s)\s*"
_NAMES = rf"{_WORD}(?:(?:{_COMMA}|\s+(?=@)){_WORD})*[,，]?"
_AND_NAMES = re.compile(rf"\s+{_AND}\s+({_NAMES})(?!\S)")
_NEXT_WORD = re.compile(r"\s+(\S+)")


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
    "context": _value(rf"=({_WORD})"),
    "pictures": _value(rf"=({_WORD})"),
    "sealed": _value(rf"=({_WORD})"),
}

SLACK_OPTIONS = tuple(_VALUES)
# The terminal has no channel with a standing context, and its `--context TEXT` is a flag of the `ask` command.
TERMINAL_OPTIONS = tuple(name for name in _VALUES if name != "context")


class Setting(NamedTuple):
    """One option as it was typed."""

    name: str
    value: str  # It may be empty.
    start: int  # The value's offset in the text that it was read from.
    end: int


def take_leading(text: str, labels: Collection[str], names: Sequence[str]) -> tuple[list[Setting], str]:
    """The options among `names` that stand in front, and the text after them. `labels` are normalized and case-folded."""
    settings = []
    position = 0
    for option in _OPTION.finditer(text):
        if text[position : option.start()].strip():
            break
        if option[1].lower() not in names:
            raise Refusal(_unknown(option[1], names))
        settings.append(_read(option, text, labels))
        position = settings[-1].end
    return settings, text[position:].lstrip()


def take_trailing(text: str, labels: Collection[str], names: Sequence[str]) -> tuple[list[Setting], str]:
    """The options among `names` that stand at the end, and the text before them."""
    settings = []
    end = len(text)
    for option in reversed(list(_OPTION.finditer(text))):
        if option[1].lower() not in names:
            break
        setting = _read(option, text, labels)
        if text[setting.end : end].strip():
            break
        settings.append(setting)
        end = option.start()
    if text.count("```", 0, end) % 2:  # They stand in a code block that was left open.
        return [], text
    return settings[::-1], text[:end].rstrip()


def _read(option: re.Match[str], text: str, labels: Collection[str]) -> Setting:
    """One option with its value."""
    name = option[1].lower()
    if not (value := _VALUES[name].match(text, option.end())):
        end = option.end() + text.startswith("=", option.end())
        return Setting(name, "", end, end)
    setting = Setting(name, value[1].strip("\"“”'‘’ "), *value.span(1))
    if setting.value != value[1]:  # Quotation marks say where it ends.
        return setting
    if name == "lang":
        return _with_whole_language(setting, text)
    return _with_more_labels(setting, text, labels) if name in ("seats", "search") else setting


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
    if not word or _OPTION.match(text, word.start(1)):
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
        _("There is no option --{name}.").format(name=name),
        _("Did you mean --{name}?").format(name=close[0])
        if close
        else _("The options are {options}.").format(options=", ".join(f"--{known}" for known in names)),
        _("If it is part of your question, put it in backticks."),
    ]
    return " ".join(sentences)
