"""How a decision's tests, outcomes and ties to other decisions are worded, wherever they are shown."""

from collections.abc import Callable, Iterable, Iterator

from bot.core.formatting import calendar_day, clauses, in_quotes, labelled, labels, listing, without_full_stop
from bot.core.i18n import N_, _, ngettext
from bot.decisions import models
from bot.decisions.outcomes import advisers, answers_before, synthesis_before
from bot.synthesis.models import Verdict
from bot.synthesis.verdicts import verdicts_of
from bot.table.public_view import PublicView
from bot.table.quotations import dispute_remark, letter_key, with_remarks
from bot.table.roundtable import RoundtableState
from bot.table.wording import synthesis_title
from bot.text.markdown import fact_lines, inline
from bot.text.typed import typed_block

_RATINGS = {
    models.Rating.BETTER: N_("Better than expected"),
    models.Rating.AS_EXPECTED: N_("As expected"),
    models.Rating.WORSE: N_("Worse than expected"),
}
_STATUSES = {
    "proposed": N_("ADR proposed"),
    "rejected": N_("ADR rejected"),
    "deprecated": N_("ADR deprecated"),
    "superseded": N_("ADR superseded"),
    "unknown": N_("ADR status unknown"),
}


def rating_label(rating: models.Rating) -> str:
    return _(_RATINGS[rating])


def kinds_of_change() -> dict[str, str]:
    return {"correction": _("A correction of the same decision"), "new": _("A new decision")}


def option_question(table: RoundtableState) -> str:
    return _("Chosen option") if table.options else _("Chosen option (the list is the Host's own reading)")


def risks_warning(risks: Iterable[models.AcceptedRisk]) -> str:
    count = len({each.number for each in risks})
    return ngettext(
        "{count} blocking objection is still open. If you go ahead, it is recorded as an accepted risk.",
        "{count} blocking objections are still open. If you go ahead, they are recorded as accepted risks.",
        count,
    ).format(count=count)


def risk_line(risk: models.AcceptedRisk) -> tuple[str, str]:
    """A blocking objection as a label and its raiser's words."""
    return f"#{risk.number} ({listing(risk.raised_by)})", risk.text


def reasoning(decision: models.Decision) -> list[tuple[str, str]]:
    """Why the team decided so, what would reverse that, and the risks that it took, as labels and texts."""
    lines = [(_("Why"), decision.why), (_("What would reverse it"), decision.reversal)]
    for label, text in map(risk_line, decision.accepted_risks):
        lines.append((_("Accepted risk {objection}").format(objection=label), text))
    return [(label, text) for label, text in lines if text]


def decision_facts(decision: models.Decision) -> dict[str, str]:
    """Who and when: what a decision holds besides the team's own words."""
    tester = decision.test_runner.name
    is_called_off = decision.superseded_by and not decision.revisited
    tests = (
        promised_test(without_full_stop(test), progress) for test, progress in decision.promised_tests.items()
    )
    facts = {
        _("Owner"): decision.owner.name,
        _("Dissenting"): listing(person.name for person in decision.dissenters),
        _("Revisit"): "" if is_called_off else calendar_day(decision.revisit_on or ""),
        _("Tests that {name} will run").format(name=tester): clauses(tests),
        **link_facts(decision),
    }
    return {name: value for name, value in facts.items() if value}


def outcome_question(decision: models.Decision) -> str:
    if decision.reversal:
        return _("How did it turn out? Has a reason to reverse it come true?")
    return _("How did it turn out?")


def outcome_facts(outcome: models.Outcome) -> dict[str, str]:
    """What an outcome holds besides its author's words."""
    facts = {
        _("How it went"): rating_label(outcome.rating) if outcome.rating else "",
        _("Verdicts that held up"): labels(each.label for each in outcome.verdicts if each.held_up),
        _("Verdicts that did not"): labels(each.label for each in outcome.verdicts if not each.held_up),
    }
    return {name: value for name, value in facts.items() if value}


def promised_test(test: str, progress: models.Progress) -> str:
    """A test with its due date, if it has one."""
    return _("{test} (due {date})").format(test=test, date=progress.due_on) if progress.due_on else test


