"""How a decision's ties to other decisions are worded, wherever they are shown."""

from bot.core.domain.state import RoundtableState
from bot.core.domain.team import Decision, DecisionLink
from bot.core.formatting import calendar_day
from bot.core.i18n import N_, _
from bot.core.punctuation import in_quotes

_STATUSES = {
    "proposed": N_("ADR proposed"),
    "rejected": N_("ADR rejected"),
    "deprecated": N_("ADR deprecated"),
    "superseded": N_("ADR superseded"),
    "unknown": N_("ADR status unknown"),
}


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
        if file.status and file.standing != "accepted":
            lines.append((_("Status in that file"), file.status))
    return lines


def not_in_force(table: RoundtableState) -> str:
    """For an ADR that is not known to be accepted: its status and date, which are shown in place of "Decided"."""
    if not table.imported or table.imported.standing == "accepted":
        return ""
    status = _(_STATUSES[table.imported.standing])
    return (
        _("{status} · dated {day}").format(status=status, day=calendar_day(table.decided_on))
        if table.decided_on
        else status
    )
