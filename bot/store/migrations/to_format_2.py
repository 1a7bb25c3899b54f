"""From format 1 to format 2. Each function changes one kind of stored value in place."""

from typing import Any

Json = dict[str, Any]


def roundtable(state: Json) -> None:
    state["events"] = state.pop("minutes")
    for turn in state["turns"]:
        if failure := turn.get("failure"):
            failure["detail"] = verbatim(failure["detail"])
    for draft in state["drafts"]:
        draft["input_fingerprint"] = draft.pop("basis")


def verbatim(text: str) -> Json | None:
    """Format 1 stored notices as English sentences. They are kept word for word."""
    return {"kind": "verbatim", "text": text} if text else None
