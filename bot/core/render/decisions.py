"""How positions, promised tests and outcomes are worded, wherever they are shown."""

from bot.core.domain.team import Outcome, Progress, Rating
from bot.core.formatting import labels
from bot.core.i18n import N_, _

_RATINGS = {
    Rating.BETTER: N_("Better than expected"),
    Rating.AS_EXPECTED: N_("As expected"),
    Rating.WORSE: N_("Worse than expected"),
}


def rating_label(rating: Rating) -> str:
    return _(_RATINGS[rating])


def outcome_facts(outcome: Outcome) -> dict[str, str]:
    """What an outcome holds besides its author's words."""
    facts = {
        _("How it went"): rating_label(outcome.rating) if outcome.rating else "",
        _("Verdicts that held up"): labels(each.label for each in outcome.verdicts if each.held_up),
        _("Verdicts that did not"): labels(each.label for each in outcome.verdicts if not each.held_up),
    }
    return {name: value for name, value in facts.items() if value}


def promised_test(test: str, progress: Progress) -> str:
    """A test with its due date, if it has one."""
    return _("{test} (due {date})").format(test=test, date=progress.due_on) if progress.due_on else test
