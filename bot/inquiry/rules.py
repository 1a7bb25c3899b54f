"""Ask the Host, with skipping and retrying. It changes no stage, so the team can steer while the Host answers."""

from bot.core.errors import Refusal
from bot.core.formatting import listing
from bot.core.i18n import N_, _
from bot.core.notice import Notice
from bot.core.value import Value
from bot.inquiry.models import HostAnswered, HostAsked, Inquiry, InquiryAnswer
from bot.synthesis.rules import has_host_after, hosts_in_order
from bot.table.action import ANY_STAGE, ENDED, Action, Label, Requirement, TypedText, during
from bot.table.job import Job, JobKind
from bot.table.model_call import Cause
from bot.table.models import Person, Status
from bot.table.notices import AllHostsFailed, HostAbsent, HostSkipped
from bot.table.roundtable import Roundtable, RoundtableState, Stage

MAX_QUESTION_CHARS = 12_000


class NewInquiry(Value):
    """A question for the Host."""

    question: TypedText
    request_id: str = ""  # The form or offer that it comes from, so that sending that twice asks once.


def ask(table: Roundtable, by: Person, new: NewInquiry) -> None:
    """Add a pending inquiry. See `inquiries_to_answer`."""
    if not new.question:
        raise Refusal(_("Say what you want to ask the Host."))
    if len(new.question) > MAX_QUESTION_CHARS:
        sentence = _("The question has {length:,} characters; the most is {limit:,}.")
        raise Refusal(sentence.format(length=len(new.question), limit=MAX_QUESTION_CHARS))
    if new.request_id and any(each.request_id == new.request_id for each in table.inquiries):
        return
    inquiry = Inquiry(id=len(table.inquiries), by=by, question=new.question, request_id=new.request_id)
    table.inquiries.append(inquiry)
    # The record is renewed once, with the answer.
    table.add_event(HostAsked(at=table.now, by=by, inquiry=inquiry.id), outdates_record=False)


def finish(table: Roundtable, inquiry_id: int, attempt: int, result: InquiryAnswer | Notice) -> None:
    """`result` is the answer, or the reason why there is none. A result that comes late is ignored."""
    inquiry = table.inquiries[inquiry_id]
    if not inquiry.awaits(attempt):
        return
    if isinstance(result, InquiryAnswer):
        inquiry.status = Status.OK
        table.save_text(inquiry.text_key, result)
    else:
        inquiry.status, inquiry.problem = Status.FAILED, result
    table.add_event(HostAnswered(at=table.now, inquiry=inquiry.id))
    if table.record_to_upload:
        table.request_record_upload()


def move_to_host(table: Roundtable, job: Job, position: int) -> None:
    if (inquiry := table.inquiries[job.ref]).awaits(job.attempt):
        inquiry.current_host = position


def skip(table: Roundtable, by: Person) -> None:
    """Hand each open question to the next Host. With none left, the question ends unanswered."""
    for inquiry in table.inquiries_to_answer:
        slow = hosts_in_order(table)[inquiry.current_host].model
        if has_host_after(table, inquiry.current_host):
            table.add_note(HostSkipped(name=by.name, model=slow), by)
            inquiry.first_host = inquiry.current_host = inquiry.current_host + 1
        else:
            skipped = HostAbsent(model=slow, cause=Cause.SKIPPED)
            finish(table, inquiry.id, inquiry.first_host, AllHostsFailed(hosts=(skipped,)))


def unanswered(table: RoundtableState) -> list[Inquiry]:
    """The questions that got no answer, and have not been asked again since."""
    latest = {inquiry.question: inquiry for inquiry in table.inquiries}
    return [inquiry for inquiry in latest.values() if inquiry.status is Status.FAILED]


def retry(table: Roundtable, by: Person) -> None:
    """The question stays its author's, whoever has it put again."""
    failed = unanswered(table)[-1]
    ask(table, failed.by, NewInquiry(question=failed.question))


def _status(table: RoundtableState) -> str:
    askers = listing(dict.fromkeys(each.by.name for each in table.inquiries_to_answer))
    return _("The Host is answering {names}.").format(names=askers)


INQUIRY_JOB = JobKind(
    name="inquiry",
    pending=lambda table: [(each.id, each.first_host) for each in table.inquiries_to_answer],
    give_up=lambda table, job, reason: finish(table, job.ref, job.attempt, reason),
    spends=lambda table, job: True,
    is_side_call=True,
    is_own_request=True,
    progress=N_("The Host is answering your question"),
    status=_status,
)
ASK_HOST = Action(
    id="ask_host",
    label=Label(N_("Ask the Host"), "h"),
    transition=ask,
    requires=Requirement(
        lambda table: table.has_visible_answers,
        N_("The Host can be asked once there are answers that are not sealed."),
    ),
    offered=during(Stage.OPEN, Stage.HOST_FAILED, *ENDED),
)
SKIP_INQUIRY = Action(
    id="skip_inquiry",
    label=Label(N_("Skip slow Host"), "n"),
    transition=skip,
    stages=ANY_STAGE - {Stage.ASKING, Stage.SYNTHESIZING},  # There its key and its label mean something else.
    requires=Requirement(lambda table: table.inquiries_to_answer, N_("The Host has finished.")),
    once_per_step=True,
    main=during(Stage.OPEN, *ENDED),
)
RETRY_INQUIRY = Action(
    id="retry_inquiry",
    label=Label(N_("Retry question"), "tq"),
    transition=retry,
    requires=Requirement(unanswered, N_("That question has been asked again.")),
    once_per_step=True,
    offered=ASK_HOST.offered,
    main=lambda table: table.inquiries[-1].status is Status.FAILED,
)

ACTIONS = {120: ASK_HOST, 320: SKIP_INQUIRY, 330: RETRY_INQUIRY}
JOB_KINDS = [INQUIRY_JOB]
