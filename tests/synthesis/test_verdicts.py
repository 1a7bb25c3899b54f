"""Code takes a verdict only where a label announces it. Otherwise the Host, and then the seat, names one."""

import json

import pytest

from bot.synthesis.markdown import Style, short_synthesis_markdown, synthesis_markdown
from bot.synthesis.prompts import synthesis_prompt
from bot.synthesis.right_of_reply import amended, confirmation_from
from bot.synthesis.slack_views import quotations_window
from bot.synthesis.verdicts import announced_verdict
from bot.synthesis.verify import check
from bot.synthesis.wording import standings
from bot.table import flow, results
from bot.table.action import RoundRequest
from bot.table.model_call import Answer
from bot.table.models import HostModel
from bot.table.rounds import start_round
from tests.support.core import ANN, answer_round, table_answered_by, view_of

TABLE = "| Library | Fit |\n|---|---|\n| Huey | Poor |\n\n"
LONG = "It is a long sentence" + ", and it goes on" * 12 + "."


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("Verdict: Do not migrate.\n\nIt has merits.", "Do not migrate."),
        ("Thanks for the detailed context.\n\n**Verdict:** Do not migrate.", "Do not migrate."),
        ("Thanks for the context. **Verdict:** Do not migrate.", "Do not migrate."),
        ("Thanks for the context\nVerdict: Do not migrate\nReasons: it is dear", "Do not migrate"),
        ("Yes, that changes things.\n**Verdict (revised):** Move now.", "Move now."),
        (f"{TABLE}**Recommendation: Celery.**", "Celery."),
        ("## ✅ Final verdict\n\nApprove.", "Approve."),
        (
            "## Recommendation\n\nShort answer: not yet. Choose (A) later.",
            "Short answer: not yet. Choose (A) later.",
        ),
        (
            "**Verdict:** Not as drafted. Choose (A) once it is fixed.",
            "Not as drafted. Choose (A) once it is fixed.",
        ),
        ("# Review of RFC 158\n\n## 1. Verdict\n\n**Do not approve.**\n\nIt has merits.", "Do not approve."),
        ("**Review of RFC 158**\n\n**My verdict**\nDo not approve.", "Do not approve."),
        ("## Verdict: do not approve\n\nIt has merits.", "do not approve"),
        ("Position\n\nWait a year.\n\nThen move.", "Wait a year."),
        ("Verdict: `__init__.py` must go.", "__init__.py must go."),
        ("Verdict: 👍", "👍"),
        ("Verdict: …\n\nOn reflection:\n\nVerdict: Wait.", "Wait."),
        ("Verdict: Approve if:\n1. QA signs\n2. it is cheap", "Approve if: QA signs; it is cheap"),
        ("## Recommendation\n- Keep Redis.\n- Never drop the outbox.", "Keep Redis. Never drop the outbox."),
        ("**结论：**我不建议现在迁移。\n成本太高。", "我不建议现在迁移。"),
        ("### Urteil\n\nIch empfehle den Umzug derzeit nicht.", "Ich empfehle den Umzug derzeit nicht."),
        ("Verdict: Wait.\n\nMore follows.\n\nVerdict: Move.", "Wait."),
        ("> Verdict: Move.\n\n```\nVerdict: Move.\n```\n\nVerdict: Wait.", "Wait."),
        (f"## Verdict\n\n{TABLE}Recommendation: Celery.", "Celery."),
        ("### RQ\nVerdict: Reject.\n### Huey\nVerdict: Good.\n\nFinal verdict: Use Huey.", "Use Huey."),
        ("# Review\nVerdict: Use B.\n## A\nVerdict: Reject.\n## B\nVerdict: Accept.", "Use B."),
        ("## Celery\nRecommendation: Reject.\n## Overall\nVerdict: Use Huey.", "Use Huey."),
        ("Recommendation: Celery.\n## Huey\nVerdict: Too small.", "Celery."),
        ("## The bug\nConclusion: B wins.\n## Next\nRecommendation: Do not ship.", "Do not ship."),
        ("## Costs\nThey are high.\n## Conclusion\nStay.", "Stay."),
        ("The offer:\n- Position: Senior engineer\n\nVerdict: Decline.", "Decline."),
        ("Seat A wrote:\n\nVerdict: Move.\n\nThat is rash.\n\nVerdict: Stay.", "Stay."),
        ("**Verdict (withdrawn):** Stay.\n\n**New verdict:** Move.", "Move."),
        ("**Verdict**—Do not migrate.", "Do not migrate."),
        ("Filler. " * 2000 + "\n\nVerdict: Wait.", "Wait."),
        (f"Verdict: {LONG} {LONG}", f"{LONG} …"),
        ("Verdict: " + "yes " * 5000 + "is what I would never say.", ""),
    ],
    ids=lambda value: value[:30],
)
def test_a_label_announces_the_verdict(answer, verdict):
    assert announced_verdict(answer).text == verdict


