"""Phrases that the thread, the record and the terminal have in common. All of them are plain text."""

import re
from collections.abc import Collection, Iterator

from bot.core.formatting import (
    clauses,
    in_quotes,
    labels,
    listing,
    money,
    shorten,
    with_full_stop,
    without_full_stop,
)
from bot.core.i18n import N_, _, ngettext
from bot.core.notice import Notice
from bot.documents.notices import NotCheckedForSecrets
from bot.options.models import NO_CHOICE
from bot.sources.models import Source
from bot.sources.notices import PictureAccess
from bot.sources.rules import picture_keys_for
from bot.synthesis.models import Headline
from bot.table.model_call import Answer, Cost
from bot.table.models import CarriedReplies, Round, Status, Turn, absent_seats
from bot.table.notices import NoReplyInRound, PerspectivesMissing, SeatsMissing
from bot.table.public_view import PublicView
from bot.table.quotations import Quotation, dispute_remark, letter_key
from bot.table.rounds import late_joiners, usual_responders
from bot.table.roundtable import RoundtableState

OUTDATED = N_("This synthesis was written before the latest answers.")
MAX_PASSAGES = 4
_LONE_CAPITAL = re.compile(r"(?<![A-Za-z])[A-Z](?![A-Za-z])")
PASSAGE_CHARS = 160


def picture_access(table: RoundtableState, turn: Turn, keys: Collection[str]) -> PictureAccess:
    """How these pictures of its round reached an answered turn."""
    if turn.pasted_by:
        return "linked"
    if table.participant(turn.label).route == "mailbox":
        return "offered"
    offered = picture_keys_for(table, turn.round)
    seen = set(offered[: len(offered) - turn.pictures_left_out]).intersection(keys)
    if not (turn.saw_pictures and seen):
        return "text"
    return "seen" if len(seen) == len(keys) else "some"


def picture_facts(table: RoundtableState, turn: Turn) -> list[str]:
    """What the small line under an answer says about pictures. It is nothing if the turn had none."""
    keys = picture_keys_for(table, turn.round)
    if not (n := len(keys)):
        return []
    wording: dict[PictureAccess, str] = {
        "seen": ngettext("saw the picture", "saw all {count} pictures", n),
        "some": _("could take only {seen} of {count} pictures, and got the recognised text of all"),
        "text": ngettext(
            "got only the picture's recognised text", "got only the recognised text of {count} pictures", n
        ),
        "offered": ngettext("was sent the picture", "was sent all {count} pictures", n),
        "linked": ngettext("had a link to the picture", "had links to the {count} pictures", n),
    }
    return [wording[picture_access(table, turn, keys)].format(count=n, seen=n - turn.pictures_left_out)]


def synthesis_title(table: RoundtableState, title: str) -> str:
    """A line of the latest synthesis stands beside the latest verdicts, so its title says if it is older."""
    if table.synthesis and table.is_outdated(table.synthesis):
        return _("{title}, before the latest answers").format(title=title)
    return title


def right_of_reply(headline: Headline) -> str:
    """What the seats had against a synthesis, for places that show only a part of it. Empty if they had nothing."""
    said = [with_full_stop(dispute_remark(headline.disputed_by))] if headline.disputed_by else []
    if headline.objections_by:
        sentence = _("The Host missed an objection from {seats}, which has been added.")
        said.append(sentence.format(seats=labels(headline.objections_by)))
    return " ".join(said)


def mode_label(mode: str) -> str:
    # Translators: What a seat could draw on: a tool outside Roundtable, the web, or only what it was sent.
    wording = {"external": _("external"), "web search": _("web search"), "packet-only": _("packet-only")}
    return wording[mode]


def cost(total: Cost) -> str:
    known = money(total.usd, is_estimate=total.is_estimate)
    if not total.unpriced_calls:
        return known
    if not total.usd:
        return money(None)
    return ngettext(
        "{cost} plus {count:,} call of unknown cost",
        "{cost} plus {count:,} calls of unknown cost",
        total.unpriced_calls,
    ).format(cost=known, count=total.unpriced_calls)


def source_notes(source: Source) -> str:
    return clauses(map(str, source.notes))


def secret_concern(source: Source) -> str:
    """Why the credential check holds a source. It is empty if it does not."""
    unchecked = [str(note) for note in source.notes if isinstance(note, NotCheckedForSecrets)]
    return clauses([_(source.credential) if source.credential else "", *unchecked])


