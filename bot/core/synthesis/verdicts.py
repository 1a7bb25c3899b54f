"""A seat's verdict: the opening sentence of its answer, found by code and never written by the Host."""

from dataclasses import dataclass

import regex

from bot.core.domain.models import Turn
from bot.core.domain.quotations import Quotation, VerdictSentence
from bot.core.domain.state import RoundtableState
from bot.core.prompts.blinding import quotation_from
from bot.core.synthesis.labels import announces_verdict, is_label, without_label
from bot.core.synthesis.sentences import Sentences, sentences_of
from bot.core.text.unicode_pattern import UnicodePattern

OPENING_CHARS = 6000  # Only this much of an answer is parsed, so that a long one costs no more.
MAX_VERDICT_CHARS = 600  # Every verdict is kept in the state, which has to stay small.
MAX_TITLES = 8  # Headings and labels that may stand before the verdict.

# A heading is passed over, unless it is itself the answer.
_DECISIVE = UnicodePattern(
    r"""\W*+(?:yes|no|not|never|do\snot|don['’]t|approved?|reject(?:ed)?|accept(?:ed)?|amend|decline|defer
    |proceed|wait|go|ship|use|keep|stay|choose|buy|adopt|avoid|(?:i|we|you)(?=\s)
    |ja|nein|nicht|oui|non|ne|sí|sim|não|да|нет|не)\b|\W*+(?:不|建议|可以|同意|反对|はい|いいえ)""",
    regex.VERBOSE | regex.IGNORECASE,
)


@dataclass(frozen=True)
class Opening:
    """The opening sentence of an answer."""

    text: str  # Empty if it is too long to quote.
    offset: int
    announced: bool  # A label such as "Verdict" or "Position" introduces it.


def opening_of(answer: str, *, truncated: bool = False) -> Opening:
    """The first sentence past any heading or label."""
    sentences = sentences_of(answer[:OPENING_CHARS], truncated=truncated)
    if not sentences.items:
        return Opening("", 0, announced=False)
    index, title, announced = _first_statement(sentences)
    offset = sentences.items[index].start
    if len(answer) > OPENING_CHARS and index == len(sentences.items) - 1:
        return Opening("", offset, announced)  # It may go on beyond what was parsed.
    text = sentences.quotation([index] if title is None else [title, index], with_lead_in=False)
    return Opening(without_label(text) or text, offset, announced)


def verdict_in(
    table: RoundtableState, turn: Turn, answer: str, *, truncated: bool = False
) -> VerdictSentence | None:
    """The verdict that an answer gives, or None if it leaves the seat's earlier one standing.

    A person's request may be a narrow question, or ask for a form of its own. So a reply to one gives a new
    verdict only if it announces one, as the seats are told to do.
    """
    opening = opening_of(answer, truncated=truncated)
    has_answered = any(each.label == turn.label and each.round < turn.round for each in table.answered)
    if has_answered and table.rounds[turn.round - 1].words and not opening.announced:
        return None
    text = opening.text if len(opening.text) <= MAX_VERDICT_CHARS else ""
    return VerdictSentence(text=text, offset=opening.offset)


def standing_verdicts(table: RoundtableState) -> dict[str, Quotation]:
    """Each seat's latest verdict by its label, read from the state alone. Empty for a sealed public table."""
    return {
        turn.label: quotation_from(table, turn, turn.verdict.text, turn.verdict.offset)
        for turn in table.answered
        if turn.verdict
    }


def _first_statement(sentences: Sentences) -> tuple[int, int | None, bool]:
    """The opening sentence, a title to quote with it, and whether a label announces it as the verdict."""
    title, announced = None, False
    for index, sentence in enumerate(sentences.items[:MAX_TITLES]):
        source = sentences.source(index)
        if announces_verdict(source):
            title, announced = None, True
        if is_label(source) or sentence.kind == "code":
            continue
        if announced or not _is_title(sentences, index):
            return index, title, announced
        if sentence.kind != "heading":
            title = index  # A line such as "**Postgres**" may be a title or the answer, so it is kept.
    return 0, None, False


def _is_title(sentences: Sentences, index: int) -> bool:
    source, ending = sentences.source(index), sentences.ending(index)
    if index == len(sentences.items) - 1 or _DECISIVE.match(source):
        return False
    if sentences.items[index].kind == "heading":
        return ending in ("", "?", "？", ":", "：")
    return not ending and source.startswith("**") and source.endswith("**")
