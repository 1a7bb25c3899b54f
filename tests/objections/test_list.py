"""The list keeps every objection under its number, whatever the seats, the Host and the team do next."""

import json

import pytest

from bot.api.result import Result
from bot.core.errors import Refusal
from bot.decisions.rules import agenda
from bot.decisions.wording import risk_line, risks_warning
from bot.objections.rules import ADD_OBJECTION, CLOSE_OBJECTION, Closing, NewObjection
from bot.objections.wording import count_line
from bot.record.markdown import record
from bot.synthesis.prompts import synthesis_prompt
from bot.synthesis.right_of_reply import amended, confirmation_from, confirmation_prompt
from bot.synthesis.rules import amend
from bot.synthesis.verify import check
from bot.table import flow, results, rounds, steering
from bot.table.action import PastedAnswer, RoundRequest
from bot.table.model_call import Answer
from bot.table.models import HostModel, Person
from bot.table.prompts import material_for
from bot.terminal.transcript import TranscriptScreen
from tests.support.core import ANN, NOW, answer_round, table_answered_by, view_of

BOB = Person(id="U2", name="Bob")
HOST = HostModel(seat=None, model="host", family="Host")
ONE = "Verdict: Wait.\n\n## Objections\n- It costs more.\n- There is no rollback."  # A1 to A3, #1 and #2
TWO = "Verdict: No.\n\n**Objections**\n1. As Two, I see no owner.\n2. Blocking: It cannot be undone."  # #3 and #4
THREE = "Verdict: Later.\n\nThe price doubles. The team is keen.\n\n- It is slow. Twice as slow."  # C1 to C5
FORM = {"agreements": [], "divergences": [], "recommendation": "Wait for a rehearsal."}


@pytest.fixture
def table():
    return table_answered_by(ONE, TWO, THREE)


def numbers(table):
    return [[entry.number for entry in each.entries] for each in table.open_objections]


def host_writes(table, *, shown=True, **parts):
    draft = flow.request_draft(table, with_replies=False)
    material = synthesis_prompt(view_of(table), [], None).material
    synthesis = check(material, HOST, Answer(text=json.dumps(FORM | parts))).synthesis
    results.finish_draft(table, draft.id, synthesis, confirm=True)
    if shown:
        table.awaited_draft = draft.id
    flow.advance(table)
    return synthesis


def hold_round(table, *answers):
    rounds.start_round(table, ANN, RoundRequest())
    answer_round(table, *answers)


def test_a_terminal_prints_the_list_once_and_then_only_what_changes(table, capsys):
    screen = TranscriptScreen()
    screen.catch_up(view_of(table))
    assert "1 blocking objection open, 3 others" in capsys.readouterr().out

    screen.catch_up(view_of(table))
    assert capsys.readouterr().out == ""

    ADD_OBJECTION.take(table, BOB, NewObjection(text="Nobody is on call."))
    screen.catch_up(view_of(table))
    printed = capsys.readouterr().out
    assert "Objections that changed" in printed and "Nobody is on call." in printed
    assert "It costs more." not in printed


def test_the_list_needs_no_host(table):
    assert numbers(table) == [[4], [1], [2], [3]]
    assert count_line(table) == "1 blocking objection open, 3 others"


def test_a_merge_keeps_each_seats_words_and_number(table):
    host_writes(table, duplicates=[["#4", 2], ["1", "C2"]], unlisted_objections=["C2"])
    assert numbers(table) == [[2, 4], [1, 5], [3]]
    merged = table.objection(4)
    assert (merged.number, merged.blocking, merged.raised_by) == (2, True, ["One", "Two"])
    listed = record(view_of(table)).partition("## Objections\n")[2].partition("\n## ")[0]
    assert all(entry.text in listed for entry in table.objection_entries)
    first = Result.of(view_of(table)).objections[0]
    assert [each.text for each in first.quotations] == ["There is no rollback.", "It cannot be undone."]


@pytest.mark.parametrize(
    "duplicates",
    [
        [[2, 4, 99]],
        [[1, 2]],
        [[1, 2, 3, 4]],
        [[2]],
        [[2, 2]],
        [2, 4],
        "none",
        None,
        {"a": None},
        [[2, "Z9"]],
        [[2, "C3"]],
    ],
)
def test_a_bad_reply_changes_nothing(table, duplicates):
    host_writes(table, duplicates=duplicates, unlisted_objections=["C99", "It is illegal.", "A1", "C1", 7])
    assert numbers(table) == [[4], [1], [2], [3]]


def test_a_wrong_merge_hides_no_blocker_from_the_decision():
    table = table_answered_by("Objections:\n- Blocking: Keys leak.", "Objections:\n- Blocking: No rollback.")
    host_writes(table, duplicates=[[1, 2]])
    risks = agenda(view_of(table)).risks
    assert list(map(risk_line, risks)) == [("#1 (@One)", "Keys leak."), ("#1 (@Two)", "No rollback.")]
    assert risks_warning(risks).startswith("1 blocking objection is")


def test_a_first_answer_without_a_list_stays_a_gap_when_a_later_one_lists_nothing_new(table):
    hold_round(table, *["Verdict: No.\n\nObjections: None."] * 3)
    assert "@Three first answered without a list" in record(view_of(table))
    assert Result.of(view_of(table)).seats_without_list == ["Three"]
    host_writes(table, unlisted_objections=["C2"])
    assert table.objection(5).text == "The price doubles."


