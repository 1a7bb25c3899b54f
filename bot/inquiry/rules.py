"""The action Ask the Host, and its transitions. It changes no stage, so the team can steer while the Host answers."""

from bot.core.errors import Refusal
from bot.core.i18n import N_, _
from bot.core.notice import Notice
from bot.inquiry.models import HostAnswered, HostAsked, Inquiry, InquiryAnswer
from bot.table.action import ANY_STAGE, ENDED, Action, Label, Requirement, during
from bot.table.arguments import Arguments, TypedText
from bot.table.models import Person, Status
from bot.table.roundtable import Roundtable, RoundtableState, Stage

MAX_QUESTION_CHARS = 12_000


class NewInquiry(Arguments):
    """A question for the Host."""

    question: TypedText
    request_id: str = ""  # The form or offer that it comes from, so that sending that twice asks once.


def has_visible_answers(table: RoundtableState) -> bool:
    return bool(table.answered) and not table.sealed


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


def finish(table: Roundtable, inquiry_id: int, result: InquiryAnswer | Notice) -> None:
    """`result` is the answer, or the reason why there is none. A result that comes late is ignored."""
    inquiry = table.inquiries[inquiry_id]
    if inquiry.status is not Status.PENDING:
        return
    if isinstance(result, InquiryAnswer):
        inquiry.status = Status.OK
        table.save_text(inquiry.text_key, result)
    else:
        inquiry.status, inquiry.problem = Status.FAILED, result
    table.add_event(HostAnswered(at=table.now, inquiry=inquiry.id))
    if table.record_to_upload:
        table.request_record_upload()


def stop_answering(table: Roundtable, reason: Notice) -> None:
    for inquiry in table.inquiries_to_answer:
        finish(table, inquiry.id, reason)


ASK_HOST = Action(
    id="ask_host",
    label=Label(N_("Ask the Host"), "h"),
    arguments=NewInquiry,
    transition=ask,
    stages=ANY_STAGE,
    requires=Requirement(
        has_visible_answers, N_("The Host can be asked once there are answers that are not sealed.")
    ),
    offered=during(Stage.OPEN, Stage.HOST_FAILED, *ENDED),
)
