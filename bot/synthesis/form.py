"""The forms that the Host and the seats fill in: as JSON Schemas, as words, and as models really fill them in.

A weak model copies whatever it is shown, so it is shown no sample and no empty form: each part is described
by a question. `is_copied` finds what it copies all the same. The schemas allow no empty item, and each provider
gets as much of that as it can enforce.
"""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, TypeVar

import json_repair
from pydantic import BaseModel, BeforeValidator, model_validator

from bot.text.templates import template

Schema = dict[str, Any]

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

# What points to a seat or a sentence, and says nothing: "⟦A⟧", "Seat A" and "A3".
_POINTER = re.compile(r"(?:\b[Ss]eats? )?⟦[^⟧]{0,8}⟧|\b[Ss]eat [A-Z]\b|\b[A-Z]\d{1,5}\b|\band\b")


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


def one_of(names: Iterable[str]) -> Schema:
    return {"type": "string", "enum": list(names)}


def described(names: Iterable[str]) -> str:
    """The shape of each of these parts, and the question that it answers."""
    return "\n".join(f'- "{name}": {questions()[name]}' for name in names)


def has_own_words(written: str) -> bool:
    """Whether a text of the Host's holds more than pointers, or a copy of its instructions."""
    return any(sign.isalnum() for sign in _POINTER.sub("", written)) and not is_copied(written)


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
    prompts = (template(f"synthesis/{name}") for name in ("host", "host-decided", "host-reply", "repair"))
    return {run for text in (*prompts, *questions().values()) for run in _runs(text)}


def _runs(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return set(zip(words, words[1:], words[2:], strict=False))


# Reading a model's JSON as models really write it: in fences, amid prose, broken, or with fields mistyped.

MAX_TRIES = 200  # Opening braces to try, so that a reply full of them stays cheap.
MAX_REPAIRED_CHARS = 40_000

_OBJECT_START = re.compile(r"""\{\s*["'“]""")
_BARE_CITE = re.compile(r"\W*[A-Z]\d*\W*|.")
_SEPARATORS = re.compile(r"[\s\\_-]+")
_TRUTH = {"true": True, "yes": True, "fair": True, "false": False, "no": False, "unfair": False}
_SYNONYMS = {
    "points_of_agreement": "agreements",
    "points_of_divergence": "divergences",
    "disagreements": "divergences",
    "recommended_decision_path": "recommendation",
    "questions": "open_questions",
    "objection": "objections",
    "support": "cites",
    "citations": "cites",
    "sentence": "number",
    "id": "number",
    "item": "number",
    "url": "cited",
}


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif value is not None and (text := str(value).strip()):
        yield text.encode(errors="replace").decode()  # JSON can spell half of a surrogate pair.


def _as_list(value: Any) -> list[Any]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if item and str(item).strip(". ").lower() not in ("none", "n/a")]


def _field_name(key: Any) -> str:
    name = _SEPARATORS.sub("_", str(key).strip().lower())
    return _SYNONYMS.get(name, name)


class Loose(BaseModel):
    """Takes anything. A bare text in place of an object becomes its first field, and so fails the check later."""

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, given: Any) -> dict[str, Any]:
        if not isinstance(given, dict):
            return {next(iter(cls.model_fields)): given}
        return {_field_name(key): value for key, value in given.items()}


_Shape = TypeVar("_Shape", bound=Loose)
_Item = TypeVar("_Item")
Text = Annotated[str, BeforeValidator(lambda value: " ".join(_strings(value)))]
Many = Annotated[list[_Item], BeforeValidator(_as_list)]
Truth = Annotated[bool | None, BeforeValidator(lambda value: _TRUTH.get(str(value).strip().lower()))]


class Cite(Loose):
    """A model's pointer to what a seat said: sentence numbers such as "A3", or else copied words."""

    number: Text = ""
    seat: Text = ""
    quote: Text = ""

    def __str__(self) -> str:
        return " ".join(filter(None, (self.seat, self.number, self.quote)))


class Claim(Loose):
    point: Text = ""
    cites: Many[Cite] = []
    source_quote: Text = ""
    # Its place in the comparison.
    option: Text = ""
    criterion: Text = ""
    side: Text = ""


