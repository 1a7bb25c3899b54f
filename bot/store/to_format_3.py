"""From format 2 to format 3.

Each public function takes one kind of stored value, and changes it in place or returns a new one.
"""

import re
from collections.abc import Mapping
from typing import Any

from bot.synthesis.verdicts import MAX_VERDICT_CHARS, announced_verdict
from bot.table.model_call import Answer
from bot.table.quotations import VerdictSentence
from bot.table.roundtable import Roundtable
from bot.text.sentences import Sentences

Json = dict[str, Any]

# Formats 1 and 2 stored these notices as their English wording.
_GENERIC_NAMES = {
    "A source": "source",
    "A private source": "private",
    "A file": "file",
    "A Slack file": "slack_file",
    "A Slack thread": "thread",
    "Sent with the question": "message",
    "An earlier decision": "decision",
}
_THREAD_NAME = re.compile(r"Slack thread in (?:a DM|#(.+)) \((\d[\d,]*) messages?\)")
_EARLIER_NAME = re.compile(
    r"Earlier (?:(?:decision|roundtable): (.+)|decision from another channel(?: \((.+)\))?|roundtable)"
)
_ARCHIVE_OBSTACLES = {
    "the folder does not exist": "no_folder",
    "the repository has no work tree": "no_work_tree",
    "the repository is read-only": "read_only",
    "git is not installed": "no_git",
    "git gave no reason": "no_reason",
    "the files cannot be written": "not_writable",
    "Slack did not say whether this channel is public": "no_answer",
}
_HOST_BRIEF = re.compile(
    r"Decision: (?P<decision>.+?)(?:\nOptions: (?P<options>.+?))?"
    r"(?:\nCriteria: (?P<criteria>.+?))?(?:\nConstraints: (?P<constraints>.+))?",
    re.DOTALL,
)


def roundtable(table: Json) -> None:
    _itemize_costs(table)
    is_unfinished = table.pop("supersedings_done", 0) < len(table["decisions"])
    table["needs_superseding"] = is_unfinished and any(each.get("supersedes") for each in table["decisions"])
    _convert_notices(table)
    for source in table["sources"]:
        source["name"] = source_name(source["name"])
    if brief := table["brief"]:
        brief["text"] = _brief(brief["text"])
    for draft in table["drafts"]:
        rounds, _colon, answers = draft.pop("input_fingerprint").partition(":")
        draft["basis"] = {"rounds": int(rounds), "answers": [int(id_) for id_ in answers.split(",") if id_]}
        draft["team_replies_read"] = draft.pop("replies_read", 0)
        draft["confirmations"] = draft.pop("replies", {})


def verdicts(table: Roundtable, answers: Mapping[str, Answer]) -> None:
    """Formats 1 and 2 showed an answer's opening sentence as its verdict, and only format 2 stored that.

    A verdict that the answer announces takes its place. Otherwise it stays, and says what it is.
    """
    for turn in table.answered:
        if (answer := answers.get(turn.text_key)) is None:
            continue
        opening = turn.verdict or (_opening_sentence(answer) if turn.is_independent else None)
        marked = opening.model_copy(update={"origin": "opening"}) if opening else None
        turn.verdict = announced_verdict(answer.text, truncated=answer.truncated) or marked


def synthesis(stored: Json) -> None:
    for verdict in stored["verdicts"]:
        verdict["origin"] = "opening"
    _convert_notices(stored)
    for field in ("sources_read", "sources_unread"):
        stored[field] = [source_name(name) for name in stored.get(field, [])]
    for misreading in stored.get("misreadings", []):
        misreading["source"]["source"] = source_name(misreading["source"]["source"])


def _convert_notices(stored: object) -> None:
    """Replace the English that some notices held in their fields, however deep those notices lie."""
    if isinstance(stored, dict):
        match stored.get("kind"):
            case "synthesis.source_gap" | "picture.differed":
                stored["name"] = source_name(stored.get("name", ""))
            case "client.needs_person":
                stored["sources"] = [source_name(name) for name in stored.get("sources", [])]
            case "archive.failed":
                stored["cause"] = _archive_cause(stored["cause"])
        stored = list(stored.values())
    if isinstance(stored, list):
        for each in stored:
            _convert_notices(each)


def source_name(name: str) -> Json | str:
    if name in _GENERIC_NAMES:
        return {"kind": "name.generic", "of": _GENERIC_NAMES[name]}
    if found := re.fullmatch("Pictures in (.+)", name):
        return {"kind": "name.pictures_in", "document": source_name(found[1])}
    if found := _THREAD_NAME.fullmatch(name):
        return {"kind": "name.thread", "channel": found[1] or "", "count": int(found[2].replace(",", ""))}
    if found := _EARLIER_NAME.fullmatch(name):
        question, day = found.groups("")
        decided = name.startswith("Earlier decision")
        return {"kind": "name.earlier", "decided": decided, "question": question, "day": day}
    return name


def _archive_cause(cause: str) -> Json | str:
    if cause in _ARCHIVE_OBSTACLES:
        return {"kind": "archive.obstacle", "obstacle": _ARCHIVE_OBSTACLES[cause]}
    found = re.fullmatch(r"git did not finish within (\d+) s", cause)
    return {"kind": "archive.git_too_slow", "seconds": int(found[1])} if found else cause


def _brief(text: str) -> Json | str:
    if not (found := _HOST_BRIEF.fullmatch(text)):
        return text
    parts = {part: words for part, words in found.groupdict().items() if words}
    unstated = {part: "" for part, words in parts.items() if words == "none stated" and part != "decision"}
    return {"kind": "brief.host", "parts": parts | unstated}


def _opening_sentence(answer: Answer) -> VerdictSentence | None:
    sentences = Sentences(answer.text, truncated=answer.truncated)
    for index, sentence in enumerate(sentences.items):
        if not sentences.is_title(index):
            text = sentences.quotation([index])
            return VerdictSentence(text=text if len(text) <= MAX_VERDICT_CHARS else "", offset=sentence.start)
    return None


def _itemize_costs(table: Json) -> None:
    """Format 2 kept a total, and the cost of each turn. What is left of the total gets an empty label."""
    called = {
        f"{each['role']} ({each['seat']})" if each["role"] else each["seat"]
        for each in table["participants"]
        if each["route"] == "api"
    }
    costs = [
        (turn["label"], turn["cost_usd"])
        for turn in table["turns"]
        if turn["label"] in called
        and not turn["pasted_by"]
        and (turn["status"] == "ok" or turn["cost_usd"] is not None)
    ]
    other_usd = table.pop("spent_usd") - sum(usd or 0 for _label, usd in costs)
    other_unpriced = table.pop("unpriced_calls") - sum(usd is None for _label, usd in costs)
    if round(other_usd, 6) > 0:
        costs.append(("", other_usd))
    costs += [("", None) for _call in range(other_unpriced)]
    table["charges"] = [{"id": str(at), "label": label, "usd": usd} for at, (label, usd) in enumerate(costs)]
