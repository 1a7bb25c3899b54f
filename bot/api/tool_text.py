"""A tool's result as text for an agent's model, in pages that every client passes on whole.

Each line is a name and a JSON value, so that nothing that a seat wrote can pose as a line of ours.
"""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import Field

from bot.api import requests
from bot.core.formatting import in_pieces

Json = dict[str, Any]

PAGE_BYTES = 7500  # VS Code passes 8,192 to its model. This leaves room for the line on how to get the rest.
SUMMARY = "summary"

_STATUS = ("id", "stage", "working", "waiting_for", "sealed_until", "error", "revision")


class TextRequest(requests.Arguments):
    """Claude Code and Codex show their model only the structured result if there is one, so `part` leaves it out."""

    part: str | None = Field(default=None, max_length=40)
    """Return only this, as short text: summary, or a field of the result, such as answers or synthesis."""
    page: int = Field(default=1, ge=1)


def tool_text(body: Json, wanted: TextRequest) -> str:
    """`body` is a roundtable's result, or that of a search."""
    part = wanted.part or SUMMARY
    if part != SUMMARY and part not in body:
        raise requests.invalid("part", f"There is no such part. The parts are {', '.join([SUMMARY, *body])}.")
    is_search = "stage" not in body
    lines = (
        _lines("decisions" if part == SUMMARY else part, body)
        if is_search or part in body
        else _summary(body)
    )
    pages = list(in_pieces("\n".join(lines) + "\n", PAGE_BYTES))
    if wanted.page > len(pages):
        raise requests.invalid("page", f"The last page of {part} is {len(pages)}.")
    call = "decisions_search again" if is_search else f"roundtable_get with id={body['id']}"
    if wanted.page < len(pages):
        rest = f"This is page {wanted.page} of {len(pages)}. Call {call}, part={part} and page={wanted.page + 1}."
    elif body.get("working"):
        rest = f"Work is under way. Call {call}, part=summary, wait=45 and until_done=true."
    elif part == SUMMARY and not is_search:
        rest = f"For the rest, call {call}, and part=answers, synthesis, objections or any other field."
    else:
        rest = ""
    return f"{pages[wanted.page - 1]}\n{rest}".strip()


def _summary(result: Json) -> Iterator[str]:
    """What an agent must not miss comes first, and the list that can be long comes last."""
    synthesis = result["synthesis"] or {}
    yield _line("status", {name: result[name] for name in _STATUS})
    if result["working"] and not synthesis:
        return
    still_open = [each for each in result["objections"] if each["status"] == "open"]
    if still_open:
        yield f"open objections: {len(still_open)}, of which {sum(each['blocking'] for each in still_open)} blocking"
    if result["objections"] and result["seats_without_list"]:
        yield _line("seats whose objections may be missing", result["seats_without_list"])
    yield from (_line("missing", note["text"]) for note in synthesis.get("missing", ()))
    yield from (
        _line("source", each) for each in result["sources"] if each["cut"] or each["status"] == "dropped"
    )
    yield from (_line("seat", _seat(result, seat)) for seat in result["seats"])
    if synthesis.get("outdated"):
        yield "An answer has come since the Host wrote the following."
    for name in ("recommendation", "prose", "needs_answers", "open_questions"):
        yield from _lines(name, synthesis) if synthesis.get(name) else ()
    for divergence in synthesis.get("divergences", ()):
        yield _line("the seats differ on", divergence["topic"])
    if revisions := result["revisions"]:
        yield _line("revision", revisions[-1])
    if decision := result["decision"]:
        yield _line("decision", {name: decision[name] for name in ("what", "dissent", "superseded_by")})
    yield _line("links", result["links"])
    for objection in still_open:
        shown = {name: objection[name] for name in ("number", "blocking", "raised_by", "text")}
        # The Host may have merged two that differ, so each raiser's words are given.
        held = (each["text"] for each in objection["quotations"] if each["status"] == "open")
        yield _line("objection", shown | {"duplicates": [each for each in held if each != shown["text"]]})


def _seat(result: Json, seat: Json) -> Json:
    """Its latest verdict, or else the sentence that the synthesis takes for that."""
    verdict: Json = {}
    for each in result["answers"]:
        if each["seat"] == seat["label"] and each["verdict"]:
            verdict = {"verdict": each["verdict"], "from_round": each["round"]}
    for each in (result["synthesis"] or {}).get("verdicts", ()):
        said, is_named = each["quotation"], each["origin"] in ("host", "seat")
        if each["seat"] == seat["label"] and is_named and said["round"] >= verdict.get("from_round", 0):
            verdict = {"verdict": said["text"], "from_round": said["round"]}
            verdict |= {"chosen_by": each["origin"], "disputed_by": each["disputed_by"]}
    return {name: seat[name] for name in ("label", "status", "failure", "choice", "none_fits")} | verdict


def _lines(name: str, body: Json) -> list[str]:
    value = body[name]
    return [_line(name, each) for each in (value if value and isinstance(value, list) else [value])]


def _line(name: str, value: Any) -> str:
    return f"{name}: {json.dumps(_without_blanks(value), ensure_ascii=False)}"


def _without_blanks(value: Any) -> Any:
    """A field that is left out is null, false or empty."""
    if isinstance(value, list):
        return [_without_blanks(each) for each in value]
    if isinstance(value, dict):
        return {name: _without_blanks(each) for name, each in value.items() if each or type(each) is int}
    return value
