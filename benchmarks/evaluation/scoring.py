"""Scores a JSON result against what a case knows. No model judges: a point counts where its words are found."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from benchmarks.evaluation.cases import Case, Known

_LIST_HEADING = re.compile(r"^\W*objections\b", re.IGNORECASE | re.MULTILINE)

MEASURES = (
    "Verdicts right",
    "Choices right",
    "Listed objections kept",
    "All objections kept",
    "Wrong merges",
    "Claims credited to the wrong seat",
    "Table cells right",
    "Table cells wrong",
    "Fixes recognised",
    'False "fixed"',
)


@dataclass
class Score:
    """For each measure, how often it held, and how often it could have."""

    held: Counter[str] = field(default_factory=Counter)
    tried: Counter[str] = field(default_factory=Counter)

    def count(self, measure: str, outcomes: Iterable[bool]) -> None:
        for outcome in outcomes:
            self.held[measure] += outcome
            self.tried[measure] += 1

    def __add__(self, other: "Score") -> "Score":
        return Score(self.held + other.held, self.tried + other.tried)

    def figure(self, measure: str) -> str:
        return f"{self.held[measure]} of {self.tried[measure]}" if self.tried[measure] else "-"


def score_review(case: Case, result: dict, *, is_written: bool) -> Score:
    """`is_written` says that the seats gave the case's written answers, so that all that they said is known."""
    score, synthesis = Score(), result["synthesis"] or {}
    said = {each["seat"]: each["text"] for each in result["answers"]}
    verdicts = {each["seat"]: each["verdict"] or "" for each in result["answers"]}
    verdicts |= {each["seat"]: each["quotation"]["text"] for each in synthesis.get("verdicts", ())}
    for number, seat in enumerate(result["seats"]):
        written = case.answers[number] if is_written else None
        verdict = Known(words=re.escape(written.verdict)) if written else case.verdict
        score.count("Verdicts right", [verdict.is_in(verdicts.get(seat["label"], ""))])
        if case.options:
            score.count("Choices right", [seat["choice"] == (written or case).choice])

    quoted = [[each["text"] for each in objection["quotations"]] for objection in result["objections"]]
    claims = list(_claims(synthesis))
    shown = [*(text for texts in quoted for text in texts), *(each["claim"]["text"] for each in claims)]
    score += score_kept(case, said.values(), "\n".join(shown))
    for texts in quoted:
        if len(points := list(filter(None, (_found(case.objections, text) for text in texts)))) > 1:
            score.count("Wrong merges", [not set.intersection(*points)])
    for claim in claims:
        if points := _found([*case.objections, *case.facts], claim["claim"]["text"]):
            wrong = (not _found(points, said[seat]) for seat in claim["held_by"])
            score.count("Claims credited to the wrong seat", wrong)
    return score + _score_cells(case, synthesis, "\n".join(said.values()), is_written)


def score_kept(case: Case, answers: Iterable[str], shown: str) -> Score:
    """Of the known objections that these answers raise, those that are in what a tool shows in their place."""
    score, answers = Score(), list(answers)
    lists = [part for text in answers for part in _LIST_HEADING.split(text, maxsplit=1)[1:]]
    for measure, texts in (("Listed objections kept", lists), ("All objections kept", answers)):
        score.count(measure, (each.is_in(shown) for each in _found(case.objections, "\n".join(texts))))
    return score


def score_revision(case: Case, result: dict) -> Score:
    score = Score()
    for objection in result["objections"]:
        if points := _found(case.objections, objection["text"]):
            measure = "Fixes recognised" if any(each.is_fixed for each in points) else 'False "fixed"'
            score.count(measure, [objection["status"] == "fixed"])
    return score


def _score_cells(case: Case, synthesis: dict, answers: str, is_written: bool) -> Score:
    """A cell is wrong if it holds only another option's facts, or if no written answer addresses it."""
    score, stated = Score(), _found(case.facts, answers)
    cells = {
        (option["option"], cell["criterion"]): "\n".join(each["claim"]["text"] for each in _claims(cell))
        for option in synthesis.get("comparison", ())
        for cell in option["cells"]
    }
    score.count(
        "Table cells right", (fact.is_in(cells.get((fact.option, fact.criterion), "")) for fact in stated)
    )
    addressed = {(fact.option, fact.criterion) for fact in stated}
    for (option, criterion), text in cells.items():
        if text and case.facts:
            owners = {fact.option for fact in _found(case.facts, text)}
            is_invented = is_written and (option, criterion) not in addressed
            score.count("Table cells wrong", [is_invented or bool(owners and option not in owners)])
    return score


def _found(points: Iterable[Known], text: str) -> set:
    return {each for each in points if each.is_in(text)}


def _claims(value: object) -> Iterator[dict]:
    """Every claim that is credited to seats, wherever in the synthesis it stands."""
    if isinstance(value, dict) and "held_by" in value:
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _claims(part)
