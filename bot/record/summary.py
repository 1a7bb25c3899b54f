"""The summary that opens a record: what is missing, the decision, its outcome, the recommendation and the verdicts."""

from collections.abc import Callable, Iterator

from bot.core.formatting import in_quotes, labelled, listing, with_colon
from bot.core.i18n import _
from bot.decisions.models import Decision
from bot.decisions.wording import described, rating_label
from bot.synthesis.gaps import gaps, missing_from
from bot.synthesis.wording import Standing, standings
from bot.table.public_view import PublicView
from bot.table.quotations import Quotation
from bot.table.wording import right_of_reply, synthesis_title
from bot.text.markdown import inline, typed_block

Anchor = Callable[[Quotation], str]


def summary_section(view: PublicView, anchor: Anchor) -> str:
    """`anchor` gives the link to the turn that holds a quotation."""
    table = view.table
    parts = [
        *_missing(view),
        *(_decision(table.decision) if table.decision else [_labelled(_("Decision"), _("None recorded."))]),
        _recommendation(view),
        *_verdicts(view, anchor),
    ]
    if table.synthesis and (replies := right_of_reply(view.synthesis(table.synthesis).headline)):
        parts.append(_labelled(synthesis_title(table, _("Right of reply")), replies))
    return "\n\n".join(parts)


def _missing(view: PublicView) -> Iterator[str]:
    table = view.table
    missing = [*map(str, gaps(table))]
    if table.synthesis and not table.is_outdated(table.synthesis):
        missing += map(str, missing_from(view, table.synthesis))
    if missing:
        yield f"**{inline(' '.join(dict.fromkeys(missing)))}**"


def _decision(made: Decision) -> Iterator[str]:
    yield _("**Decision** (owner: {name})").format(name=inline(made.owner.name))
    yield typed_block(made.what)
    if made.superseded_by:
        yield _labelled(_("Superseded by"), described(made.superseded_by))
    if made.dissenters or made.dissent:
        names = inline(listing(each.name for each in made.dissenters))
        yield f"**{_('Dissent')}**" + (f" ({names})" if names else "")
    if made.dissent:
        yield typed_block(made.dissent)
    if made.outcome:
        rating = f" ({rating_label(made.outcome.rating)})" if made.outcome.rating else ""
        yield f"**{_('Outcome')}**{rating}"
        yield typed_block(made.outcome.text)


def _recommendation(view: PublicView) -> str:
    draft = view.table.synthesis
    if draft is None:
        return _labelled(_("Recommendation"), _("None, as there is no synthesis."))
    synthesis = view.synthesis(draft)
    if synthesis.prose is not None:
        text = _("The Host did not keep the form. Its unchecked prose stands below.")
    else:
        text = str(synthesis.recommendation) or _("The Host gave none.")
    return _labelled(synthesis_title(view.table, _("Recommendation")), text)


def _verdicts(view: PublicView, anchor: Anchor) -> list[str]:
    title, found = _("Verdicts"), standings(view)
    if not found:
        return [_labelled(title, _("Still sealed.") if view.table.sealed else _("No seat has answered."))]
    lines = (_verdict(found[each.label], anchor) for each in view.table.participants if each.label in found)
    return [f"**{title}**", "\n".join(lines)]


def _verdict(standing: Standing, anchor: Anchor) -> str:
    said = standing.said
    words = in_quotes(inline(said.text)) if said.text else _("a passage too long to repeat here")
    words = words if standing.has_verdict else _("answered")
    remarks = "".join(f" *({inline(remark)})*" for remark in standing.remarks)
    return labelled(f"- **{inline(f'@{said.label}')}**", f"[{words}]({anchor(said)}){remarks}")


def _labelled(title: str, text: str) -> str:
    return f"**{with_colon(title)}** {inline(text)}"
