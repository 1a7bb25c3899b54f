"""Checking the Host: an attribution stands only if its quotation is found in that seat's answer."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from bot.core.domain.model_call import Answer
from bot.core.domain.models import HostModel, Turn
from bot.core.domain.public_view import PublicView
from bot.core.formatting import shorten
from bot.core.prompts import blinding
from bot.core.render.phrases import absences
from bot.core.synthesis.parse import (
    Attribution,
    Claim,
    Dispute,
    HostReply,
    Verdict,
    as_prose,
    is_parroted,
    parse_reply,
)
from bot.core.synthesis.quotes import excerpt, locate
from bot.core.synthesis.schema import HEADINGS, Divergence, Point, Quotation, Synthesis

REQUIRED = ("verdicts", "agreements", "divergences", "recommendation")
MAX_QUOTE_CHARS = 300
MAX_HEADING_CHARS = 60


@dataclass(frozen=True)
class Checked:
    synthesis: Synthesis
    problems: list[str]  # What to tell the Host in its one chance at a repair.

    @property
    def merit(self) -> tuple[bool, int, int, int]:
        """Orders two tries, so that a repair which makes things worse is thrown away."""
        found = self.synthesis
        return not found.prose, -len(found.missing), found.checked, -found.dropped


def check(view: PublicView, host: HostModel, answer: Answer) -> Checked:
    reply = parse_reply(answer.text, HostReply)
    problems = ["It is not one JSON object of the shape that was asked for."]
    if reply:
        checker = _Checker(view)
        synthesis = checker.synthesis(host, reply).model_copy(update={"truncated": answer.truncated})
        problems = [*(f'It has no "{name}".' for name in synthesis.missing), *checker.problems]
        if synthesis.checked or not synthesis.missing:
            return Checked(synthesis, problems)
    prose = blinding.with_names(view.table, as_prose(answer.text))
    return Checked(
        Synthesis(host=host, absences=absences(view.table), prose=prose, truncated=answer.truncated), problems
    )


class _Checker:
    def __init__(self, view: PublicView) -> None:
        self.table = view.table
        self.answers = [(turn, answer.text) for turn, answer in view.answers]
        self.problems: list[str] = []
        self.found = 0

    def synthesis(self, host: HostModel, reply: HostReply) -> Synthesis:
        shared = self._points(reply.agreements)
        given = reply.model_fields_set - (set() if self._named(reply.recommendation) else {"recommendation"})
        return Synthesis(
            host=host,
            absences=absences(self.table),
            verdicts=self._verdicts(reply.verdicts),
            agreements=tuple(point for point in shared if len(point.support) > 1),
            divergences=tuple(filter(None, map(self._divergence, reply.divergences))),
            lone_points=(*self._points(reply.lone_points), *(p for p in shared if len(p.support) == 1)),
            changes=self._changes(reply.changes),
            open_questions=self._texts(reply.open_questions),
            recommendation=self._named(reply.recommendation),
            uncertainty=self._named(reply.uncertainty),
            explanations={each.url: self._named(each.why) for each in reply.references if each.why},
            follow_ups=self._texts(reply.follow_ups),
            headings=_headings(reply.headings),
            checked=self.found,
            dropped=len(self.problems),
            missing=tuple(name for name in REQUIRED if name not in given),
        )

    def _verdicts(self, verdicts: list[Verdict]) -> tuple[Point, ...]:
        backed = {point.support[0].label: point for point in self._stances(verdicts, self.answers[::-1])}
        texts = {turn.id: text for turn, text in self.answers}
        return tuple(
            backed.get(turn.label) or _opening(turn, texts[turn.id]) for turn in self.table.latest_answers
        )

    def _changes(self, changes: list[Verdict]) -> tuple[Point, ...]:
        later = [(turn, text) for turn, text in self.answers if turn.round > 1]
        return tuple(self._stances(changes, later[::-1])) if later else ()

    def _stances(self, verdicts: list[Verdict], answers: list[tuple[Turn, str]]) -> list[Point]:
        quoted = [
            (verdict, self._find(verdict, answers)) for verdict in verdicts if self._named(verdict.verdict)
        ]
        return [Point(text=self._named(each.verdict), support=(found,)) for each, found in quoted if found]

    def _divergence(self, dispute: Dispute) -> Divergence | None:
        """A dispute stays though its sides fail the check, or a careless Host could hide a dissent."""
        sides = self._points(dispute.sides)
        topic, settle = self._named(dispute.topic), self._named(dispute.settle)
        if not (sides or topic):
            return None
        return Divergence(
            topic=topic, sides=sides, settle=settle, sides_dropped=len(dispute.sides) - len(sides)
        )

    def _points(self, claims: list[Claim]) -> tuple[Point, ...]:
        return tuple(filter(None, (self._point(claim) for claim in claims if self._named(claim.point))))

    def _point(self, claim: Claim) -> Point | None:
        found = [self._find(each, self.answers) for each in claim.support or [Attribution()]]
        support = tuple({quotation.label: quotation for quotation in found if quotation}.values())
        if not support:
            return None
        return Point(
            text=self._named(claim.point),
            evidence=self._named(claim.evidence),
            support=support,
            after_round=len(support) > 1 and sum(quotation.round == 1 for quotation in support) < 2,
            overclaimed=None in found,
        )

    def _find(self, attribution: Attribution, answers: list[tuple[Turn, str]]) -> Quotation | None:
        letter = re.sub(r"(?i)^\W*(?:(?:seat|answer)\s+)?(\w)(?:\W.*)?$", r"\1", attribution.seat).upper()
        for turn, text in answers:
            if self.table.participant(turn.label).letter != letter:
                continue
            for copy in self._copies(turn, text):
                if span := locate(attribution.quote, copy):
                    self.found += 1
                    return _quotation(turn, copy, span)
        self.problems.append(f'Not found in the answer of seat "{attribution.seat}": "{attribution.quote}"')
        return None

    def _copies(self, turn: Turn, text: str) -> Iterator[str]:
        """The Host read the masked copy, and may have quoted the mask."""
        yield text
        if (masked := blinding.masked(self.table, turn, text)) != text:
            yield masked

    def _named(self, text: str) -> str:
        return "" if is_parroted(text) else blinding.with_names(self.table, text)

    def _texts(self, texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(filter(None, map(self._named, texts)))


def _quotation(turn: Turn, text: str, span: tuple[int, int]) -> Quotation:
    words = shorten(excerpt(text, span), MAX_QUOTE_CHARS)
    return Quotation(label=turn.label, turn=turn.id, round=turn.round, offset=span[0], text=words)


def _opening(turn: Turn, text: str) -> Point:
    """A seat's first real line, which by the packet's rules is its verdict."""
    lines = list(re.finditer(r"\S.*", text))
    line = next((line for line in lines if not re.fullmatch(r"#.*|\W*\w*\W*:?", line[0])), lines[0])
    return Point(text="", support=(_quotation(turn, text, line.span()),))


def _headings(offered: dict[str, str]) -> dict[str, str]:
    known = {name: shorten(offered[name], MAX_HEADING_CHARS) for name in HEADINGS if offered.get(name)}
    distinct = len({known.get(name, name).casefold() for name in HEADINGS}) == len(HEADINGS)
    return known if distinct else {}