def source_state(source: Source) -> str:
    if source.status == "pending":
        return _("being read")
    if source.status == "dropped":
        return _("not used: {reason}").format(reason=source_notes(source))
    size = ngettext("{count:,} character", "{count:,} characters", source.chars).format(count=source.chars)
    if source.pictures:
        pictures = ngettext("{count} picture", "{count} pictures", source.pictures)
        size = f"{pictures.format(count=source.pictures)}, {size}"
    if source.kept_chars < source.chars:
        size = _("cut to the first {kept:,} of {size}, to fit the smallest seat").format(
            kept=source.kept_chars, size=size
        )
    if source.is_replaced:
        size = clauses([size, _("replaced after round {round}").format(round=source.until_round)])
    elif source.until_round is not None:
        size = clauses([size, _("taken out after round {round}").format(round=source.until_round)])
    return clauses([size, source_notes(source)])


def turn_facts(table: RoundtableState, turn: Turn, answer: Answer, *, in_full: bool = False) -> list[str]:
    """The small line under an answer: its model, its cost if known, and whatever is unusual. A record has it `in_full`."""
    participant = table.participant(turn.label)
    unchosen = [_("no choice could be read")] if turn.choice == NO_CHOICE else []
    if turn.pasted_by:
        return [
            _("pasted by {name}").format(name=turn.pasted_by.name),
            *([mode_label("external")] if in_full else []),
            *picture_facts(table, turn),
            *unchosen,
        ]
    # The provider's prefix is left off here. The record's table of seats shows it.
    model = (turn.model or participant.model or "").rpartition("/")[2]
    facts = [model or _("guest, {family} family").format(family=participant.family)]
    if in_full or participant.mode != "packet-only":
        facts.append(mode_label(participant.mode))
    if table.family_of(turn) != participant.family:
        facts.append(_("now of the {family} family").format(family=turn.family))
    facts += picture_facts(table, turn)
    if answer.searched:
        places = listing(_("the web") if each == "the web" else each for each in answer.searched)
        facts.append(_("searched {places}").format(places=places))
    if in_full and turn.seconds is not None:
        facts.append(_("{seconds:.1f} s").format(seconds=turn.seconds))
    if in_full or turn.cost_usd:
        facts.append(money(turn.cost_usd, is_estimate=answer.cost_is_estimate))
    if answer.truncated:
        facts.append(cut_remark(is_guess=answer.truncation_is_guess))
    if turn.joins_late:
        facts.append(_("an independent first answer"))
    elif table.rounds[turn.round - 1].left_out:
        read = len(table.rounds[turn.round - 1].reads)
        facts.append(_("rests on the first {count} messages").format(count=read))
    if turn.unread:
        facts.append(_("to fit its window, it did not read {parts}").format(parts=turn.unread))
    return [*facts, *unchosen]


def cut_remark(*, is_guess: bool) -> str:
    """What is said of an answer that is truncated."""
    if is_guess:
        return _("probably cut short at its length limit")
    return _("cut short at its length limit")


def first_passages(answer: Answer) -> list[str]:
    """The start of an answer's first quotations that were not found, which is enough to find them in it."""
    return [shorten(each, PASSAGE_CHARS) for each in answer.quotations_not_found[:MAX_PASSAGES]]


def not_found_line(turn: Turn, answer: Answer) -> str:
    """The line under an answer that quotes words which it was not given. Empty for any other answer."""
    passages = [in_quotes(each) for each in first_passages(answer)]
    if more := len(answer.quotations_not_found) - len(passages):
        passages.append(ngettext("{count} more passage", "{count} more passages", more).format(count=more))
    line = _("Quoted here, but not found in the sources: {passages}")
    if turn.saw_pictures:
        line = _("Quoted here, but not found in the sources, unless a picture shows it: {passages}")
    return line.format(passages=clauses(passages)) if passages else ""


def quotation_remark(view: PublicView, quotation: Quotation) -> str:
    """What a reader must know beside a seat's words, wherever they are repeated. Empty if there is nothing."""
    answer = next((each for turn, each in view.answers if turn.id == quotation.turn), None)
    is_doubtful = answer and any(each in quotation.text for each in answer.quotations_not_found)
    doubt = _("what it quotes was not found in the sources") if is_doubtful else ""
    return clauses([letter_key(quotation.letters), doubt])


def legend(table: RoundtableState) -> str:
    return letter_key({each.letter: each.label for each in table.participants})


def legend_for(table: RoundtableState, turn: Turn, answer: Answer) -> str:
    """Who the letters in a round's answer stand for. Any lone capital counts, since it may be in any language."""
    of = table.rounds[turn.round - 1]
    if turn.is_independent or (not of.reads and of.synthesis is None):
        return ""
    used = set(_LONE_CAPITAL.findall(answer.text))
    return letter_key({each.letter: each.label for each in table.participants if each.letter in used})


