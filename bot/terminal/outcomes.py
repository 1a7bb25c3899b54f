"""The terminal's dialogs for a decision's outcome and for the results of its tests."""

from bot.core.domain.arguments import NewOutcome, NewResults
from bot.core.domain.outcomes import advisers
from bot.core.domain.public_view import PublicView
from bot.core.domain.state import RoundtableState
from bot.core.domain.team import Decision, Rating
from bot.core.i18n import _
from bot.core.punctuation import labelled
from bot.core.render.decisions import promised_test, rating_label, verdicts_before
from bot.terminal.keyboard import Keyboard
from bot.terminal.screen import TerminalOutput


async def ask_for_outcome(view: PublicView, keyboard: Keyboard) -> NewOutcome | None:
    """It starts from the outcome that stands, if there is one."""
    table = view.table
    decision = table.decisions[-1]
    old = decision.outcome
    text = await keyboard.text(_("How did it turn out? "), old.text if old else "")
    if not text:
        return None
    ratings = list(Rating)
    preset = [ratings.index(old.rating)] if old and old.rating else []
    chosen: list[int] = []
    while len(chosen) != 1:
        chosen = await keyboard.several(
            _("How did it go? Choose one."), [*map(rating_label, ratings)], preset
        )
    held_up = await _held_up(view, decision, keyboard)
    return NewOutcome(
        text=text,
        rating=ratings[chosen[0]],
        held_up=held_up,
        version=len(table.decisions) - 1,
        known_events=len(table.events),
    )


async def ask_for_results(
    table: RoundtableState, screen: TerminalOutput, keyboard: Keyboard
) -> NewResults | None:
    results = {}
    for test, progress in table.decisions[-1].promised_tests.items():
        screen.say(promised_test(test, progress))
        so_far = progress.result.text if progress.result else ""
        if text := await keyboard.text(_("What did it show? "), so_far):
            results[test] = text
    return NewResults(results=results, known_events=len(table.events)) if results else None


async def _held_up(view: PublicView, decision: Decision, keyboard: Keyboard) -> list[str] | None:
    """None if the person does not judge the verdicts. The last choice says that none of them held up."""
    seats = list(advisers(view.table, decision))
    if not seats:
        return None
    judged = decision.outcome.verdicts if decision.outcome else ()
    preset = [seats.index(each.label) for each in judged if each.held_up] or ([len(seats)] if judged else [])
    names = [
        *(labelled(label, words) for label, words in verdicts_before(view, decision)),
        _("All were wrong"),
    ]
    chosen = await keyboard.several(
        _("Whose verdicts held up? With none, they are not judged."), names, preset
    )
    return [seats[position] for position in chosen if position < len(seats)] if chosen else None
