"""The forms that the Host and the seats fill in, as JSON Schemas and as words.

A weak model copies whatever it is shown, so it is shown no sample and no empty form: each part is described
by a question. `is_copied` finds what it copies all the same. The schemas allow no empty item, and each provider
gets as much of that as it can enforce.
"""

import re
import tomllib
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from bot.text.templates import template

Schema = dict[str, Any]

REQUIRED = ("agreements", "divergences", "recommendation")
COPIED_SHARE = 0.6  # A text is a copy if this share of its three-word runs is in the form.
# On a server of one's own, these stop a weak model that would go on for ever.
MAX_ITEMS = 8
MAX_TOPICS = 4
MAX_ASSUMPTIONS = 3
MAX_QUESTIONS = 3
NO_SENTENCE = "none"

# A weak model that may open a text with "[" writes a sentence number there, and no words.
TEXT: Schema = {"type": "string", "pattern": r'^[^\["\\].*$'}
OPTIONAL_TEXT: Schema = {"type": "string"}
TRUTH: Schema = {"type": "boolean"}


def fields(**properties: Schema) -> Schema:
    """Strict modes require every field, and allow no other."""
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def list_of(item: Schema, *, least: int = 0, most: int = MAX_ITEMS) -> Schema:
    return {"type": "array", "items": item, "maxItems": most} | ({"minItems": least} if least else {})


def sentence_number(numbers: Iterable[str]) -> Schema:
    choices = list(numbers)
    pattern = f"^([A-Z][0-9]+|{NO_SENTENCE})$" if NO_SENTENCE in choices else "^[A-Z][0-9]+$"
    return {"type": "string", "pattern": pattern} | ({"enum": choices} if choices else {})


def claim(numbers: Iterable[str], **more: Schema) -> Schema:
    """The Host cites before it words a claim, which keeps a weak one to what was said."""
    return fields(cites=list_of(sentence_number(numbers), least=1), **more, point=TEXT)


def item_number(count: int) -> Schema:
    return {"type": "string", "pattern": "^[0-9]+$", "enum": [str(each + 1) for each in range(count)]}


BRIEF_FORM = fields(decision=TEXT, options=list_of(TEXT), criteria=list_of(TEXT), constraints=list_of(TEXT))


def host_parts(
    numbers: Collection[str], later: Iterable[str], verdict_choices: Mapping[str, Iterable[str]]
) -> dict[str, Schema]:
    """The synthesis's own parts of the form, in the order in which it writes them.

    `numbers` are all sentences that it may cite, and `later` those of the response rounds. `verdict_choices`
    holds, by a seat's letter, the choices for that seat's verdict.
    """
    point = claim(numbers)
    verdicts = {letter: sentence_number(each) for letter, each in verdict_choices.items()}
    return {
        "verdicts": fields(**verdicts),
        "divergences": list_of(
            fields(topic=TEXT, sides=list_of(point, least=2), settle=TEXT), most=MAX_TOPICS
        ),
        "agreements": list_of(point, most=MAX_TOPICS),
        "lone_points": list_of(point),
        "changes": list_of(sentence_number(later)),
        "misreadings": list_of(claim(numbers, source_quote=TEXT)),
        "assumptions": list_of(point, most=MAX_ASSUMPTIONS),
        "open_questions": list_of(TEXT, most=MAX_QUESTIONS),
        "recommendation": TEXT,
        "needs_answers": TRUTH,
        "references": list_of(fields(cited=TEXT, why=TEXT)),
        "headings": list_of(fields(english=TEXT, translation=TEXT), most=30),
    }


def repairs_part(numbers: Iterable[str], count: int, *, with_sources: bool) -> Schema:
    repair = {"number": item_number(count), "holds": TRUTH, "cites": list_of(sentence_number(numbers))}
    if with_sources:
        repair["source_quote"] = OPTIONAL_TEXT
    return list_of(fields(**repair), most=count)


def described(names: Iterable[str]) -> str:
    """The shape of each of these parts, and the question that it answers."""
    return "\n".join(f'- "{name}": {questions()[name]}' for name in names)


def is_copied(text: str) -> bool:
    """Whether a text only repeats the Host's instructions, word for word or nearly so."""
    runs = _runs(text)
    is_near_copy = len(runs) > 1 and len(runs & _instruction_runs()) >= COPIED_SHARE * len(runs)
    placeholders = {"...", "…", "string", "text", "point", "topic", "settle", "why", *questions()}
    return is_near_copy or text.strip().lower() in placeholders


@cache
def questions() -> dict[str, str]:
    return tomllib.loads(files(__package__).joinpath("templates/host-form.toml").read_text(encoding="utf-8"))


@cache
def _instruction_runs() -> set[tuple[str, ...]]:
    texts = [
        *map(
            template, ("synthesis/host", "synthesis/host-decided", "synthesis/host-reply", "synthesis/repair")
        ),
        *questions().values(),
    ]
    return set().union(*map(_runs, texts))


def _runs(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return set(zip(words, words[1:], words[2:], strict=False))
