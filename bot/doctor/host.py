"""The Host's real request for a synthesis, on a roundtable of two short answers that is never stored."""

from bot import clock
from bot.synthesis.prompts import CitingPrompt, synthesis_prompt
from bot.table import flow, results
from bot.table.model_call import Answer
from bot.table.models import Participant, Person
from bot.table.public_view import PromptView, PublicRoundtable
from bot.table.roundtable import Roundtable

_ANSWERS = {
    "A": Answer(text="Verdict: Release on Friday. The tests pass. Customers are waiting for the fix."),
    "B": Answer(text="Verdict: Wait until Monday. The tests pass. Nobody is on call at the weekend."),
}


def sample_request() -> CitingPrompt:
    table = Roundtable(
        id="doctor",
        created_at=clock.now(),
        now=clock.now(),
        asker=Person(id="doctor", name="Doctor"),
        question="Should we release the fix on Friday?",
        participants=[
            Participant(seat=f"Seat{each}", family=f"Family{each}", letter=each) for each in _ANSWERS
        ],
        hosts=[],
    )
    flow.advance(table)
    answers = {turn.id: _ANSWERS[table.participant(turn.label).letter] for turn in table.turns}
    for turn in table.turns:
        results.finish_turn(table, turn.id, turn.attempt, answers[turn.id])
    view = PromptView(
        table=PublicRoundtable.of(table),
        answers_by_turn=answers,
        syntheses_by_draft={},
        replies=[],
        source_texts={},
    )
    return synthesis_prompt(view, sources=(), window=None)
