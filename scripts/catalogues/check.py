"""What can be wrong with a translation: its placeholders, its markup or its length."""

import re
from collections import Counter
from collections.abc import Iterator
from string import Formatter

from babel.messages.catalog import Catalog, Message
from babel.messages.pofile import read_po

from bot.core.i18n import catalogue_path

_LIMIT = re.compile(r"At most (\d+) characters")
_CODE = re.compile(r"`[^`]*`")
_OPTION = re.compile(r"(?<![a-z-])--[a-z][a-z-]*|/roundtable|/invite")
_MARKS = re.compile(r"\*+|[`<>|\[\]\n]|&\w+;|:[a-z_]+:")
_PLACEHOLDER = re.compile(r"\{[^{}]*\}")
# Slack shows the asterisks of bold text that touches a letter, or that starts or ends with a space.
_BOLD = re.compile(r"(?<![\w*])\*[^*\s](?:[^*\n]*[^*\s])?\*(?![\w*])")


def read_catalogue(locale: str) -> Catalog:
    with catalogue_path(locale).open("rb") as file:
        return read_po(file, locale=locale, abort_invalid=True)


def is_translated(message: Message | None) -> bool:
    return message is not None and not message.fuzzy and all(_forms(message.string))


def missing(catalogue: Catalog, template: Catalog) -> list[Message]:
    """The messages of the source that this catalogue lacks, leaves empty or marks as fuzzy."""
    return [each for each in template if each.id and not is_translated(catalogue.get(each.id, each.context))]


def problems(catalogue: Catalog, template: Catalog) -> Iterator[str]:
    """The limits are taken from the template, so a message that has moved into a title is checked as one."""
    for source in template:
        message = catalogue.get(source.id, source.context)
        if source.id and is_translated(message):
            for translation in _forms(message.string):
                yield from (
                    f"{each}: {translation!r} for {source.id!r}" for each in faults(source, translation)
                )


def faults(source: Message, translation: str) -> Iterator[str]:
    singular, english = _forms(source.id)[0], _forms(source.id)[-1]
    try:
        fields = _fields(translation)
    except ValueError:
        yield "a brace is not matched"
        return
    # One form of a plural may spell its number out, as English does in "saw the picture".
    needed = _fields(singular) & _fields(english)
    if not needed <= fields <= _fields(singular) | _fields(english):
        yield "the placeholders differ"
    if _markup(translation) not in (_markup(singular), _markup(english)):
        yield "the markup, an option or a line break differs"
    elif len(_BOLD.findall(translation)) < len(_BOLD.findall(english)):
        yield "*bold* needs a space or punctuation outside each asterisk, and none inside"
    if english.endswith(" ") and not translation.endswith((" ", "：", "；", "、", "？")):
        yield "the final space is missing"
    limits = [int(limit) for limit in _LIMIT.findall(" ".join(source.auto_comments))]
    if limits and len(translation) > min(limits):
        yield f"Slack takes at most {min(limits)} characters here"


def _forms(text: str | tuple[str, ...] | list[str] | None) -> tuple[str, ...]:
    return tuple(text) if isinstance(text, tuple | list) else (text or "",)


def _fields(text: str) -> set[tuple[str, str | None, str | None]]:
    return {
        (name, spec, conversion)
        for _text, name, spec, conversion in Formatter().parse(text)
        if name is not None
    }


def _markup(text: str) -> Counter[str]:
    prose = _PLACEHOLDER.sub("", _CODE.sub("``", text))
    return Counter([*_MARKS.findall(prose), *_OPTION.findall(text)])
