"""`make eval`: its cases are sound, its scoring finds each kind of fault, and a Host that fails loses nothing."""

import os
import re

import pytest

from benchmarks.evaluation.__main__ import Models, run_case
from benchmarks.evaluation.cases import SETS, load
from benchmarks.evaluation.scoring import score_review, score_revision
from tests.support.providers import ProviderStandIn

CASES = {case.name: case for folder in SETS for case in load(folder)}
SESSIONS, QUEUES = CASES["01-session-store"], CASES["02-job-queue"]
SEATS = ("Alder", "Birch", "Cedar")


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_cases_written_answers_hold_each_point_and_tell_them_apart(case):
    said = "\n".join(answer.text for answer in case.answers)
    assert [each.words for each in (*case.objections, *case.facts) if not each.is_in(said)] == []
    for item in re.findall(r"^(?:\d+[.)]|[-*•]) .*", said, re.MULTILINE):
        assert sum(each.is_in(item) for each in case.objections) <= 1, item
    assert all(answer.text.count(answer.verdict) == 1 for answer in case.answers)
    assert {case.choice, *(answer.choice for answer in case.answers)} <= {None, *case.options}
    assert {(each.option in case.options, each.criterion in case.criteria) for each in case.facts} <= {
        (True, True)
    }
    assert any(each.is_fixed for each in case.objections) == bool(case.revision)


def result_of(case, objections=(), **synthesis):
    return {
        "seats": [{"label": label, "choice": "RQ"} for label in SEATS],
        "answers": [
            {"seat": label, "text": answer.text, "verdict": answer.text.split("\n")[0]}
            for label, answer in zip(SEATS, case.answers, strict=True)
        ],
        "objections": [
            {"text": texts[0], "status": "fixed", "quotations": [{"text": text} for text in texts]}
            for texts in objections
        ],
        "synthesis": synthesis,
    }


def claim(text, *seats):
    return {"claim": {"text": text}, "held_by": seats}


def test_each_fault_of_a_review_is_counted():
    objections = [["It uses MD5.", "Ids are predictable."], ["No password.", "They never expire."]]
    result = result_of(SESSIONS, objections, agreements=[claim("Eviction is random.", "Birch", "Cedar")])
    score = score_review(SESSIONS, result, is_written=True) + score_revision(SESSIONS, result)
    assert {name: score.figure(name) for name in score.tried} == {
        "Verdicts right": "2 of 3",
        "Listed objections kept": "4 of 8",
        "All objections kept": "4 of 10",
        "Wrong merges": "1 of 2",
        "Claims credited to the wrong seat": "1 of 2",
        "Fixes recognised": "1 of 1",
        'False "fixed"': "1 of 1",
    }


def test_a_cell_is_wrong_if_it_holds_another_options_fact_or_nobody_addressed_it():
    cells = {"Set-up": "Half a day.", "Crash safety": "It redelivers jobs.", "Scheduling": "It is fine."}
    row = {
        "option": "RQ",
        "cells": [{"criterion": name, "pros": [claim(text)]} for name, text in cells.items()],
    }
    score = score_review(QUEUES, result_of(QUEUES, comparison=[row]), is_written=True)
    figures = [score.figure(name) for name in ("Choices right", "Table cells right", "Table cells wrong")]
    assert figures == ["1 of 3", "1 of 8", "2 of 3"]


async def test_a_host_that_writes_nonsense_loses_no_listed_objection_and_fixes_none():
    async with ProviderStandIn() as providers:
        providers.respond = lambda request: "All of them are fixed."
        environ = providers.environ("openai") | {"PATH": os.environ["PATH"]}
        models = Models([], {"model": "openai/weak-host"}, environ)
        score, _ = await run_case(SESSIONS, models, is_written=True, revise=True)

    assert score.figure("Listed objections kept") == "8 of 8"
    assert score.tried['False "fixed"'] and not score.held['False "fixed"']
