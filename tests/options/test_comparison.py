"""What code makes of the Host's comparison, and how it is drawn."""

import json

import jsonschema
import pytest

from bot.options.choices import considered_options
from bot.options.wording import comparison_grid
from bot.synthesis.markdown import statement_under_letters
from bot.synthesis.prompts import synthesis_prompt
from bot.synthesis.verify import check
from bot.table.model_call import Answer
from bot.table.models import HostModel
from tests.support.core import table_answered_by, view_of

ANSWERS = (
    "Verdict: Take Celery.\nChoice: Celery\n\nCelery costs nothing. Huey is slow.",
    "Verdict: Take Huey.\nChoice: Huey\n\nCelery needs a costly broker.",
)
FORM = {"agreements": [], "divergences": [], "recommendation": "Try both."}


def cell(option, side, point, *cites, **more):
    return {"cites": list(cites), "option": option, "side": side, "point": point, **more}


FREE = cell("celery", "for", "It is free", "A3", criterion="Cost")
BROKER = cell("Celery", "against", "Its broker is dear", "B3", criterion="cost")
SLOW = cell("Huey", "against", "It lags", "A4", criterion="speed")


def compared(*claims, **fields):
    view = view_of(table_answered_by(*ANSWERS, **fields))
    material, host = synthesis_prompt(view, [], None).material, HostModel(seat=None, model="h", family="H")
    return view.table, check(material, host, Answer(text=json.dumps(FORM | {"comparison": claims})))


def rows(*claims, **fields):
    table, checked = compared(*claims, **fields)
    drawn = comparison_grid(
        table, considered_options(table, checked.synthesis), str, lambda each: str(each.text)
    )
    return [line[2:-2].split(" | ") for line in drawn.split("\n") if "---" not in line]


def test_without_criteria_the_columns_are_for_and_against():
    assert rows(FREE, BROKER, SLOW, options=("Celery", "Huey", "RQ")) == [
        ["Option", "For", "Against"],
        ["**Celery** (chosen by @One)", "It is free", "Its broker is dear"],
        ["**Huey** (chosen by @Two)", "–", "It lags"],
        ["**RQ**", "–", "–"],
    ]


def test_a_cell_shows_that_the_seats_differ():
    assert rows(BROKER, FREE, SLOW, options=("Celery", "Huey"), criteria=("cost", "speed", "size"))[1:] == [
        ["cost", "**The seats differ.** *For:* It is free *Against:* Its broker is dear", "–"],
        ["speed", "–", "*Against:* It lags"],
        ["size", "–", "–"],
    ]


@pytest.mark.parametrize("options", range(2, 9))
@pytest.mark.parametrize("criteria", range(7))
def test_the_table_has_every_cell_and_never_more_than_three_columns(options, criteria):
    drawn = rows(options=tuple("STUVWXYZ"[:options]), criteria=tuple("abcdef"[:criteria]))
    assert {len(row) for row in drawn} in ({2}, {3})
    cells = [row[1:] for row in drawn[1:] if criteria <= 2 or "*" not in row[0]]
    assert sum(map(len, cells)) == options * (criteria or 2)


def test_a_cell_without_a_quotation_stays_empty_and_goes_to_repair():
    _table, checked = compared(FREE, SLOW | {"cites": ["A99"]}, options=("Celery", "Huey"))
    assert [each.option for each in checked.synthesis.comparison] == ["Celery"]
    assert checked.synthesis.dropped == 1 and checked.needs_repair


def test_the_host_adds_no_option_or_criterion_and_what_it_found_is_kept():
    claims = SLOW | {"option": "Dramatiq"}, BROKER | {"criterion": "price"}
    _table, checked = compared(*claims, options=("Celery", "Huey"), criteria=("cost", "speed"))
    assert not checked.synthesis.comparison
    kept = [str(each.text) for each in checked.synthesis.lone_points]
    assert kept == ["Dramatiq: It lags", "Celery: Its broker is dear"]


def test_a_seat_is_asked_about_the_place_of_its_words_too():
    table, checked = compared(SLOW, options=("Celery", "Huey"), criteria=("speed",))
    asked = statement_under_letters(table, checked.synthesis, checked.synthesis.comparison[0], "One")
    assert asked == "Against Huey (speed): It lags (Seat A: “Huey is slow.”)"


def test_without_named_options_the_host_lists_those_discussed():
    table, checked = compared(BROKER, FREE, SLOW)
    found = considered_options(table, checked.synthesis)
    assert [(each.name, len(each.pros), len(each.cons)) for each in found] == [
        ("Celery", 1, 1),
        ("Huey", 0, 1),
    ]


@pytest.mark.parametrize("question", ["Should we move to Celery?", "Celery にすべきですか"])
def test_the_wording_of_the_question_keeps_no_option_out(question):
    table, checked = compared(BROKER, SLOW | {"option": "No queue"}, question=question)
    assert [each.name for each in considered_options(table, checked.synthesis)] == ["Celery", "No queue"]


@pytest.mark.parametrize(
    ("names", "is_list"),
    [(("Move to Celery", "Don't move to Celery"), False), (("Celery", "Celery with Redis"), True)],
)
def test_doing_a_thing_and_not_doing_it_is_no_list(names, is_list):
    table, checked = compared(BROKER | {"option": names[0]}, SLOW | {"option": names[1]})
    assert bool(considered_options(table, checked.synthesis)) == is_list


def test_one_option_is_no_list():
    table, checked = compared(FREE, BROKER | {"cites": ["B99"]})
    assert not considered_options(table, checked.synthesis) and not checked.synthesis.lone_points
    assert not checked.failures  # So it costs no repair call.


def test_the_form_admits_only_the_named_options():
    table = table_answered_by(*ANSWERS, options=("Celery", "Huey"), criteria=("speed",))
    named = synthesis_prompt(view_of(table), [], None).prompt.schema["properties"]["comparison"]
    jsonschema.validate([SLOW], named)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate([SLOW | {"option": "RQ"}], named)


def test_a_cell_is_credited_only_to_seats_that_say_it_of_that_option():
    answers = (
        "**Verdict:** Take Celery.\n**Choice:** Celery\n\n- Celery redelivers crashed jobs quickly.",
        "Verdict: Celery is the safest.\nChoice: Celery\n\nHuey needs one hour to install.",
    )
    view = view_of(table_answered_by(*answers, options=("Celery", "Huey")))
    material, host = synthesis_prompt(view, [], None).material, HostModel(seat=None, model="h", family="H")
    claims = [
        cell("Celery", "for", "Celery redelivers crashed jobs quickly.", "A3", "B1"),
        cell("Celery", "for", "It needs one hour to install.", "B3"),
        cell("Huey", "for", "It needs one hour to install.", "A1", "B3"),
        cell("Celery", "against", "Celery is dearer than Huey.", "A1", "B1"),
        cell("Celery", "for", "Safest under faults.", "A1", "B1"),
    ]
    synthesis = check(material, host, Answer(text=json.dumps(FORM | {"comparison": claims}))).synthesis

    assert [(each.option, [said.text for said in each.support]) for each in synthesis.comparison] == [
        ("Celery", ["Celery redelivers crashed jobs quickly."]),
        ("Huey", ["Huey needs one hour to install."]),
        ("Celery", ["Celery is the safest."]),
    ]
