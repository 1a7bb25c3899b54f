"""What the Host is asked for, and what code does with a form that a weak model has filled in."""

import json

import jsonschema
import pytest

from bot.engine.create import choose_language
from bot.synthesis.prompts import synthesis_prompt
from bot.synthesis.verify import check
from bot.synthesis.wording import small_print
from bot.table import flow, results
from bot.table.model_call import Answer
from bot.table.models import HostModel
from tests.support.core import table_answered_by, view_of

FIRST = "Verdict: Move.\n\n## Faults\n\n**The linter**\n\nIt fails CI.\n\n**Reasons:**\n\n**It is slow.**"
SECOND = "Verdict: Stay.\n\nIt fails CI."
FILLED = {
    "divergences": [],
    "agreements": [{"cites": ["A2", "B2"], "point": "It fails CI."}],
    "lone_points": [],
    "open_questions": [],
    "recommendation": "Mend it first.",
    "assumptions": [],
    "needs_answers": False,
    "comparison": [],
    "unlisted_objections": [],
    "duplicates": [],
}


@pytest.fixture
def asked():
    return synthesis_prompt(view_of(table_answered_by(FIRST, SECOND)), [], None)


def checked(asked, **parts):
    host = HostModel(seat=None, model="host", family="Host")
    return check(asked.material, host, Answer(text=json.dumps(FILLED | parts))).synthesis


def claim(point, *cites):
    return {"point": point, "cites": list(cites)}


def test_headings_and_labels_have_no_number_and_cannot_be_cited(asked):
    assert "[A1] Verdict: Move.\n\n## Faults\n\n**The linter**\n\n[A2] It fails CI." in asked.prompt.user
    assert "**Reasons:**\n\n[A3] **It is slow.**" in asked.prompt.user
    synthesis = checked(asked, lone_points=[{"point": "Much is wrong.", "cites": [{"quote": "Faults"}]}])
    assert not synthesis.lone_points and synthesis.dropped == 1


def test_the_host_is_shown_no_form_to_copy(asked):
    assert "{" not in str(asked.prompt) and '""' not in str(asked.prompt)


