from datetime import date

import pytest

from bot.decisions.models import AcceptedRisk, DecisionLink
from bot.decisions.rules import NewDecision, decide
from bot.table.models import Person
from tests.support.core import ANN, table_answered_by

BOB = Person(id="U2", name="Bob")
CHANGES = {
    "option": "Postgres",
    "what": "Move in June.",
    "why": "It is cheaper.",
    "reversal": "A lost invoice.",
    "accepted_risks": [AcceptedRisk(number=1, text="There is no way back.", raised_by=("@One",))],
    "dissent": "Too soon.",
    "dissenters": [BOB],
    "owner": BOB,
    "tests": {"Replay a day.": date(2099, 1, 1)},
    "tester": BOB,
    "revisit_on": date(2099, 1, 31),
    "supersedes": DecisionLink(id="t0", title="Stay.", day="2026-01-01"),
}
ABOUT_THE_FORM = {"is_correction", "known_decisions", "out_of_reach"}


@pytest.mark.parametrize("field", sorted(NewDecision.model_fields.keys() - ABOUT_THE_FORM))
def test_a_change_to_any_one_field_is_an_amendment_and_sending_it_again_is_not(field):
    table, first = table_answered_by("Move.", "Stay."), {"what": "Move in May.", "owner": ANN}
    decide(table, ANN, NewDecision(**first, known_decisions=0))

    for _ in range(2):
        decide(table, ANN, NewDecision(**first | {field: CHANGES[field]}, known_decisions=1))

    assert len(table.decisions) == 2
    assert getattr(table.decision, "due_dates" if field == "tests" else field) == CHANGES[field]
