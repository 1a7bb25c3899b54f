"""From format 1 to format 2.

Each public function takes one kind of stored value, and changes it in place or returns a new one.
"""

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
    state["archive_failing"] = bool(state.pop("archive_problem"))
    for source in state["sources"]:
        source["notes"] = _notices(source.pop("note"))
    for turn in state["turns"]:
        if failure := turn.get("failure"):
            failure["detail"] = verbatim(failure["detail"])
    for draft in state["drafts"]:
        draft["input_fingerprint"] = draft.pop("basis")
        draft["problem"] = verbatim(draft["problem"])


def synthesis(stored: Json) -> None:
    stored["absences"] = _notices(stored["absences"])
    stored["replaced"] = _notices(*stored["replaced"])


def replies(stored: list[Json]) -> Json:
    return {"replies": stored}


def verbatim(text: str) -> Json | None:
    """Format 1 stored notices as English sentences. They are kept word for word."""
    return {"kind": "verbatim", "text": text} if text else None


def _notices(*texts: str) -> list[Json]:
    return [notice for text in texts if (notice := verbatim(text))]


def _event(entry: Json) -> Json:
    kind, by, text = entry["kind"], entry["by"], entry["text"]
    event = {"kind": kind, "at": entry["at"], "by": by}
    if kind in _REF_FIELDS:
        event[_REF_FIELDS[kind]] = entry["ref"]
    elif kind == "sources":
        event["sources"] = [int(number) for number in text.split(",")]
    elif kind in ("note", "private note"):
        event["notice"] = verbatim(f"{by['name']} {text}" if by else text)
    return event