@pytest.mark.parametrize(
    "part",
    [
        {"recommendation": ""},
        {"open_questions": [""]},
        {"lone_points": [claim("", "A2")]},
        {"lone_points": [claim("[A2]", "A2")]},
        {"lone_points": [claim("It is slow.")]},
        {"lone_points": [claim("It is slow.", "")]},
        {"lone_points": [claim("It is slow.", "A4")]},
        {"divergences": [{"topic": "When", "sides": [], "settle": "Try it."}]},
    ],
)
def test_the_schema_allows_no_empty_item(asked, part):
    jsonschema.validate(FILLED, asked.prompt.schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(FILLED | part, asked.prompt.schema)


@pytest.mark.parametrize("words", ["[A1]", "A1, B1", "⟦A⟧", "Seat A and Seat B", "[A1][A2] (⟦B⟧)", "-"])
def test_a_claim_without_words_of_its_own_is_not_shown_or_counted_as_checked(asked, words):
    split = {"topic": "When", "sides": [claim(words, "A1"), claim("Stay for now.", "B1")], "settle": words}
    synthesis = checked(asked, agreements=[], divergences=[split], open_questions=[words])
    (divergence,) = synthesis.divergences
    assert [side.text.text for side in divergence.sides] == ["Stay for now."] and not divergence.settle
    assert (synthesis.checked, synthesis.dropped, divergence.sides_dropped) == (1, 1, 1)
    assert not synthesis.open_questions


def test_a_claim_that_repeats_another_is_shown_once(asked):
    sides = [claim("Move as soon as possible.", "A1"), claim("Stay for one more year.", "B1")]
    synthesis = checked(
        asked,
        divergences=[{"topic": topic, "sides": sides, "settle": "Try it."} for topic in ("When", "Whether")],
        agreements=[],
        lone_points=[claim("It fails CI.", "A2"), claim("it fails  CI", "B2"), *sides],
        open_questions=["Who pays?", "Who pays?"],
    )
    assert [each.topic.text for each in synthesis.divergences] == ["When"]
    assert [(each.text.text, each.holders) for each in synthesis.agreements] == [
        ("It fails CI.", ("One", "Two"))
    ]
    assert not synthesis.lone_points and len(synthesis.open_questions) == 1
    assert (synthesis.checked, synthesis.dropped) == (4, 0)


def test_a_seat_is_not_set_against_itself(asked):
    sides = [claim("Move soon.", "A1"), claim("It is slow.", "A3")]
    synthesis = checked(asked, divergences=[{"topic": "When", "sides": sides, "settle": "Try it."}])
    (divergence,) = synthesis.divergences
    assert ([side.text.text for side in divergence.sides], divergence.sides_dropped) == (["Move soon."], 1)
    assert [each.text.text for each in synthesis.lone_points] == ["It is slow."]


def test_yes_and_no_may_stand_under_several_topics(asked):
    sides = [claim("Yes.", "A1"), claim("No.", "B1")]
    splits = [{"topic": topic, "sides": sides, "settle": "Try it."} for topic in ("Move?", "Hire?")]
    assert [len(each.sides) for each in checked(asked, divergences=splits).divergences] == [2, 2]


def test_a_claim_that_copies_one_sentence_is_not_backed_by_sentences_about_something_else():
    first = "Verdict: Move.\n\nThe block has no terminator, so parsers read later comments."
    asked = synthesis_prompt(view_of(table_answered_by(first, SECOND, "A terminator is missing.")), [], None)
    synthesis = checked(
        asked, agreements=[claim("The block has no terminator for parsers.", "A1", "B2", "C1")]
    )

    (point,) = synthesis.agreements
    assert [(each.label, each.text) for each in point.support] == [
        ("One", "Move. The block has no terminator, so parsers read later comments."),
        ("Three", "A terminator is missing."),
    ]
    assert point.overclaimed and synthesis.dropped == 1


WORDLESS = [
    *("Verdict:", "**Verdict:**", "## Conclusion", "Verdict (revised):", "> Verdict:", "Fazit:", "结论："),
    *("Answer:", "Answer: ...", "Choice:", "Summary:\n\nVerdict:", "## Risks\n\n...", "Verdict: 👍"),
    *("Objections", "Objections:\n-", "**My main objections:**", "Einwände:", "Next steps:"),
    *("1. Objections", "## Review\n1. Next steps:"),
    *("…", "---", "👍", "**", "```\n}\n```", "| a | b |\n|--|--|\n| | |"),
]


@pytest.mark.parametrize("answer", WORDLESS)
@pytest.mark.parametrize("point", ["The block has no terminator for parsers.", "It cannot be read."])
def test_a_passage_without_words_backs_no_claim_and_costs_no_other_seat_its_point(answer, point):
    first = "The block has no terminator, so parsers read later comments."
    asked = synthesis_prompt(view_of(table_answered_by(first, answer)), [], None)
    synthesis = checked(asked, agreements=[claim(point, "A1", "B1", "B2")])

    (point,) = synthesis.lone_points
    assert point.holders == ("One",) and point.overclaimed and synthesis.dropped == 1


@pytest.mark.parametrize(("repeats", "quoted"), [(1, ["Objections: It is slow."]), (40, [])])
def test_the_label_of_a_list_backs_a_claim_only_if_the_list_is_short_enough_to_come_with_it(repeats, quoted):
    answer = "Objections:\n- " + "It is slow. " * repeats
    asked = synthesis_prompt(view_of(table_answered_by(FIRST, answer)), [], None)
    (point,) = checked(asked, agreements=[], assumptions=[claim("Not now.", "A1", "B1")]).assumptions

    assert [each.text for each in point.support[1:]] == quoted


@pytest.mark.parametrize("answer", WORDLESS)
def test_a_passage_without_words_is_named_as_no_verdict_and_no_objection(answer):
    asked = synthesis_prompt(view_of(table_answered_by(FIRST, answer)), [], None)
    synthesis = checked(asked, verdicts={"B": "B1"}, unlisted_objections=["B1"])

    assert not synthesis.verdicts[1].is_named and not synthesis.objections.found


@pytest.mark.parametrize(
    ("answer", "cites", "quoted"),
    [
        ("**BLOCK**", ["B1"], "BLOCK"),
        ("Verdict: 42", ["B1"], "42"),
        ("不", ["B1"], "不"),
        ("No objections.", ["B1"], "No objections."),
        ("Do not approve:", ["B1"], "Do not approve: …"),
        ("Objections: none.", ["B1"], "Objections: none."),
        ("Why? It is slow.", ["B1"], "Why? It is slow."),
        ("A move in May.\n\n👎", ["B2", "B1"], "A move in May. 👎"),
        ("It is " + "very " * 400 + "slow.", ["B1"], ""),  # It is linked to.
    ],
)
def test_any_words_can_back_a_claim_and_keep_the_signs_that_are_cited_with_them(answer, cites, quoted):
    asked = synthesis_prompt(view_of(table_answered_by(FIRST, answer)), [], None)
    synthesis = checked(asked, agreements=[claim("Do not.", *cites)])

    assert [each.text for each in synthesis.lone_points[0].support] == [quoted] and not synthesis.dropped


@pytest.mark.parametrize(
    ("answer", "quoted"),
    [
        ("No.\n\n## The plan lacks\n- Next steps\n- Tests", ["The plan lacks: Next steps"]),
        ("The plan lacks:\n- Alternatives considered", ["The plan lacks: Alternatives considered"]),
        ("Checklist:\n- Sources: ❌", ["Checklist: Sources: ❌"]),
        ("No.\n\n## Review\n1. Next steps\n   - Test it.", []),
    ],
)
def test_a_list_item_that_is_worded_like_a_title_backs_a_claim_and_can_be_an_objection(answer, quoted):
    asked = synthesis_prompt(view_of(table_answered_by(FIRST, answer)), [], None)
    synthesis = checked(asked, assumptions=[claim("It is unfinished.", "B2")], unlisted_objections=["B2"])

    assert [each.text for point in synthesis.assumptions for each in point.support] == quoted
    assert [each.text for each in synthesis.objections.found] == quoted


def test_a_careful_host_keeps_its_citations_though_its_claim_resembles_another_sentence():
    answers = (
        "Moving the billing queue is tempting.\n\nIt would overload the primary.",
        "Verdict: No.",
        "You propose a new queue. That would be reckless.",
    )
    asked = synthesis_prompt(view_of(table_answered_by(*answers)), [], None)
    synthesis = checked(asked, agreements=[claim("Moving the billing queue is unsafe.", "A2", "B1", "C2")])

    (point,) = synthesis.agreements
    assert [each.text for each in point.support] == [
        "Moving the billing queue is tempting. It would overload the primary.",
        "No.",
        "That would be reckless.",
    ]
    assert not point.overclaimed


def test_an_assumption_is_checked_and_is_the_shared_premise_only_if_every_seat_is_quoted(asked):
    assumptions = [
        claim("Speed matters.", "A3", "B9"),
        claim("CI is right.", "A2", "B2"),
        claim("Cheap.", "B7"),
    ]
    synthesis = checked(asked, assumptions=assumptions)
    assert [(each.text.text, each.holders) for each in synthesis.assumptions] == [
        ("Speed matters.", ("One",)),
        ("CI is right.", ("One", "Two")),
    ]
    assert synthesis.headline.premise.text == "CI is right." and synthesis.dropped == 2
    assert checked(asked, assumptions=assumptions[:1]).shared_premise is None


def test_the_advice_depends_on_at_most_three_questions_and_never_on_none(asked):
    questions = ["Who?", "When?", "Where?", "How much?"]
    assert len(checked(asked, open_questions=questions, needs_answers="yes").headline.questions) == 3
    assert not checked(asked, needs_answers=True).needs_answers


@pytest.mark.parametrize(
    ("question", "translates"), [("Kafka vs NATS?", False), ("Dobbiamo spostare la fatturazione?", True)]
)
def test_headings_are_asked_for_only_in_a_known_language_that_has_no_catalogue(question, translates):
    table = table_answered_by(FIRST, SECOND, question=question)
    table.language, table.locale = choose_language(None, question, None)
    assert (
        "headings" in synthesis_prompt(view_of(table), [], None).prompt.schema["properties"]
    ) is translates


@pytest.mark.parametrize("is_guess", [False, True])
def test_a_cut_that_is_only_probable_is_not_called_certain(is_guess):
    table = table_answered_by(FIRST, SECOND)
    answer = Answer(text=json.dumps(FILLED), truncated=True, truncation_is_guess=is_guess)
    material = synthesis_prompt(view_of(table), [], None).material
    flow.await_synthesis(table)
    results.finish_draft(
        table, 0, check(material, HostModel(seat=None, model="h", family="H"), answer).synthesis
    )
    flow.advance(table)
    (note,) = small_print(view_of(table), table.synthesis)
    assert note.startswith("probably cut short" if is_guess else "cut short")