def verdicts_before(view: PublicView, decision: models.Decision) -> list[tuple[str, str]]:
    """Each seat's label, and its verdict as it stood when the team decided."""
    table = view.table
    draft = synthesis_before(table, decision)
    in_synthesis = {each.said.label: each for each in view.synthesis(draft).verdicts} if draft else {}
    read = {turn.id for turn in answers_before(table, decision)}
    lines = []
    for label in advisers(table, decision):
        given = [each for each in verdicts_of(view, label) if each.said.turn in read]
        checked = in_synthesis.get(label)
        latest = max([checked, *given] if checked else given, key=lambda each: each.said.turn, default=None)
        lines.append((f"@{label}", (latest and _verdict_line(latest)) or _("See its answer.")))
    return lines


def _verdict_line(verdict: Verdict) -> str:
    words, origin = verdict.words_and_origin
    remarks = [origin, letter_key(verdict.said.letters), dispute_remark(verdict.disputed_by)]
    return with_remarks(words, *remarks) if words else ""


def link_facts(decision: models.Decision, *, with_address: bool = True) -> dict[str, str]:
    links = {_("Supersedes"): decision.supersedes, _("Superseded by"): decision.superseded_by}
    return {name: described(link, with_address=with_address) for name, link in links.items() if link}


def described(link: models.DecisionLink, *, with_address: bool = True) -> str:
    title = in_quotes(link.title) if link.title else _("a decision that is no longer stored")
    details = ", ".join(filter(None, (calendar_day(link.day), link.where if with_address else "")))
    return f"{title} ({details})" if details else title


def links_and_origin(table: RoundtableState) -> list[tuple[str, str]]:
    """What a list must say beside a decision, as labels and texts: its ties to others, and the file that it is from."""
    lines = list(link_facts(table.decision, with_address=False).items()) if table.decision else []
    if file := table.imported:
        lines.append((_("Imported from"), file.name))
        if file.status and file.standing != "accepted":
            lines.append((_("Status in that file"), file.status))
    return lines


def row_lines(table: RoundtableState, shortened: Callable[[str], str]) -> list[tuple[str, str]]:
    """What a row in a list says of a roundtable's result, as labels and texts. Some texts may be empty."""
    if decision := table.decision:
        outcome = decision.outcome.text if decision.outcome else ""
        lines = [(_("Decision"), decision.what), (_("Outcome"), outcome), *links_and_origin(table)]
        return [(label, shortened(text)) for label, text in lines]
    if table.synthesis:
        # A headline is already short. A second cut could drop its "not", or the mark that a seat disputes it.
        return [(synthesis_title(table, _("Recommendation")), str(table.synthesis.headline.recommendation))]
    return []


def not_in_force(table: RoundtableState) -> str:
    """For a decision that is not known to stand: its status and date, which are shown in place of "Decided"."""
    if table.decision and table.decision.superseded_by:
        status = _("Superseded")
    elif table.imported and table.imported.standing != "accepted":
        status = _(_STATUSES[table.imported.standing])
    else:
        return ""
    return (
        _("{status} · dated {day}").format(status=status, day=calendar_day(table.decided_on))
        if table.decided_on
        else status
    )


def outcomes_markdown(decision: models.Decision) -> Iterator[str]:
    """The outcome that stands, and below it those that it replaced."""
    for age, outcome in enumerate(reversed(decision.outcomes)):
        yield f"**{_('Earlier outcome, since replaced') if age else _('Outcome')}** ({_signature(outcome)})"
        yield typed_block(outcome.text)
        if facts := outcome_facts(outcome):
            yield "\n".join(fact_lines(facts))


def result_markdown(test: str, result: models.RecordedResult) -> str:
    title = f"**{_('Test result')}** ({_signature(result)})"
    return f"{labelled(title, inline(test))}\n\n{typed_block(result.text)}"


def _signature(written: models.Outcome | models.RecordedResult) -> str:
    return f"{inline(written.by.name)}, {calendar_day(written.at)}"