def absences(table: RoundtableState) -> tuple[Notice, ...]:
    """Who is missing from a synthesis written now."""
    heard = {turn.label for turn in table.answered}
    silent = [turn for turn in table.turns if turn.round == 1 and turn.label not in heard]
    lapsed = [turn for turn in table.turns if turn.status is Status.FAILED and turn.label in heard]
    notices: list[Notice] = []
    if silent:
        notices.append((PerspectivesMissing if table.is_panel else SeatsMissing)(seats=absent_seats(silent)))
    for number in dict.fromkeys(turn.round for turn in lapsed):
        seats = absent_seats(turn for turn in lapsed if turn.round == number)
        notices.append(NoReplyInRound(round=number, seats=seats))
    return tuple(notices)


def panel_kind(table: RoundtableState) -> str:
    families = {each.family for each in table.participants}
    return (
        _("one-family panel ({family})").format(family=families.pop())
        if len(families) == 1
        else _("role panel")
    )


def shortfall(table: RoundtableState) -> str:
    if table.is_panel or not table.answered:
        return _("Nobody has answered, so there is nothing to synthesize.")
    return _("Only one model family has answered. A synthesis needs two, or there is no contrast to show.")


def round_terms(table: RoundtableState, of: Round) -> str:
    """Who responds in a round, and to what."""
    if of.is_revision:
        new = table.sources[table.revision_in(of.number).source]
        old = _("the proposal in the question") if new.replaces is None else table.sources[new.replaces].name
        line = _("{new} replaces {old}.") if new.name != old else _("{new} has changed.")
        state = source_state(new.model_copy(update={"until_round": None, "is_replaced": False}))
        return line.format(new=f"{new.name} ({without_full_stop(state)})", old=old)
    turns = [turn for turn in table.turns if turn.round == of.number]
    terms = []
    if responders := [turn.label for turn in turns if not turn.joins_late]:
        terms += [_("Responding: {seats}.").format(seats=labels(responders)), *_round_material(table, of)]
    if joiners := [turn.label for turn in turns if turn.joins_late]:
        sentence = _("Joining with an independent answer, from the question and sources alone: {seats}.")
        terms.append(sentence.format(seats=labels(joiners)))
    return " ".join(terms)


def unusual_terms(table: RoundtableState, of: Round) -> str:
    """The same, or nothing if it is the usual round: every seat responds to all answers of the round before."""
    everyone = sorted(each.label for each in table.participants)
    responders = sorted(turn.label for turn in table.turns if turn.round == of.number and not turn.joins_late)
    previous = [turn.id for turn in table.turns if turn.round == of.number - 1]
    has_more = of.synthesis is not None or of.recalls or of.without_words or of.replies
    is_usual = responders == everyone and list(of.reads) == previous and len(previous) == len(everyone)
    return "" if is_usual and not has_more else round_terms(table, of)


def responder_choices(table: RoundtableState) -> dict[str, str]:
    """How to offer each seat that can respond in a round, by its label."""
    joins = _("@{label} (joins with an independent answer)")
    return {label: f"@{label}" for label in usual_responders(table)} | {
        label: joins.format(label=label) for label in late_joiners(table)
    }


def words_choice(table: RoundtableState, of: Round) -> str:
    """How to offer the words of an earlier round."""
    choice = _("{name}, round {round}: {words}")
    return shorten(choice.format(name=(of.by or table.asker).name, round=of.number, words=of.words), 75)


def _round_material(table: RoundtableState, of: Round) -> Iterator[str]:
    by_round: dict[int, list[str]] = {}
    for turn in (table.turns[turn_id] for turn_id in of.reads):
        by_round.setdefault(turn.round, []).append(turn.label)
    read = [
        _("round {round} of {seats}").format(round=number, seats=labels(names))
        for number, names in by_round.items()
    ]
    if of.synthesis is not None:
        read.append(_("the synthesis"))
    yield _("Reading, blind: {material}.").format(material=clauses(read)) if read else _("A fresh take.")
    if of.recalls:
        sentence = ngettext(
            "With the words of round {rounds}.", "With the words of rounds {rounds}.", len(of.recalls)
        )
        yield sentence.format(rounds=listing(map(str, of.recalls)))
    if of.without_words:
        sentence = ngettext(
            "The words of round {rounds} are taken out.",
            "The words of rounds {rounds} are taken out.",
            len(of.without_words),
        )
        yield sentence.format(rounds=listing(map(str, of.without_words)))
    if of.replies:
        yield from _carried_replies(of.replies)


def _carried_replies(replies: CarriedReplies) -> Iterator[str]:
    count, left_out, redacted = replies.count, replies.left_out, replies.redacted
    yield ngettext("With {count} reply from the team.", "With {count} replies from the team.", count).format(
        count=count
    )
    if left_out:
        sentence = ngettext(
            "{count} older reply is left out.", "{count} older replies are left out.", left_out
        )
        yield sentence.format(count=left_out)
    if redacted:
        yield ngettext(
            "Something like a credential is taken out of {count} reply.",
            "Something like a credential is taken out of {count} replies.",
            redacted,
        ).format(count=redacted)
