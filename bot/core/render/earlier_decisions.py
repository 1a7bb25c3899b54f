"""How a decision's ties to other decisions are worded, wherever they are shown."""

from bot.core.domain.state import RoundtableState
from bot.core.domain.team import Decision, DecisionLink
from bot.core.formatting import calendar_day
from bot.core.i18n import _
from bot.core.punctuation import in_quotes


def link_facts(decision: Decision) -> dict[str, str]:
    links = {_("Supersedes"): decision.supersedes, _("Superseded by"): decision.superseded_by}
    return {name: described(link) for name, link in links.items() if link}


def described(link: DecisionLink) -> str:
    title = in_quotes(link.title) if link.title else _("a decision that is no longer stored")
    details = ", ".join(filter(None, (calendar_day(link.day), link.where)))
    return f"{title} ({details})" if details else title


def standing(table: RoundtableState) -> list[tuple[str, str]]:
    """What a list must say beside a decision, as labels and texts: what replaced it, and which file it is from."""
    later = table.decision.superseded_by if table.decision else None
    lines = [(_("Superseded by"), described(later.model_copy(update={"where": ""})))] if later else []
    if file := table.imported:
        lines.append((_("Imported from"), file.name))
        if file.status and not file.is_accepted:
            lines.append((_("Status in that file"), file.status))
    return lines
