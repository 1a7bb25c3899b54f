"""How promised tests, outcomes and the verdicts that they judge are worded, wherever they are shown."""

from bot.core.domain.outcomes import advisers, answers_before, synthesis_before
from bot.core.domain.public_view import PublicView
from bot.core.domain.quotations import dispute_remark, letter_key, with_remarks
from bot.core.domain.team import Decision, Outcome, Progress, Rating
from bot.core.formatting import labels
from bot.core.i18n import N_, _
from bot.core.synthesis.schema import Verdict
from bot.core.synthesis.verdicts import gives_verdict_anew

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


def verdicts_before(view: PublicView, decision: Decision) -> list[tuple[str, str]]:
    """Each seat's label, and its verdict as it stood when the team decided."""
    table = view.table
    draft = synthesis_before(table, decision)
    in_synthesis = {each.said.label: each for each in view.synthesis(draft).verdicts} if draft else {}
    stated = {turn.label: turn for turn in answers_before(table, decision) if gives_verdict_anew(table, turn)}
    lines = []
    for label in advisers(table, decision):
        checked, turn = in_synthesis.get(label), stated.get(label)
        if checked and (turn is None or turn.id <= checked.said.turn):
            words = _checked_verdict(checked)
        else:
            words = turn.verdict.text if turn and turn.verdict else ""
        lines.append((f"@{label}", words or _("See its answer.")))
    return lines


def _checked_verdict(verdict: Verdict) -> str:
    words = verdict.paraphrase or verdict.said.text
    remarks = [
        _("in the Host's words") if verdict.paraphrase else "",
        verdict.origin_remark,
        letter_key(verdict.said.letters),
        dispute_remark(verdict.disputed_by),
    ]
    return with_remarks(words, *remarks) if words else ""
