"""The transitions of a synthesis: which Host writes it, the seats' right of reply, and the answers to its questions."""

from bot.core.errors import Refusal
from bot.core.i18n import N_, _
from bot.core.value import Value
from bot.objections.rules import add_found
from bot.synthesis.models import Confirmation, Draft, Synthesis, TeamFacts
from bot.table import flow, rounds
from bot.table.action import READY_FOR_A_ROUND, Action, Label, TypedText
from bot.table.job import Job, JobKind
from bot.table.models import HostModel, Person, Status
from bot.table.notices import HostSkipped
from bot.table.roundtable import Roundtable, RoundtableState


def hosts_in_order(table: RoundtableState) -> list[HostModel]:
    """A seat that has just failed goes last, so that its timeout is not waited out a second time."""
    down = {table.participant(turn.label).seat for turn in table.turns_with(Status.FAILED)}
    return sorted(table.hosts, key=lambda each: each.seat in down)


def has_next_host(table: RoundtableState) -> bool:
    """Whether another Host could take over the synthesis that the team is waiting for."""
    return table.awaited_draft is not None and has_host_after(
        table, table.drafts[table.awaited_draft].current_host
    )


def has_host_after(table: RoundtableState, position: int) -> bool:
    disabled = {each.seat for each in table.participants if each.disabled}
    return any(host.seat not in disabled for host in hosts_in_order(table)[position + 1 :])


def skip_host(table: Roundtable, by: Person) -> None:
    """Give up the awaited draft, and ask the next Host for a new one."""
    assert table.awaited_draft is not None
    slow = table.drafts[table.awaited_draft]
    notice = HostSkipped(name=by.name, model=hosts_in_order(table)[slow.current_host].model)
    slow.status, slow.problem = Status.FAILED, notice
    table.add_note(notice, by)
    draft = flow.request_draft(table, with_replies=slow.with_replies)
    draft.first_host = draft.current_host = slow.current_host + 1
    table.awaited_draft = draft.id


def move_to_host(table: Roundtable, job: Job, position: int) -> None:
    table.drafts[job.ref].current_host = position


def store_confirmation(table: Roundtable, draft_id: int, reply: Confirmation) -> None:
    """Keep one seat's reply, so that it is not paid for again if the job is interrupted."""
    draft = table.drafts[draft_id]
    if draft.confirmation == "pending":
        draft.confirmations.setdefault(reply.label, reply)


def amend(table: Roundtable, draft_id: int, amended: Synthesis) -> None:
    """Show the synthesis with the seats' replies in place of the one that awaited them.

    Jobs may run twice, so a late result is ignored.
    """
    draft = table.drafts[draft_id]
    if draft.confirmation == "pending":
        draft.confirmation, draft.headline = "done", amended.headline
        table.save_text(draft.text_key, amended)
        add_found(table, [entry for reply in amended.confirmations for entry in reply.missed])
        _publish(table, draft)


def give_up_confirming(table: Roundtable, draft_id: int) -> None:
    draft = table.drafts[draft_id]
    if draft.confirmation == "pending":
        draft.confirmation = "failed"
        _publish(table, draft)


def _publish(table: Roundtable, draft: Draft) -> None:
    draft.confirmations = {}
    table.request_archive_commit()
    table.request_record_upload()


# The team's answers to the Host's questions. The action outlasts a step, so that a form can stay open while a
# teammate answers another question.

MAX_FACT_CHARS = 3000


class NewFacts(Value):
    answers: dict[str, TypedText]  # By question. One that is empty leaves its question open.


def answer_questions(table: Roundtable, by: Person, new: NewFacts) -> None:
    answers = {question: answer for question, answer in new.answers.items() if answer}
    if not answers:
        raise Refusal(_("Answer at least one question."))
    if (length := max(map(len, answers.values()))) > MAX_FACT_CHARS:
        sentence = _("The answer has {length:,} characters; the most is {limit:,}.")
        raise Refusal(sentence.format(length=length, limit=MAX_FACT_CHARS))
    fresh = rounds.fresh_round(table, by)
    table.team_facts.append(TeamFacts(by=by, round=fresh.number, answers=answers))
    table.step += 1
    table.reopen()
    rounds.open_round(table, fresh, rounds.usual_responders(table))


ANSWER_QUESTIONS = Action(
    id="answer_questions",
    label=Label(N_("Answer questions"), "?"),
    transition=answer_questions,
    stages=READY_FOR_A_ROUND,
    requires=rounds.HAS_RESPONDERS,
    reopens=True,
    offered=lambda table: bool(table.unanswered_questions),
    main=lambda table: table.awaits_facts,
)


CONFIRMATION_JOB = JobKind(
    name="confirmation",
    pending=lambda table: [(draft.id, 0) for draft in table.drafts_to_confirm],
    give_up=lambda table, job, reason: give_up_confirming(table, job.ref),
    is_side_call=True,
    progress=N_("The seats are confirming the synthesis"),
)

ACTIONS = {50: ANSWER_QUESTIONS}
JOB_KINDS = [CONFIRMATION_JOB]