class Dispute(Loose):
    topic: Text = ""
    sides: Many[Claim] = []
    settle: Text = ""


class Explanation(Loose):
    cited: Text = ""
    why: Text = ""


class Translation(Loose):
    english: Text = ""
    translation: Text = ""


class Repair(Loose):
    number: Text = ""
    holds: Truth = None
    cites: Many[Cite] = []
    source_quote: Text = ""


def _as_changes(value: Any) -> list[Any]:
    """The form asks for bare cites. Each becomes a claim, so that it is checked and repaired like the others."""
    items = _as_list(value)
    return [each if isinstance(each, dict) and "cites" in each else {"cites": each} for each in items]


def _as_translations(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [{"english": english, "translation": translation} for english, translation in value.items()]
    return _as_list(value)


def _as_numbers(value: Any) -> list[Any]:
    """The form asks for an object with a sentence number for each seat. A list of the numbers does as well."""
    return _as_list(list(_strings(value)))


class HostReply(Loose):
    """The Host's form as it was filled in. Nothing in it has been checked."""

    recommendation: Text = ""
    needs_answers: Truth = None
    verdicts: Annotated[list[Cite], BeforeValidator(_as_numbers)] = []
    agreements: Many[Claim] = []
    divergences: Many[Dispute] = []
    lone_points: Many[Claim] = []
    comparison: Many[Claim] = []
    changes: Annotated[list[Claim], BeforeValidator(_as_changes)] = []
    misreadings: Many[Claim] = []
    assumptions: Many[Claim] = []
    open_questions: Many[Text] = []
    references: Many[Explanation] = []
    headings: Annotated[list[Translation], BeforeValidator(_as_translations)] = []
    unlisted_objections: Many[Cite] = []
    duplicates: Many[Text] = []  # Each group as one text, whatever shape it came in.
    repairs: Many[Repair] = []  # Only in the reply to a request for repairs.


class Judgement(Loose):
    number: Text = ""
    fair: Truth = None


class SeatReply(Loose):
    """A seat's reply to the statements that a synthesis credits to it."""

    statements: Many[Judgement] = []
    objections: Many[Cite] = []
    verdict: Many[Cite] = []


class BriefReply(Loose):
    decision: Text = ""
    options: Many[Text] = []
    criteria: Many[Text] = []
    constraints: Many[Text] = []


def parse_reply(text: str, shape: type[_Shape]) -> _Shape | None:
    """The object in the text that has the most of this shape's fields."""
    fields = set(shape.model_fields)

    def fullness(found: dict[str, Any]) -> int:
        return len(fields.intersection(map(_field_name, found)))

    with suppress(RecursionError):
        found = list(_objects(text))
        # The translated headings have the names of the form's fields, but are only a part of it.
        parts = [value for each in found for key, value in each.items() if _field_name(key) in fields]
        best = max((each for each in found if each not in parts), key=fullness, default={})
        return shape.model_validate(best) if fullness(best) else None
    return None


def as_prose(text: str) -> str:
    """The text of a reply that is of no use as a structure, without JSON punctuation or a copy of the form."""
    if not _OBJECT_START.match(text.strip().removeprefix("```json").removeprefix("```").lstrip("[ \n")):
        return "\n".join(line for line in text.split("\n") if not is_copied(line)).strip()
    with suppress(RecursionError):
        if (found := next(_objects(text), None)) is not None:
            said = (each for each in _strings(found) if not (_BARE_CITE.fullmatch(each) or is_copied(each)))
            return "\n\n".join(dict.fromkeys(said))
    return text


def _objects(text: str) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder(strict=False)
    for number, start in enumerate(list(_OBJECT_START.finditer(text))[:MAX_TRIES]):
        value = None
        try:
            value = decoder.raw_decode(text, start.start())[0]
        except ValueError:
            if number == 0:  # The outermost object is the one worth mending.
                with suppress(ValueError):
                    value = json_repair.loads(text[start.start() :][:MAX_REPAIRED_CHARS])
        yield from (each for each in _as_list(value) if isinstance(each, dict))
