"""The small print under a synthesis, and where the seats stand now. Plain text."""

from collections.abc import Iterator
from dataclasses import dataclass

from bot.core.formatting import clauses, labels, listing, money
from bot.core.i18n import ENGLISH, _, ngettext
from bot.core.notice import TextOrNotice
from bot.synthesis.models import Draft, Synthesis
from bot.synthesis.notices import NotAsked
from bot.synthesis.verdicts import verdicts_of
from bot.table.public_view import PublicView
from bot.table.quotations import Quotation, dispute_remark
from bot.table.wording import cut_remark, legend, panel_kind, quotation_remark


def small_print(view: PublicView, draft: Draft) -> list[str]:
    """Only what is unusual about a synthesis, which is mostly nothing."""
    return [*_faults(view, draft), *_unconfirmed(view, draft), *_limits_of_the_host(view, draft)]


def provenance(view: PublicView, draft: Draft) -> list[str]:
    """All that is known of how a synthesis came about, for the record."""
    synthesis = view.synthesis(draft)
    checked = ngettext(
        "{number} quotation checked against the answers",
        "{number} quotations checked against the answers",
        synthesis.checked,
    )
    checks = [checked.format(number=synthesis.checked)] if synthesis.prose is None else []
    return [*checks, *_confirmed(synthesis), *small_print(view, draft), *_authorship(view, draft)]


def confirmation_facts(view: PublicView, draft: Draft) -> list[str]:
    """Who confirmed, who disputed, and who could not be asked or gave no usable reply."""
    return [*_confirmed(view.synthesis(draft)), *_unconfirmed(view, draft)]


def _confirmed(synthesis: Synthesis) -> list[str]:
    if synthesis.prose is not None:
        return []
    if synthesis.misreadings:
        fact = _("confirmed by {seats}, who did not see the Host's notes on misreadings")
    else:
        fact = _("confirmed by {seats}")
    seats = [each.label for each in synthesis.confirmations if not (each.problem or each.disputes)]
    return [fact.format(seats=labels(seats))] if seats else []


def _unconfirmed(view: PublicView, draft: Draft) -> list[str]:
    if draft.confirmation == "pending":
        return [_("the seats are confirming it")]
    if draft.confirmation == "failed":
        return [_("the seats could not be asked to confirm it")]
    replies = view.synthesis(draft).confirmations
    problems = {f"@{each.label} ({each.problem})": each.problem for each in replies if each.problem}
    not_asked = [seat for seat, problem in problems.items() if isinstance(problem, NotAsked)]
    unfound = [f"@{each.label}" for each in replies if each.objection_failed]
    groups = {
        _("not asked to confirm: {seats}"): not_asked,
        _("no usable reply from {seats}"): [seat for seat in problems if seat not in not_asked],
        _("an objection from {seats} is not shown, as it is not in the answer"): unfound,
    }
    facts = [fact.format(seats=listing(seats)) for fact, seats in groups.items() if seats]
    misreported = dispute_remark(tuple(each.label for each in replies if each.disputes))
    return [*facts, misreported] if misreported else facts


def _faults(view: PublicView, draft: Draft) -> Iterator[str]:
    synthesis = view.synthesis(draft)
    if synthesis.dropped:
        yield ngettext(
            "{number} attribution dropped for want of a matching quotation",
            "{number} attributions dropped for want of a matching quotation",
            synthesis.dropped,
        ).format(number=synthesis.dropped)
    if synthesis.missing:
        yield _("the Host left out its {parts}").format(parts=listing(map(_, synthesis.missing)))
    if synthesis.truncated:
        yield cut_remark(is_guess=synthesis.truncation_is_guess)
    turns = view.table.as_shown(draft).answered
    if seats := dict.fromkeys(turn.label for turn in turns if view.answer(turn).quotations_not_found):
        yield _("words quoted by {seats} were not found in the sources").format(seats=labels(seats))


def _unread_sources(view: PublicView, draft: Draft) -> list[TextOrNotice]:
    synthesis = view.synthesis(draft)
    later = (each.name for each in view.table.admitted_sources if each.until_round is None)
    return [name for name in (*synthesis.sources_unread, *later) if name not in synthesis.sources_read]


def _limits_of_the_host(view: PublicView, draft: Draft) -> Iterator[str]:
    table, synthesis = view.table.as_shown(draft), view.synthesis(draft)
    latest_round = max((turn.round for turn in table.answered), default=0)
    if synthesis.sources_read and (unread := _unread_sources(view, draft)):
        names = listing(map(str, dict.fromkeys(unread)))
        yield _("the Host read the sources but for {names}").format(names=names)
    elif table.sources_for(latest_round) and not synthesis.sources_read:
        yield _("the Host did not read the sources")
    in_other_language = synthesis.headings or table.locale not in (None, ENGLISH)
    if synthesis.prose is not None or in_other_language:  # Such a Host may have left a letter as it was.
        yield legend(table)
    if synthesis.replaced:
        hosts = clauses(map(str, synthesis.replaced))
        yield _("{model} took over from {hosts}").format(model=synthesis.host.model, hosts=hosts)


def _authorship(view: PublicView, draft: Draft) -> Iterator[str]:
    table, synthesis = view.table.as_shown(draft), view.synthesis(draft)
    yield _("Host: {model}").format(model=synthesis.host.model)
    yield money(synthesis.cost_usd, is_estimate=synthesis.cost_is_estimate)
    if synthesis.sources_read and not _unread_sources(view, draft):
        yield _("the Host read the sources")
    kin = [turn.label for turn in table.answered if table.family_of(turn) == synthesis.host.family]
    if kin:
        sentence = _("the Host shares a family with {seats}, and read the answers under letters")
        yield sentence.format(seats=labels(dict.fromkeys(kin)))
    if table.is_panel:
        yield panel_kind(table)


# Where the seats stand now, for the channel message and the record's summary.


@dataclass(frozen=True)
class Standing:
    """A seat's latest verdict, and what a reader must know beside it."""

    said: Quotation
    has_verdict: bool  # If not, `said` only points to the seat's answer.
    remarks: tuple[str, ...]  # Plain text.


def standings(view: PublicView) -> dict[str, Standing]:
    """Each seat that has answered, by its label. Under a seal there is none."""
    table, found = view.table, {}
    reported = view.synthesis(table.synthesis).verdicts if table.synthesis else ()
    for label in dict.fromkeys(turn.label for turn in table.visible_turns):
        verdict = verdicts_of(view, label)[-1]
        said = verdict.said
        remarks = [
            verdict.origin_remark,
            _("from round {round}").format(round=said.round) if said.round < len(table.rounds) else "",
            quotation_remark(view, said),
            *(dispute_remark(each.disputed_by) for each in reported if each.said.turn == said.turn),
        ]
        found[label] = Standing(said, verdict.origin != "none", tuple(filter(None, remarks)))
    return found
