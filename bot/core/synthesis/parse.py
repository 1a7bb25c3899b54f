"""Reading the Host's JSON as models really write it: in fences, amid prose, broken, or with fields mistyped."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any, TypeVar

import json_repair
from pydantic import BaseModel, BeforeValidator, model_validator

from bot.core.prompts import template

MAX_TRIES = 200  # Opening braces to try, so that a reply full of them stays cheap.
MAX_REPAIRED_CHARS = 40_000

_OBJECT_START = re.compile(r"""\{\s*["'“]""")
_SYNONYMS = {
    "points_of_agreement": "agreements",
    "points_of_divergence": "divergences",
    "disagreements": "divergences",
    "recommended_decision_path": "recommendation",
    "main_uncertainty": "uncertainty",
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


class _Loose(BaseModel):
    """Takes anything. A bare text in place of an object becomes its first field, and so fails the check later."""

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, given: Any) -> dict[str, Any]:
        if not isinstance(given, dict):
            return {next(iter(cls.model_fields)): given}
        keys = (re.sub(r"[\s\\_-]+", "_", str(key).strip().lower()) for key in given)
        return {_SYNONYMS.get(key, key): value for key, value in zip(keys, given.values(), strict=True)}


_Shape = TypeVar("_Shape", bound=_Loose)
_Item = TypeVar("_Item")
Text = Annotated[str, BeforeValidator(lambda value: " ".join(_strings(value)))]
Many = Annotated[list[_Item], BeforeValidator(_as_list)]


class Attribution(_Loose):
    seat: Text = ""
    quote: Text = ""


class Verdict(Attribution):
    verdict: Text = ""


class Claim(_Loose):
    point: Text = ""
    evidence: Text = ""
    support: Many[Attribution] = []


class Dispute(_Loose):
    topic: Text = ""
    sides: Many[Claim] = []
    settle: Text = ""


class Explanation(_Loose):
    url: Text = ""
    why: Text = ""


class HostReply(_Loose):
    recommendation: Text = ""
    uncertainty: Text = ""
    verdicts: Many[Verdict] = []
    agreements: Many[Claim] = []
    divergences: Many[Dispute] = []
    lone_points: Many[Claim] = []
    changes: Many[Verdict] = []
    open_questions: Many[Text] = []
    references: Many[Explanation] = []
    follow_ups: Many[Text] = []
    headings: Annotated[
        dict[str, Text], BeforeValidator(lambda value: value if isinstance(value, dict) else {})
    ] = {}


class BriefReply(_Loose):
    decision: Text = ""
    options: Many[Text] = []
    criteria: Many[Text] = []
    constraints: Many[Text] = []


def parse_reply(text: str, shape: type[_Shape]) -> _Shape | None:
    """The object in the text that has the most of this shape's fields."""
    with suppress(RecursionError):
        best = max(map(shape.model_validate, _objects(text)), key=_fullness, default=None)
        return best if best and best.model_fields_set else None
    return None


def as_prose(text: str) -> str:
    """A reply that is of no use as a structure, without any JSON punctuation for people to wade through."""
    if not _OBJECT_START.match(text.strip().removeprefix("```json").removeprefix("```").lstrip("[ \n")):
        return text
    with suppress(RecursionError):
        said = (
            each for each in _strings(next(_objects(text), None)) if len(each) > 1 and not is_parroted(each)
        )
        return "\n\n".join(dict.fromkeys(said)) or text
    return text


def is_parroted(text: str) -> bool:
    """A weak model copies the form in place of filling it in."""
    return f'"{text}"' in template("host")


def _fullness(reply: BaseModel) -> int:
    return len(reply.model_fields_set)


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
