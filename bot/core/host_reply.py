"""Reading the Host's JSON as models really write it: in fences, amid prose, with fields missing or mistyped."""

import json
import re
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError

MAX_TRIES = 200  # Opening braces to try, so that a reply full of them stays cheap.

_Shape = TypeVar("_Shape", bound=BaseModel)
_Item = TypeVar("_Item")


def _as_text(value: Any) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return " ".join(map(_as_text, value))
    # JSON can spell half of a surrogate pair, which nothing downstream could store.
    return "" if value is None else str(value).strip().encode(errors="replace").decode()


def _as_list(value: Any) -> list[Any]:
    if not value:
        return []
    return value if isinstance(value, list) else [value]


Text = Annotated[str, BeforeValidator(_as_text)]
Many = Annotated[list[_Item], BeforeValidator(_as_list)]


class Attribution(BaseModel):
    seat: Text = ""
    quote: Text = ""


class Verdict(Attribution):
    verdict: Text = ""


class Claim(BaseModel):
    point: Text = ""
    evidence: Text = ""
    support: Many[Attribution] = []


class Dispute(BaseModel):
    topic: Text = ""
    sides: Many[Claim] = []
    settle: Text = ""


class Explanation(BaseModel):
    url: Text = ""
    why: Text = ""


class HostReply(BaseModel):
    recommendation: Text
    uncertainty: Text = ""
    verdicts: Many[Verdict] = []
    agreements: Many[Claim] = []
    divergences: Many[Dispute] = []
    lone_points: Many[Claim] = []
    changes: Many[Verdict] = []
    open_questions: Many[Text] = []
    references: Annotated[
        list[Explanation], BeforeValidator(lambda value: [x for x in _as_list(value) if isinstance(x, dict)])
    ] = []
    follow_ups: Many[Text] = []
    headings: Annotated[
        dict[str, Text], BeforeValidator(lambda value: value if isinstance(value, dict) else {})
    ] = {}


class BriefReply(BaseModel):
    decision: Text
    options: Many[Text] = []
    criteria: Many[Text] = []
    constraints: Many[Text] = []


def parse_reply(text: str, shape: type[_Shape]) -> _Shape | None:
    """The fullest JSON object of this shape in the text."""
    decoder = json.JSONDecoder(strict=False)
    for candidate in (text, re.sub(r",(\s*[}\]])", r"\1", text)):
        found: list[tuple[int, _Shape]] = []
        for brace in list(re.finditer(r'\{\s*"', candidate))[:MAX_TRIES]:
            try:
                value, end = decoder.raw_decode(candidate, brace.start())
                found.append((end - brace.start(), shape.model_validate(value)))
            except (ValueError, ValidationError, RecursionError):
                continue
        if found:
            return max(found, key=lambda sized: sized[0])[1]
    return None
