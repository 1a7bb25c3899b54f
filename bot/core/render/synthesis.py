"""A synthesis as markdown, in the same words for the thread, the record and the terminal."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from bot.core.domain.public_view import PublicRoundtable
from bot.core.domain.team import Position
from bot.core.formatting import count, labels, listing, money
from bot.core.prompts import blinding
from bot.core.render.phrases import legend, panel_kind, sentences
from bot.core.synthesis.schema import Divergence, Point, Quotation, Synthesis


@dataclass(frozen=True)
class Style:
    """How one medium makes text inert, heads a part, and links a quotation to where it was said."""

    inline: Callable[[str], str]
    block: Callable[[str], str]
    heading: Callable[[str], str]
    address: Callable[[Quotation], str | None] = lambda quotation: None


def synthesis_markdown(table: PublicRoundtable, synthesis: Synthesis, style: Style) -> str:
    notice = [f"**{style.inline(sentences(synthesis.absences))}**"] if synthesis.absences else []
    writer = _Writer(synthesis, style, {turn.label: turn.round for turn in table.latest_answers})
    return "\n\n".join([*notice, *writer.parts(table.latest_positions)])


def synthesis_plain(table: PublicRoundtable, synthesis: Synthesis) -> str:
    """For the seats: under letters again, and without the team's positions."""
    style = Style(inline=str, block=str, heading=lambda text: f"{text}:")
    return blinding.with_letters(table, "\n\n".join(_Writer(synthesis, style, {}).parts(positions=[])))


def provenance(table: PublicRoundtable, synthesis: Synthesis) -> list[str]:
    """The small print: how far it was checked, and who wrote it. Plain text."""
    kin = [each.label for each in table.participants if each.family == synthesis.host.family]
    facts = {
        f"{count(synthesis.checked, 'quotation')} checked against the answers": not synthesis.prose,
        f"{count(synthesis.dropped, 'attribution')} dropped for want of a matching quotation": synthesis.dropped,
        f"the Host left out its {listing(synthesis.missing)}": synthesis.missing,
        "cut short at its length limit": synthesis.truncated,
        f"Host: {synthesis.host.model}": True,
        money(synthesis.cost_usd): True,
        f"the Host shares a family with {labels(kin)}, and read the answers under letters": kin,
        panel_kind(table): table.is_panel,
        legend(table): synthesis.prose or synthesis.headings,  # A letter may have slipped through as it was.
        f"took over from {'; '.join(map(str, synthesis.replaced))}": synthesis.replaced,
    }
    return [fact for fact, holds in facts.items() if holds]


@dataclass(frozen=True)
class _Writer:
    synthesis: Synthesis
    style: Style
    latest_rounds: Mapping[str, int]  # By label.

    def parts(self, positions: Sequence[Position]) -> list[str]:
        synthesis, text = self.synthesis, self.style.inline
        team = [f"- **{text(each.by.name)}** (team): {text(each.view)}" for each in positions]
        if synthesis.prose:
            warning = "**Unchecked.** The Host did not produce the structure, so nothing below was checked."
            return [warning, self.style.block(synthesis.prose), *self._part("Verdicts", team)]
        none = "None that could be checked." if synthesis.dropped or synthesis.missing else "None found."
        path = [text(synthesis.recommendation) or "The Host gave none."]
        if synthesis.uncertainty:
            path.append(f"\n*{self._title('Main uncertainty')}:* {text(synthesis.uncertainty)}")
        return [
            *self._part("Verdicts", [*map(self._stance, synthesis.verdicts), *team]),
            *self._part("Changed Positions", [*map(self._stance, synthesis.changes)]),
            *self._part("Points of Agreement", [*map(self._point, synthesis.agreements)] or [none]),
            *self._part("Points of Divergence", [*map(self._divergence, synthesis.divergences)] or [none]),
            *self._part("Raised by One Seat", [*map(self._point, synthesis.lone_points)]),
            *self._part(
                "Open Questions", [f"- {text(each)}" for each in synthesis.open_questions] or ["None."]
            ),
            *self._part("Recommended Decision Path", path),
        ]

    def _part(self, heading: str, lines: list[str]) -> list[str]:
        return [self.style.heading(self._title(heading)), "\n".join(lines)] if lines else []

    def _title(self, english: str) -> str:
        return self.style.inline(self.synthesis.heading(english))

    def _stance(self, point: Point) -> str:
        quotation = point.support[0]
        said = self.style.inline(point.text) if point.text else "opens with"
        line = f"- **@{self.style.inline(quotation.label)}**: {said} {self._quote(quotation)}"
        superseded = quotation.round < self.latest_rounds.get(quotation.label, 0)
        return f"{line} *(from round {quotation.round}, not its latest)*" if superseded else line

    def _point(self, point: Point) -> str:
        text = self.style.inline
        line = f"- {text(point.text)}"
        if point.after_round:
            line += " *(reached only after a round)*"
        if point.overclaimed:
            line += " *(confirmed only for those quoted)*"
        backing = [f"  - @{text(each.label)}: {self._quote(each)}" for each in point.support]
        return "\n".join([line, *backing])

    def _divergence(self, divergence: Divergence) -> str:
        text = self.style.inline
        lines = [f"- **{text(divergence.topic or 'They differ')}**"]
        for side in divergence.sides:
            backing = "; ".join(f"@{text(each.label)}: {self._quote(each)}" for each in side.support)
            stop = "." if side.text[-1:].isalnum() else ""
            evidence = f"{stop} *Evidence:* {text(side.evidence)}" if side.evidence else ""
            lines.append(f"  - {text(side.text)}{evidence} ({backing})")
        if divergence.sides_dropped:
            lines.append(
                f"  - *{count(divergence.sides_dropped, 'side')} not shown: no quotation bore the Host out.*"
            )
        if divergence.settle:
            lines.append(f"  - *{self._title('What would settle it')}:* {text(divergence.settle)}")
        return "\n".join(lines)

    def _quote(self, quotation: Quotation) -> str:
        words = f"“{self.style.inline(quotation.text)}”"
        address = self.style.address(quotation)
        return f"[{words}]({address})" if address else words
