"""What finished work does to a roundtable. Jobs may run twice, so a result that is no longer awaited is ignored."""

from bot.core.notice import Notice
from bot.objections.rules import take_from_answer
from bot.options.choices import choice_after
from bot.synthesis.models import Synthesis
from bot.synthesis.verdicts import announced_verdict
from bot.table.events import AnswerShown, BriefSettled
from bot.table.job import JobKind, once
from bot.table.model_call import Answer, Cause, Failure
from bot.table.models import Replies, Reply, Status, TopicBrief, Turn
from bot.table.notices import HostBrief, NoBrief, NoSynthesis
from bot.table.roundtable import REPLIES_KEY, Roundtable, Stage
from bot.text.credentials import redact


def awaits(table: Roundtable, turn_id: int, attempt: int) -> bool:
    turn = table.turns[turn_id]
    return not table.deleted and turn.status is Status.PENDING and turn.attempt == attempt


def finish_turn(table: Roundtable, turn_id: int, attempt: int, result: Answer | Failure) -> None:
    turn = table.turns[turn_id]
    if not awaits(table, turn_id, attempt):
        return
    turn.cost_usd = result.cost_usd
    if isinstance(result, Failure):
        turn.fail(result)
    else:
        accept(table, turn, result)


def accept(table: Roundtable, turn: Turn, answer: Answer) -> None:
    store_answer(table, turn, answer)
    if not table.sealed:
        table.add_event(AnswerShown(at=table.now, turn=turn.id))


def store_answer(table: Roundtable, turn: Turn, answer: Answer) -> None:
    turn.status, turn.failure, turn.seconds = Status.OK, None, answer.seconds
    turn.verdict = announced_verdict(answer.text, truncated=answer.truncated)
    turn.choice = choice_after(table, turn, answer)
    take_from_answer(table, turn, answer)
    table.save_text(turn.text_key, answer)


def finish_brief(table: Roundtable, result: Notice) -> None:
    """`result` is the topic brief, or the reason why no Host could draw one."""
    if table.brief is not None:
        return
    if not isinstance(result, HostBrief):
        table.brief = TopicBrief()
        table.add_note(NoBrief(problem=result))
        return
    table.brief = TopicBrief(text=result)
    if table.auto:
        table.add_event(BriefSettled(at=table.now))


def finish_draft(
    table: Roundtable,
    draft_id: int,
    result: Synthesis | Notice,
    *,
    confirm: bool = False,
) -> None:
    """`result` is the synthesis, or the reason why no Host could write one. `confirm` gives a right of reply."""
    draft = table.drafts[draft_id]
    if draft.status is not Status.PENDING:
        return
    if isinstance(result, Synthesis):
        draft.status, draft.headline = Status.OK, result.headline
        draft.confirmation = "pending" if confirm else "off"
        draft.tests = [str(divergence.settle) for divergence in result.divergences if divergence.settle]
        draft.questions = list(map(str, result.open_questions))
        draft.objections = result.objections
        table.save_text(draft.text_key, result)
        return
    draft.status, draft.problem = Status.FAILED, result
    if table.awaited_draft == draft.id:
        table.add_record_note(NoSynthesis(problem=result))
        table.request_record_upload()


def store_replies(table: Roundtable, replies: list[Reply]) -> None:
    table.save_text(REPLIES_KEY, Replies(replies=redacted(replies)))
    table.reply_count = sum(not reply.to_bot for reply in replies)


def give_replies_to_host(table: Roundtable, draft_id: int, replies: list[Reply]) -> None:
    store_replies(table, replies)
    table.drafts[draft_id].team_replies_read = table.reply_count
    table.drafts[draft_id].positions_read = table.positions_for_host


def redacted(replies: list[Reply]) -> list[Reply]:
    """Nobody is asked before the thread's own discussion is kept, so anything like a secret is taken out."""
    return [reply.model_copy(update={"text": redact(reply.text)}) for reply in replies]


TURN_JOB = JobKind(
    name="turn",
    pending=lambda table: [(turn.id, turn.attempt) for turn in table.turns_to_call],
    give_up=lambda table, job, reason: finish_turn(
        table, job.ref, job.attempt, Failure(cause=Cause.UNREACHABLE, detail=reason)
    ),
    spends=lambda table, job: True,
)
BRIEF_JOB = JobKind(
    name="brief",
    pending=lambda table: once(table.stage is Stage.BRIEFING),
    give_up=lambda table, job, reason: finish_brief(table, reason),
    spends=lambda table, job: True,
)
SYNTHESIS_JOB = JobKind(
    name="synthesis",
    pending=lambda table: [(draft.id, 0) for draft in table.drafts_to_write],
    give_up=lambda table, job, reason: finish_draft(table, job.ref, reason),
    spends=lambda table, job: job.ref == table.awaited_draft,
)