def test_merges_never_chain_two_objections_of_one_answer(table):
    host_writes(table, duplicates=[[2, 4], [4, 1]])
    assert numbers(table) == [[2, 4], [1], [3]]


def test_only_a_synthesis_that_is_shown_changes_the_list_and_a_later_one_only_adds(table):
    host_writes(table, shown=False, duplicates=[[1, 3]], unlisted_objections=["C3"])
    assert numbers(table) == [[4], [1], [2], [3]] and "keen" not in view_of(table).table.model_dump_json()
    host_writes(table, duplicates=[[2, 4]], unlisted_objections=["C2"])
    host_writes(table, unlisted_objections=["C2, C4", "C5"])
    assert numbers(table) == [[2, 4], [1], [3], [5], [6]]
    assert table.objection(6).text == "It is slow. Twice as slow."


def test_the_synthesis_does_not_repeat_the_list(table):
    synthesis = host_writes(
        table,
        unlisted_objections=["C2"],
        agreements=[{"point": "No way back.", "cites": ["A3", "B3"]}],
        lone_points=[{"point": "Dear.", "cites": ["C2"]}, {"point": "They want it.", "cites": ["C3"]}],
    )
    assert not synthesis.agreements and [str(each.text) for each in synthesis.lone_points] == [
        "They want it."
    ]
    assert "Only in the list of objections." in record(view_of(table))


def test_a_seat_adds_what_the_host_missed(table):
    synthesis = host_writes(table, unlisted_objections=["C2"])
    view, draft = view_of(table), table.synthesis
    assert "objections" not in confirmation_prompt(view, draft, "One", None).prompt.schema["properties"]
    request = confirmation_prompt(view, draft, "Three", None)
    reply = confirmation_from(
        request.material, synthesis, "Three", '{"objections": ["C2", "C3", "C4", "A2"]}'
    )
    amend(table, draft.id, amended(synthesis, [reply]))
    assert [each.chosen_by for each in table.open_entries_of("Three")] == ["host", "seat", "seat"]


def test_the_host_and_the_seats_read_the_list_blind(table):
    rounds.start_round(table, ANN, RoundRequest())
    view = view_of(table)
    own = material_for(view, table.latest_turn("Two")).request
    assert "#3 As Seat B, I see no owner.\n#4 Blocking: It cannot be undone." in own and "#1" not in own
    asked = synthesis_prompt(view, [], None).prompt.user
    assert "#3 ⟦B⟧: As Seat B, I" in asked and "Two" not in asked and "sentences of ⟦C⟧ name" in asked


def test_in_a_round_a_seat_adds_or_withdraws_only_its_own(table):
    host_writes(table, duplicates=[[2, 4]])
    hold_round(
        table,
        "Withdraw #3: it has an owner.\n\nObjections:\n- It costs more.\n- It is untested.",
        "Withdraw #2: a snapshot undoes it.",
        "I agree.",
    )
    assert numbers(table) == [[1], [2, 4], [3], [5]]
    merged = table.objection(4)
    assert (merged.status, merged.blocking, merged.entries[1].reason) == (
        "open",
        False,
        "a snapshot undoes it.",
    )
    hold_round(table, "Withdraw #2: agreed.\n\nObjections:\n- Blocking: It costs more.", "Yes.", "Yes.")
    assert numbers(table) == [[1, 6], [3], [5]] and table.objection(2).status == "withdrawn"
    assert table.objection(1).blocking and table.objection(1).raised_by == ["One"]


def test_a_replaced_paste_takes_its_objections_along_and_no_number_is_given_again(table):
    turn = table.turns[1]
    turn.pasted_by = ANN
    text = "Objections:\n- It is new.\n- Blocking: It cannot be undone."
    steering.replace_paste(table, ANN, PastedAnswer(turn=turn.id, text=text))
    assert numbers(table) == [[4], [1], [2], [5]] and table.objection(3) is None


def test_the_seal_hides_the_list_and_its_count(table):
    table.sealed_until, table.events = NOW, []
    view = view_of(table)
    assert not Result.of(view).objections and not count_line(view.table)
    assert not Result.of(view).seats_without_list
    assert "rollback" not in record(view) + view.table.model_dump_json()


def test_only_its_author_closes_a_teammates_objection(table):
    for _sent_twice in range(2):
        ADD_OBJECTION.take(table, BOB, NewObjection(text="No *budget*.", blocking=True))
    assert numbers(table)[:2] == [[4], [5]] and table.last_objection_number == 5
    hold_round(table, *["Withdraw #5: there is a budget."] * 3)
    ADD_OBJECTION.take(table, ANN, NewObjection(text="No time."))
    for person, number in ((ANN, 5), (BOB, 4), (Person(id="U3", name="Bob"), 5)):
        with pytest.raises(Refusal):
            CLOSE_OBJECTION.take(table, person, Closing(numbers=[number], status="fixed"))
    assert table.objection(5).status == "open"
    CLOSE_OBJECTION.take(table, BOB, Closing(numbers=[5], status="fixed"))
    assert table.objection(5).status == "fixed"
