"""What the seats cited. Code collects it; the Host may explain an entry but never add one."""

from dataclasses import dataclass, field

from bot.core.domain.public_view import PublicView
from bot.core.text.markdown import links_in


@dataclass
class Reference:
    title: str
    url: str  # Empty for a document that has no link.
    why: str
    seats: list[str] = field(default_factory=list)


def references(view: PublicView) -> list[Reference]:
    table = view.table
    why = view.synthesis(table.synthesis).explanations if table.synthesis else {}
    found: dict[str, Reference] = {}
    for turn, answer in view.answers:
        cited = [(each.title or each.url, each.url) for each in (*answer.citations, *links_in(answer.text))]
        cited += [
            (source.name, source.location if source.kind == "link" else "")
            for source in table.sources_for(turn.round)
            if source.name.casefold() in answer.text.casefold()
        ]
        for title, url in cited:
            entry = Reference(title, url, why.get(url) or why.get(title, ""))
            entry = found.setdefault(url.rstrip("/") or title, entry)
            if turn.label not in entry.seats:
                entry.seats.append(turn.label)
    return list(found.values())
