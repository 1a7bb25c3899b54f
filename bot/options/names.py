"""The names of options and criteria: splitting a typed list, checking it, and telling when two are the same."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from bot.core.errors import Refusal
from bot.core.formatting import shorten
from bot.core.i18n import _
from bot.text.credentials import redact
from bot.text.plain_text import hide_inline_markup, one_line
from bot.text.typed import is_blank

MIN_OPTIONS = 2
MAX_OPTIONS = 8
MAX_CRITERIA = 6
MAX_NAME_CHARS = 75  # What an item in Slack's menus holds.

NONE_FITS_WORDS = "none fits"  # What the seats are told to write, in English whatever their language.

# Keyboards and models write these signs in several ways.
PLAIN_SIGNS = str.maketrans("‘’“”„«»「」‐‑–—。", "''" + '"' * 7 + "----.")

COMMAS = ",，、،"
# A mark closes a quotation only at the end of a word, so "Don’t" may stand inside one.
QUOTED = r"""(?:["“”„«「][^\n]{0,2000}?["“”»」]|['‘][^\n]{0,2000}?['’])""" + rf"(?=[\s{COMMAS}]|\Z)"
_IN_BRACKETS = r"[(（][^()（）]*[)）]"
_THOUSANDS = r"(?<=\d),\d{3}\b"


def split_names(typed: str) -> list[str]:
    """One name to a line, or else between commas. A comma in quotation marks or brackets is part of a name."""
    if len(lines := [line for line in typed.splitlines() if line.strip()]) != 1:
        return [re.sub(r"^\s*[-*•]\s", "", line) for line in lines]
    # "100,200,300" is three names, and "1,000 users, 2,000 users" is two.
    kept = f"{_IN_BRACKETS}|{_THOUSANDS}" if ", " in typed else _IN_BRACKETS
    name = rf"\s*(?:(?P<quoted>{QUOTED})\s*|(?P<bare>(?:{kept}|[^{COMMAS}])*))[{COMMAS}]"
    return [
        each["quoted"][1:-1] if each["quoted"] else each["bare"] for each in re.finditer(name, f"{lines[0]},")
    ]


def name_key(name: str) -> str:
    """A name apart from its case, its markup, quotation marks around it and a closing full stop."""
    # Twice, because `__init__` in backticks must come to the same as without them.
    words = one_line(hide_inline_markup(one_line(hide_inline_markup(name))))
    plain = unicodedata.normalize("NFC", words.casefold()).translate(PLAIN_SIGNS)
    return plain if plain.endswith("..") else plain.removesuffix(".").strip("\"' ").removesuffix(".")


def checked_options(typed: Iterable[str]) -> tuple[str, ...]:
    names = tuple(map(one_line, typed))
    if names and not MIN_OPTIONS <= len(names) <= MAX_OPTIONS:
        problem = _('Name {least} to {most} options, as in "Celery, Django Q, RQ". You named {count}.')
        raise Refusal(problem.format(least=MIN_OPTIONS, most=MAX_OPTIONS, count=len(names)))
    _check_each(names, if_empty=_("Option {number} is empty."))
    if reserved := [name for name in names if name_key(name) in (NONE_FITS_WORDS, "no choice")]:
        raise Refusal(
            _("Leave “{name}” out of the options: a seat can always say that.").format(name=reserved[0])
        )
    return names


def checked_criteria(typed: Iterable[str]) -> tuple[str, ...]:
    names = tuple(map(one_line, typed))
    if len(names) > MAX_CRITERIA:
        problem = _("Name at most {most} criteria. You named {count}.")
        raise Refusal(problem.format(most=MAX_CRITERIA, count=len(names)))
    _check_each(names, if_empty=_("Criterion {number} is empty."))
    return names


def _check_each(names: tuple[str, ...], *, if_empty: str) -> None:
    seen = set()
    for number, name in enumerate(names, 1):
        shown = shorten(redact(name), 40)
        length = len(name.encode("utf-16-le", "surrogatepass")) // 2  # An emoji counts twice in Slack.
        if length > MAX_NAME_CHARS:
            problem = _(
                "“{name}” is longer than {limit} characters. Give it a short name, and explain it in the question."
            )
            raise Refusal(problem.format(name=shown, limit=MAX_NAME_CHARS))
        if is_blank(key := name_key(name)):
            raise Refusal(if_empty.format(number=number))
        if key in seen:
            problem = _("“{name}” is named twice. Names must differ in more than case and markup.")
            raise Refusal(problem.format(name=shown))
        seen.add(key)


def required_option(options: Sequence[str], typed: str) -> str:
    """The option that `--require` names, as the asker wrote it."""
    if not options:
        raise Refusal(_("--require needs options, as in --options approve,block --require approve."))
    for option in options:
        if name_key(option) == name_key(typed):
            return option
    problem = _("--require names “{name}”, which is not among the options: {options}.")
    raise Refusal(redact(problem.format(name=shorten(redact(typed), 40), options=", ".join(options))))
