"""From format 1 to format 2.

Each public function takes one kind of stored value, and changes it in place or returns a new one.
"""

import re
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]

# Format 1 had one field, `ref`, for whatever an event was about. Each kind of event now names its own.
_REF_FIELDS = {
    "answer": "turn",
    "round": "round",
    "synthesis": "draft",
    "decision": "decision",
    "reminder": "decision",
    "outcome": "decision",
}


def roundtable(state: Json) -> None:
    state["events"] = [_event(entry) for entry in state.pop("minutes")]
    _outcomes(state["decisions"], state["events"])
    had_sealed = {position["by"]["id"] for position in state["positions"] if position["sealed"]}
    for position in state["positions"]:
        position["changed_after_reveal"] = not position["sealed"] and position["by"]["id"] in had_sealed
    state["archive_failing"] = bool(state.pop("archive_problem"))
    for source in state["sources"]:
        source["notes"] = _notices(source.pop("note"))
    for turn in state["turns"]:
        if failure := turn.get("failure"):
            failure["detail"] = _verbatim(failure["detail"])
    for draft in state["drafts"]:
        draft["input_fingerprint"] = draft.pop("basis")
        draft["problem"] = _verbatim(draft["problem"])
        draft["headline"] = {name: _host_text(text) for name, text in draft["headline"].items()}


def synthesis(stored: Json) -> None:
    """Its verdicts were the Host's paraphrases and its quotations fragments, which it now says of itself."""
    earlier_checks = [] if stored["prose"] else [{"kind": "synthesis.earlier_checks"}]
    stored["absences"] = [*_notices(stored["absences"]), *earlier_checks]
    stored["replaced"] = _notices(*stored["replaced"])
    stored["prose"] = {"text": stored["prose"], "unchecked": True} if stored["prose"] else None
    stored["verdicts"] = [
        {"said": each["support"][0], "paraphrase": each["text"]} for each in stored["verdicts"]
    ]
    stored["changes"] = [
        {"before": None, "after": each["support"][0], "paraphrase": each["text"]}
        for each in stored["changes"]
    ]
    sides = [side for each in stored["divergences"] for side in each["sides"]]
    for point in (*stored["agreements"], *stored["lone_points"], *sides):
        quoted = [quotation["label"] for quotation in point["support"]]
        point.update({name: _host_text(point[name], quoted) for name in ("text", "evidence")})
    for each in stored["divergences"]:
        each.update({name: _host_text(each[name]) for name in ("topic", "settle")})
    stored.update({name: _host_text(stored[name]) for name in ("recommendation", "uncertainty")})
    stored.update({name: [*map(_host_text, stored[name])] for name in ("open_questions", "follow_ups")})
    stored["explanations"] = {cited: _host_text(why) for cited, why in stored["explanations"].items()}


def replies(stored: list[Json]) -> Json:
    return {"replies": stored}


def receipt(stored: Json) -> Json:
    """Format 1 kept only the digest of a post's last message. A question mark stands for an unknown one."""
    last, count = stored.pop("digest", "?"), len(stored.get("ts", []))
    return stored | {"format": 2, "digests": ["?"] * (count - 1) + [last] if count else []}


def _verbatim(text: str) -> Json | None:
    """Format 1 stored notices as English sentences. They are kept word for word."""
    return {"kind": "verbatim", "text": text} if text else None


def _outcomes(versions: list[Json], events: list[Json]) -> None:
    """Give each outcome to the decision that it judged.

    Format 1 copied an outcome to every amendment that kept the revisit date, whatever that amendment decided,
    and to no other. The events tell for which version it was really recorded.
    """
    recorded = {event["decision"]: event for event in events if event["kind"] == "outcome"}
    outcomes: list[Json] = []
    words = None
    for number, version in enumerate(versions):
        stored = version["outcome"]
        if version["what"].split() != words:
            outcomes, words = [], version["what"].split()
        if number in recorded:
            recorded[number]["outcome"] = len(outcomes)
            outcomes.append(stored)
        version["outcome"], version["earlier_outcomes"] = outcomes[-1] if outcomes else None, outcomes[:-1]
        # A new decision that took over a date which was still to come gets the revisit that it had lost.
        date_is_spent = version["revisit_on"] is not None and version["revisit_on"] <= version["at"][:10]
        version["revisited"] = stored is not None and (bool(outcomes) or date_is_spent)


def _notices(*texts: str) -> list[Json]:
    return [notice for text in texts if (notice := _verbatim(text))]


def _host_text(text: str, quoted: Iterable[str] = ()) -> Json:
    """Format 1 let the Host name a seat with no quotation behind it. Such a text is now marked as its reading."""
    unquoted = text
    for label in quoted:
        unquoted = unquoted.replace(f"@{label}", "")
    return {"text": text, "names": re.findall(r"(?<!\w)@(\w+)", unquoted)}


def _event(entry: Json) -> Json:
    kind, by, text = entry["kind"], entry["by"], entry["text"]
    event = {"kind": kind, "at": entry["at"], "by": by}
    if kind in _REF_FIELDS:
        event[_REF_FIELDS[kind]] = entry["ref"]
    elif kind == "sources":
        event["sources"] = [int(number) for number in text.split(",")]
    elif kind in ("note", "private note"):
        event["notice"] = _verbatim(f"{by['name']} {text}" if by else text)
    return event
