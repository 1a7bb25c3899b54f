"""What came of a roundtable, as the channel message shows it: the team's decision and the Host's main lines."""

from bot.core.domain.draft import HeadlineSide
from bot.core.domain.public_view import PublicView
from bot.core.domain.quotations import dispute_remark, with_remarks
from bot.core.domain.team import Decision, Outcome
from bot.core.formatting import labels, listing, shorten
from bot.core.i18n import _
from bot.core.punctuation import with_colon
from bot.core.render.decisions import rating_label
from bot.core.render.phrases import right_of_reply, synthesis_title
from bot.core.synthesis.schema import Synthesis
from bot.core.text.typed import excerpt
from bot.slack.client.api import Json
from bot.slack.views.text import labelled_block
from bot.slack.views.text.rich import rich_text
from bot.slack.views.text.typed import bold, rich_line

DECISION_CHARS = 300
DECISION_LINES = 5
SIDES_CHARS = 400  # Sides that take more than this in all are named only by their seats.


def decision(made: Decision | None) -> list[Json]:
    if made is None:
        return []
    terms = _("owner: {name}, revisit {date}") if made.revisit_on and not made.outcome else _("owner: {name}")
    dissenters = shorten(listing(each.name for each in made.dissenters), DECISION_CHARS)
    lines = [
        (
            _("Decision"),
            f"{_excerpt(made.what)} ({terms.format(name=made.owner.name, date=made.revisit_on)})",
        ),
        (_("Dissent"), " — ".join(filter(None, [dissenters, _excerpt(made.dissent)]))),
        (_("Outcome"), _outcome(made.outcome) if made.outcome else ""),
    ]
    return labelled_block(lines)


def headline(view: PublicView) -> list[Json]:
    """The recommendation, the shape of the debate, and what the seats replied: a block each, to be skimmed."""
    table = view.table
    if table.synthesis is None:
        return []
    synthesis = view.synthesis(table.synthesis)
    found = synthesis.headline
    lines = {
        _("Recommendation"): found.recommendation,
        _("Agreement"): found.agreement,
        _("Divergence"): _divergence(synthesis),
        _("Uncertainty"): found.uncertainty,
        _("Right of reply"): right_of_reply(found),
    }
    titled = {synthesis_title(table, name): text for name, text in lines.items() if text}
    return [rich_text([rich_line(bold(with_colon(name)), f" {text}")]) for name, text in titled.items()]


def _outcome(outcome: Outcome) -> str:
    return _excerpt(outcome.text) + (f" ({rating_label(outcome.rating)})" if outcome.rating else "")


def _excerpt(typed: str) -> str:
    return excerpt(typed, DECISION_CHARS, DECISION_LINES)


def _divergence(synthesis: Synthesis) -> str:
    if not synthesis.divergences:
        return ""
    found = synthesis.headline
    with_text = sum(len(str(side.text)) for side in found.sides) <= SIDES_CHARS
    sides = [_side(side, with_text) for side in found.sides]
    if synthesis.divergences[0].sides_dropped:
        sides.append(_("what no quotation bore out"))
    return " — ".join(filter(None, [str(found.divergence), f" {_('vs.')} ".join(sides)]))


def _side(side: HeadlineSide, with_text: bool) -> str:
    if with_text:
        text = str(side.text).removesuffix(".").removesuffix("。")
        return f"{text} ({labels(side.holders)})" if side.holders else text
    return with_remarks(labels(side.holders) or _("a side"), dispute_remark(side.text.disputed_by))
