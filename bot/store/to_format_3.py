"""From format 2 to format 3.

Each public function takes one kind of stored value, and changes it in place or returns a new one.
"""

from collections.abc import Mapping
from typing import Any

from bot.synthesis.verdicts import MAX_VERDICT_CHARS, announced_verdict
from bot.table.model_call import Answer
from bot.table.quotations import VerdictSentence
from bot.table.roundtable import Roundtable
from bot.text.sentences import Sentences

Json = dict[str, Any]


def roundtable(table: Json) -> None:
    _itemize_costs(table)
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
