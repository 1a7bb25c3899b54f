"""The forms that the Host and the seats fill in, as JSON Schemas and as words.

The Host's form is shown empty, and each part is described by a question, so a weak model has no sample text
to copy. `is_copied` finds what it copies all the same.
"""

import json
import re
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

from bot.core.prompts import template

# The form of a value: a text, a truth value, a list of one form, or an object of forms.
Shape = str | bool | list["Shape"] | dict[str, "Shape"]

REQUIRED = ("agreements", "divergences", "recommendation")
COPIED_SHARE = 0.6  # A text is a copy if this share of its three-word runs is in the form.

_CLAIM: dict[str, Shape] = {"point": "", "cites": [""]}
_HOST_FORM: dict[str, Shape] = {
    "agreements": [_CLAIM],
    "divergences": [{"topic": "", "sides": [{"point": "", "evidence": "", "cites": [""]}], "settle": ""}],
    "lone_points": [_CLAIM],
    "changes": [""],
    "misreadings": [{**_CLAIM, "source_quote": ""}],
    "open_questions": [""],
    "recommendation": "",
    "uncertainty": "",
    "references": [{"cited": "", "why": ""}],
    "follow_ups": [""],
    "headings": [{"english": "", "translation": ""}],
}
BRIEF_FORM: Shape = {"decision": "", "options": [""], "criteria": [""], "constraints": [""]}
CONFIRMATION_FORM: Shape = {"statements": [{"number": "", "fair": False}], "objection": ""}
_PLACEHOLDER = re.compile(rf"\.\.\.|…|string|text|point|topic|evidence|settle|why|{'|'.join(_HOST_FORM)}")


def host_form(*, without: Iterable[str] = ()) -> dict[str, Shape]:
    return {name: shape for name, shape in _HOST_FORM.items() if name not in without}


def repair_form(missing: Iterable[str], *, with_sources: bool) -> dict[str, Shape]:
    repair: dict[str, Shape] = {"number": "", "holds": False, "cites": [""]}
    if with_sources:
        repair["source_quote"] = ""
    return {"repairs": [repair], **{name: _HOST_FORM[name] for name in missing}}


def described(form: dict[str, Shape]) -> str:
    """The question that each part of a form answers, and then the empty form."""
    questions = (f'- "{name}": {_questions()[name]}' for name in form)
    return "\n".join([*questions, "", json.dumps(form).replace("false", "true or false")])


def json_schema(shape: Shape) -> dict[str, Any]:
    """A schema that every provider's strict mode takes: all fields required, and all objects closed."""
    if isinstance(shape, dict):
        properties = {name: json_schema(each) for name, each in shape.items()}
        return {
            "type": "object",
            "properties": properties,
            "required": [*shape],
            "additionalProperties": False,
        }
    if isinstance(shape, list):
        return {"type": "array", "items": json_schema(shape[0])}
    return {"type": "boolean" if isinstance(shape, bool) else "string"}


def is_copied(text: str) -> bool:
    """Whether a text only repeats the Host's instructions, word for word or nearly so."""
    runs = _runs(text)
    is_near_copy = len(runs) > 1 and len(runs & _instruction_runs()) >= COPIED_SHARE * len(runs)
    return is_near_copy or bool(_PLACEHOLDER.fullmatch(text.strip().lower()))


@cache
def _questions() -> dict[str, str]:
    return tomllib.loads(files("bot.core.prompts").joinpath("host-form.toml").read_text(encoding="utf-8"))


@cache
def _instruction_runs() -> set[tuple[str, ...]]:
    return set().union(*map(_runs, [template("host"), template("repair"), *_questions().values()]))


def _runs(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return set(zip(words, words[1:], words[2:], strict=False))
