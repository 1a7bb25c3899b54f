"""Opening a round: who responds, and how much of the conversation they are given."""

import hashlib

from bot.core.errors import Refusal
from bot.core.formatting import labels
from bot.core.i18n import N_, _
from bot.table import blinding, gates, results
from bot.table.action import Requirement, RoundRequest
from bot.table.events import RoundStarted
from bot.table.models import CarriedReplies, Person, Replies, Reply, Round, Status, Turn
from bot.table.roundtable import Roundtable, RoundtableState

MAX_CARRIED = 100


def usual_responders(table: RoundtableState) -> list[str]:
    """The seats that respond unless the person chooses others: those that have answered before."""
    return [turn.label for turn in table.latest_answers if not table.participant(turn.label).disabled]


HAS_RESPONDERS = Requirement(usual_responders, N_("No seat is left that could respond."))


def late_joiners(table: RoundtableState) -> list[str]:
    """The seats that have never answered. If one is chosen, it starts with an independent answer."""
    heard = {turn.label for turn in table.answered}
    return [each.label for each in table.participants if each.label not in heard and not each.disabled]


def earlier_words(table: RoundtableState) -> list[Round]:
    """The rounds in which a person said something."""
    return [each for each in table.rounds if each.words]


def words_taken_out(table: RoundtableState) -> list[int]:
    """The rounds whose words a person has taken out. They stay out until someone puts them back."""
    return table.rounds[-1].without_words


def open_round(table: Roundtable, request: Round, responders: list[str]) -> None:
    """Give each of these participants a pending turn. See `turns_to_call`."""
    table.rounds.append(request)
    heard = {turn.label for turn in table.answered}
    for label in responders:
        turn = Turn(id=len(table.turns), round=request.number, label=label, started_at=table.now)
        turn.joins_late = request.number > 1 and label not in heard
        if table.participant(label).disabled:
            turn.status = Status.DISABLED
        table.turns.append(turn)
    if request.number > 1:
        table.add_event(RoundStarted(at=table.now, by=request.by, round=request.number))


def open_queued_round(table: Roundtable, queued: Round) -> None:
    """It is dropped if none of its sources got through, since the seats would learn nothing new."""
    table.queued_round = None
    has_news = any(each.from_round == queued.number for each in table.sources_for(queued.number))
    if has_news and queued.number == len(table.rounds) + 1 and (responders := usual_responders(table)):
        open_round(table, queued, responders)
        gates.review(table)


def start_round(table: Roundtable, by: Person, request: RoundRequest) -> None:
    responders, reads = _responders(table, request), _reads(table, request)
    synthesis = table.synthesis if request.with_synthesis else None
    new_round = Round(
        number=len(table.rounds) + 1,
        by=by,
        words=request.words,
        reads=reads[:MAX_CARRIED],
        left_out=len(reads[MAX_CARRIED:]),
        synthesis=synthesis.id if synthesis else None,
        disclosed=blinding.named_in(table, request.words),
        without_words=words_taken_out(table) if request.without_words is None else request.without_words,
    )
    if not new_round.is_fresh_take:
        new_round.recalls = _words_that_hold(table, new_round.without_words)
        if request.replies:
            _carry_replies(table, new_round, list(request.replies))
    table.reopen()
    open_round(table, new_round, responders)


def fresh_round(table: RoundtableState, by: Person) -> Round:
    """The next round, in which the seats answer afresh: they read no answer, but all that people have said."""
    out = words_taken_out(table)
    return Round(number=len(table.rounds) + 1, by=by, recalls=_words_that_hold(table, out), without_words=out)


def _words_that_hold(table: RoundtableState, taken_out: list[int]) -> list[int]:
    return [each.number for each in earlier_words(table) if each.number not in taken_out]


def _responders(table: Roundtable, request: RoundRequest) -> list[str]:
    usual = usual_responders(table)
    possible = [*usual, *late_joiners(table)]
    responders = usual if request.responders is None else list(dict.fromkeys(request.responders))
    if not responders or not set(responders) <= set(possible):
        raise Refusal(_("Choose who responds from {seats}.").format(seats=labels(possible)))
    return responders


def _reads(table: Roundtable, request: RoundRequest) -> list[int]:
    reads = {turn.id for turn in table.latest_answers} if request.reads is None else set(request.reads)
    if not reads <= {turn.id for turn in table.answered}:
        raise Refusal(_("One of the chosen answers does not exist."))
    return sorted(reads)


def _carry_replies(table: Roundtable, new_round: Round, replies: list[Reply]) -> None:
    """Keep a copy for this round, so that a retried turn reads the same replies as the others did."""
    results.store_replies(table, replies)
    discussion = [reply for reply in replies if not reply.to_bot]
    if not (latest := discussion[-MAX_CARRIED:]):
        return
    kept = Replies(replies=results.redacted(latest))
    digest = hashlib.sha256(kept.model_dump_json().encode()).hexdigest()[:16]
    carried_before = (each.replies for each in table.rounds if each.replies)
    new_round.replies = CarriedReplies(
        count=len(latest),
        left_out=len(discussion) - len(latest),
        redacted=sum(before != after for before, after in zip(latest, kept.replies, strict=True)),
        digest=digest,
        search_allowed=any(each.search_allowed and each.digest == digest for each in carried_before),
    )
    table.save_text(new_round.replies_key, kept)