@pytest.mark.parametrize(
    "answer",
    [
        "Great question! **Huey is the best fit.**",
        "### BLOCK\n\nThe code will run.",
        "Short answer: not as drafted. Choose (A) once it is fixed.",
        "Position-based sharding is wrong.",
        "I do not share their\nverdict: it is too early.",
        'Seat A wrote "Fine. Verdict: move now." That is wrong.',
        '"Verdict: move now" is what the vendor wants.',
        "`Verdict: PASS` is what the script prints.",
        "| Option | Note |\n|---|---|\n| Verdict: no | Slow |",
        "### RQ\n- Small.\n- **Verdict:** Reject.\n\n### Huey\n- Small.\n- **Verdict:** Good.",
        "## 1. Costs\n\n**Bottom line:** It costs $2M.\n\n## 2. Plan\n\nDo not rewrite.",
        "**Verdict (Option A):** Reject.\n\n**Verdict (Option B):** Accept.",
        "## Verdict",
        "Verdict: …",
        "Verdict: ...",
        "## Verdict\n\n…",
        "Verdict: &nbsp;",
        "",
    ],
)
def test_without_a_label_for_the_whole_answer_there_is_no_verdict(answer):
    assert announced_verdict(answer) is None


def test_a_verdict_that_a_length_limit_cut_off_does_not_pass_for_a_whole_one():
    assert announced_verdict("Verdict: I would approve this", truncated=True).text == "I would approve this …"


@pytest.mark.parametrize(("words", "shown"), [("", ""), ("How much is it?", "Stay.")])
def test_a_reply_without_a_verdict_ends_the_earlier_one_unless_a_person_asked_something(words, shown):
    table = table_answered_by("Verdict: Stay.", "Verdict: Stay.")
    start_round(table, ANN, RoundRequest(words=words))
    answer_round(table, "That changes things.", "That changes things.\n\n**Verdict:** Move now.")

    found = standings(view_of(table))
    assert (found["One"].said.text, found["One"].has_verdict) == (shown, bool(shown))
    assert found["Two"].said.text == "Move now."


@pytest.mark.parametrize(
    ("named", "expected"),
    [
        ({"A": "A2", "B": "B1"}, [("host", "Huey is the best fit."), ("host", "BLOCK; The code will run.")]),
        (["B1", "A2"], [("host", "Huey is the best fit."), ("host", "BLOCK; The code will run.")]),
        ({"A": "none", "B": "B9", "C": "C2"}, [("none", ""), ("none", "")]),
    ],
)
def test_the_host_names_a_verdict_only_for_a_seat_that_announced_none(named, expected):
    answers = (
        "Great question! **Huey is the best fit.**",
        "### BLOCK\n\nThe code will run.",
        "Verdict: RQ.\nWhy not?",
    )
    request = synthesis_prompt(view_of(table_answered_by(*answers)), [], None)
    choices = request.prompt.schema["properties"]["verdicts"]["properties"]
    assert {letter: each["enum"] for letter, each in choices.items()} == {
        "A": ["A1", "A2"],
        "B": ["B1"],
    }

    reply = {"verdicts": named, "agreements": [], "divergences": [], "recommendation": "Try Huey."}
    host = HostModel(seat=None, model="host", family="Host")
    synthesis = check(request.material, host, Answer(text=json.dumps(reply))).synthesis
    assert [(each.origin, each.said.text) for each in synthesis.verdicts] == [*expected, ("label", "RQ.")]


@pytest.mark.parametrize(
    ("first", "second"),
    [("Verdict: Stay.", "Verdict: Move."), ("It depends.", "Verdict: Move."), ("It depends.", "It is hard.")],
)
def test_a_dispute_is_marked_in_every_drawing_whether_or_not_a_verdict_was_found(first, second):
    table = table_answered_by(first, "Verdict: Stay.")
    start_round(table, ANN, RoundRequest())
    answer_round(table, second, "Verdict: Stay.")
    reply = {"changes": ["A2"], "agreements": [], "divergences": [], "recommendation": "Move."}
    material = synthesis_prompt(view_of(table), [], None).material
    host = HostModel(seat=None, model="host", family="Host")
    synthesis = check(material, host, Answer(text=json.dumps(reply))).synthesis
    marks = json.dumps({"statements": [{"number": number, "fair": False} for number in (1, 2)]})
    confirmation = confirmation_from(material, synthesis, "One", marks)
    flow.await_synthesis(table)
    results.finish_draft(table, 0, amended(synthesis, [confirmation]))
    flow.advance(table)

    view, style = view_of(table), Style(inline=str, block=str, heading=str)
    drawings = [draw(view, table.synthesis, style) for draw in (synthesis_markdown, short_synthesis_markdown)]
    drawings.append(str(quotations_window(view, table.synthesis, style.address)))
    disputes = 1 if "Verdict" in second else 2  # Of the change, and of "no verdict found".
    assert [each.count("@One says that the Host misreported it") for each in drawings] == [disputes] * 3
