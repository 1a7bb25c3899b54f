"""The tally of outcomes, at the foot of the Home tab."""

from bot.core.domain.tally import MIN_OUTCOMES_TO_RANK, Score, Tally, ranked, unranked
from bot.core.domain.team import Rating
from bot.core.formatting import integer
from bot.core.i18n import _, ngettext
from bot.core.punctuation import labelled
from bot.core.render.decisions import rating_label
from bot.slack.client.api import Json
from bot.slack.views.blocks import context, plain_text
from bot.slack.views.text.rich import rich_text
from bot.slack.views.text.typed import bold, rich_line


def tally_blocks(tally: Tally | None) -> list[Json]:
    if tally is None or not tally.ratings:
        return []
    ratings = [labelled(rating_label(rating), integer(tally.ratings[rating])) for rating in Rating]
    if unrated := tally.ratings[None]:
        ratings.append(_("Not rated: {count:,}").format(count=unrated))
    lines = [
        rich_line(" · ".join(ratings)),
        *_scores(_("Verdicts that held up, by family"), tally.families),
        *_scores(_("Verdicts that held up, by role"), tally.roles),
    ]
    scope = ngettext(
        "From the {count:,} roundtable with an outcome that you can see, as its team judged it.",
        "From the {count:,} roundtables with an outcome that you can see, as their teams judged them.",
        tally.ratings.total(),
    ).format(count=tally.ratings.total())
    rule = _("Nothing with fewer than {least} outcomes is ranked, and no model is ever told these counts.")
    return [
        {"type": "divider"},
        {"type": "header", "text": plain_text(_("How decisions turned out"))},
        rich_text(lines),
        context(f"{scope} {rule.format(least=MIN_OUTCOMES_TO_RANK)}"),
    ]


def _scores(title: str, scores: dict[str, Score]) -> list[Json]:
    """Equal shares take the same place."""
    ranking = ranked(scores)
    shares = [score.held_up / score.verdicts for name, score in ranking]
    lines = [f"{shares.index(share) + 1}. {_count(*row)}" for row, share in zip(ranking, shares, strict=True)]
    lines += [f"• {_count(*row)}" for row in unranked(scores)]
    return [rich_line(bold(title), *(f"\n{line}" for line in lines))] if lines else []


def _count(name: str, score: Score) -> str:
    return _("{name}: {held:,} of {verdicts:,}").format(
        name=name, held=score.held_up, verdicts=score.verdicts
    )
