"""What a model is given to cite from: lettered answers with numbered sentences, fitted to its window."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from bot.core.notice import in_english
from bot.decisions.prompts import decided
from bot.decisions.ranking import topic_words
from bot.objections.prompts import listed_for_host
from bot.positions.models import Position
from bot.sources.models import Source
from bot.synthesis.addresses import without_new_addresses
from bot.synthesis.gaps import source_gaps
from bot.synthesis.notices import HostDidNotRead, Unread
from bot.table import blinding
from bot.table.fitting import Part, Words, first_and_latest, fit_answers, fit_words, size_of, with_cut_words
from bot.table.models import Turn
from bot.table.public_view import PromptView, PublicView
from bot.table.quotations import HostText
from bot.table.roundtable import RoundtableState
from bot.table.wording import first_passages
from bot.text.credentials import redact
from bot.text.sentences import Sentences, sentences_of
from bot.text.words import words_in

SOURCE_TITLE = "Source: "  # How the title of a part that holds a source begins.
MAX_PASSAGES_NOT_FOUND = 12
TERM_CHARS = 5

_NUMBER = re.compile(r"\[([A-Z]\d+)\] ")


@dataclass(frozen=True)
class NumberedAnswer:
    """An answer with a number such as "A3" for each sentence. The numbers run on through a seat's answers."""

    turn: Turn
    letter: str
    original: str
    sentences: Sentences
    numbers: dict[str, int]  # The index of each sentence, by its number.
    shown: str  # As a model reads it: masked, with the numbers written in, and perhaps cut.


@dataclass(frozen=True)
class Material:
    """The parts of a prompt, and all that is needed to check a reply's citations against them."""

    view: PublicView
    parts: list[Part]
    answers: dict[int, NumberedAnswer]  # Those that the model reads, whole or in part, by turn.
    sources: Sequence[tuple[Source, str]] = ()  # Those that it reads, each with its text.
    unread: HostDidNotRead | None = None

    def host_text(self, written: str, quoted: Iterable[str] = ()) -> HostText:
        """What the Host wrote from this material, fit to be shown. `quoted` holds the seats quoted beside it."""
        text, lacks_address = without_new_addresses(written, self.text)
        words = blinding.host_text(self.view.table, text, quoted)
        return words.model_copy(update={"address_left_out": lacks_address})

    @cached_property
    def text(self) -> str:
        return "\n".join(f"{title}\n{text}" for title, text in self.parts)

    @cached_property
    def citable(self) -> dict[str, NumberedAnswer]:
        """The answer that holds each sentence which the model reads, by the sentence's number."""
        read = ((number, each) for each in self.answers.values() for number in _NUMBER.findall(each.shown))
        return {number: answer for number, answer in read if number in answer.numbers}

    @cached_property
    def terms(self) -> dict[str, set[str]]:
        """The terms of each sentence that can be cited, by its number."""
        return {
            number: terms_of(answer.sentences.source(answer.numbers[number]))
            for number, answer in self.citable.items()
        }

    def numbers_in(self, turn_id: int) -> list[str]:
        return [number for number, answer in self.citable.items() if answer.turn.id == turn_id]


def terms_of(text: str) -> set[str]:
    """The words that say what a text is about. They are cut short, so that their endings do not count."""
    return {word[:TERM_CHARS] for word in topic_words(words_in(text)) if len(word) > 1}


def host_material(
    view: PromptView,
    room: int,
    *,
    sources: Iterable[Source],
    with_replies: bool,
    positions: Iterable[Position] = (),
) -> Material:
    """The whole roundtable for the Host, in at most `room` bytes.

    People's words come first in their claim on the room, then the answers. Each of the `sources` that the Host
    may read is added whole if it still fits.
    """
    table = view.table
    fixed = [("User Question", table.question), *table.named_lists.items()]
    fixed += [*_source_list(table), *_quotations_not_found(view), *listed_for_host(table, room)]
    words = [*_peoples_words(view, with_replies), *(_position(table, each) for each in positions)]
    room -= size_of(*(title + text for title, text in fixed))
    words = fit_words(words, room, len(first_and_latest(table.answered)))
    room -= size_of(*(each.title + each.text for each in words))
    answers, unread = fitted(numbered_answers(view, table.answered), room)
    read = _sources_that_fit(view, sources, room - size_of(*(each.shown for each in answers.values())))

    by_round = [(each.round, (each.title, each.text)) for each in words]
    for turn in blinding.shuffled(table, table.answered, reader="Host"):
        author = table.participant(turn.label)
        title = f"{blinding.token(author)}{f' as {author.role}' if author.role else ''}, round {turn.round}"
        if turn.id in answers:
            by_round.append((turn.round, (title, answers[turn.id].shown)))
    parts = [*fixed, *((SOURCE_TITLE + source.english_name, text) for source, text in read)]
    parts += [part for _, part in sorted(by_round, key=lambda each: each[0])]
    unread = with_cut_words(unread, words)
    return Material(view, parts, answers, read, HostDidNotRead(unread=unread) if unread else None)


