"""An earlier roundtable as a source: its result in a few lines, with no seat's name or answer."""

from bot.decisions.models import ImportedFile, Rating
from bot.table.public_view import PublicRoundtable

_RATINGS = {
    Rating.BETTER: "better than expected",
    Rating.AS_EXPECTED: "as expected",
    Rating.WORSE: "worse than expected",
}


def compact_form(table: PublicRoundtable, url: str | None) -> str:
    parts = {"Question": table.question, **(_decided(table) if table.decision else _undecided(table))}
    parts["File" if table.imported else "Link"] = table.imported.name if table.imported else url or ""
    return _joined(parts)


def decided(table: PublicRoundtable) -> str:
    """A roundtable's own decision, for its Host."""
    return _joined(_decided(table))


def _joined(parts: dict[str, str]) -> str:
    return "\n\n".join(f"{name}:\n{text}" for name, text in parts.items() if text)


def _decided(table: PublicRoundtable) -> dict[str, str]:
    decision = table.decision
    assert decision
    parts = {
        f"Decision ({table.decided_on})" if table.decided_on else "Decision": decision.what,
        "Status": _status(table.imported) if table.imported else "",
        "Why": decision.why,
        "What would reverse it": decision.reversal,
        "Dissent": decision.dissent,
    }
    if outcome := decision.outcome:
        rating = f", {_RATINGS[outcome.rating]}" if outcome.rating else ""
        parts[f"Outcome ({outcome.at:%Y-%m-%d}{rating})"] = outcome.text
    if later := decision.superseded_by:
        parts[f"Superseded ({later.day}) by"] = later.title or "A decision that is no longer stored."
    return parts


def _status(file: ImportedFile) -> str:
    if file.standing != "unknown":
        return file.status
    return (
        f"Unknown. The file says: {file.status}"
        if file.status
        else "Unknown. It may never have been accepted."
    )


def _undecided(table: PublicRoundtable) -> dict[str, str]:
    """The Host's advice is given only while it is current, and if it names no seat."""
    parts = {"Decision": "The team has recorded none."}
    if (draft := table.synthesis) and not table.is_outdated(draft):
        advice = draft.headline.recommendation
        if not (advice.names or advice.letters or advice.unchecked):
            parts["A model's recommendation"] = advice.text
    return parts