def fitted(answers: list[NumberedAnswer], room: int) -> tuple[dict[int, NumberedAnswer], Unread | None]:
    """The answers that fit in so many bytes, by turn, and what had to be left out."""
    whole = {each.turn.id: each for each in answers}
    shown = {key: each.shown for key, each in whole.items()}
    texts, unread = fit_answers([each.turn for each in answers], shown, room)
    return {key: replace(whole[key], shown=text) for key, text in texts.items()}, unread


def numbered_answers(view: PublicView, turns: Iterable[Turn]) -> list[NumberedAnswer]:
    table, counts, answers = view.table, Counter[str](), []
    for turn in turns:
        original, letter = view.answer(turn).text, table.participant(turn.label).letter
        sentences = sentences_of(original, truncated=view.answer(turn).truncated)
        numbers, pieces, position = {}, [], 0
        every = range(len(sentences.items))
        # A title supports no claim, so it has no number, unless the answer is nothing else.
        for index in [each for each in every if not sentences.is_title(each)] or every:
            counts[letter] += 1
            numbers[number := f"{letter}{counts[letter]}"] = index
            pieces += [original[position : sentences.items[index].start], f"[{number}] "]
            position = sentences.items[index].start
        numbered = blinding.masked(table, turn, "".join([*pieces, original[position:]]))
        answers.append(NumberedAnswer(turn, letter, original, sentences, numbers, numbered))
    return answers


def _peoples_words(view: PublicView, with_replies: bool) -> list[Words]:
    table, asker = view.table, view.table.asker
    words = [Words(0, "Objective Context", table.context, asker.name)]
    if standing := table.standing_context:
        title = f"Objective Context from {standing.by.name}, {standing.day}"
        words.append(Words(0, title, standing.text, standing.by.name))
    if table.brief:
        words.append(Words(0, "Topic Brief", in_english(table.brief.text), asker.name))
    for held in table.rounds:
        title = blinding.request_title(table, held)
        words.append(Words(held.number, title, held.words, (held.by or asker).name))
    for facts in table.team_facts:
        title = f"Objective Context from {facts.by.name}, which the seats got from round {facts.round} on"
        words.append(Words(facts.round, title, blinding.blind_facts(table, facts), facts.by.name))
    if table.decision:
        title = f"Decision that the team has recorded, by {table.decision.by.name}"
        words.append(Words(len(table.rounds) + 1, title, decided(table), table.decision.by.name))
    for reply in view.replies if with_replies else ():
        title = f"Reply from {reply.author}, who is not a seat"
        words.append(Words(len(table.rounds) + 1, title, reply.text, reply.author))
    return [each for each in words if each.text]


def _position(table: RoundtableState, position: Position) -> Words:
    """Like a reply, it loses anything that looks like a secret."""
    choice = position.choice and (position.choice.option or "None of the options fits.")
    said = {"Choice": choice, "Would do": position.view, "Reason": position.reason}
    text = redact("\n".join(f"{name}: {words}" for name, words in said.items() if words))
    title = f"Position of {position.by.name}, who is not a seat"
    return Words(len(table.rounds) + 1, title, text, position.by.name)


def _source_list(table: RoundtableState) -> list[Part]:
    lines = [source.english_name for source in table.sources_for(len(table.rounds))]
    lines += [
        f"Round {each.round} judged a revised proposal, and the answers before it an earlier version."
        for each in table.revisions
        if each.round
    ]
    lines += [gap.briefly for gap in source_gaps(table)]
    return [("Sources that the seats were given", "\n".join(lines))] if lines else []


def _quotations_not_found(view: PublicView) -> list[Part]:
    lines = [
        f"{blinding.token(view.table.participant(turn.label))}, round {turn.round}: {passage}"
        for turn, answer in view.answers
        for passage in first_passages(answer)
    ]
    title = "Words that a seat put in quotation marks, but that are in no source: do not rely on them"
    return [(title, "\n".join(lines[:MAX_PASSAGES_NOT_FOUND]))] if lines else []


def _sources_that_fit(view: PromptView, sources: Iterable[Source], room: int) -> list[tuple[Source, str]]:
    read = []
    for source in sorted(sources, key=lambda source: source.kept_bytes):
        text = view.source_text(source)
        if (room := room - size_of(source.english_name + text)) < 0:
            break
        read.append((source, text))
    return sorted(read, key=lambda each: each[0].id)
