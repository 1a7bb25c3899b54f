"""What the seats' right of reply does to a roundtable. Jobs may run twice, so a late result is ignored."""

from bot.core.domain.draft import Confirmation, Draft
from bot.core.domain.roundtable import Roundtable
from bot.core.synthesis.schema import Synthesis


def store_confirmation(table: Roundtable, draft_id: int, reply: Confirmation) -> None:
    """Keep one seat's reply, so that it is not paid for again if the job is interrupted."""
    draft = table.drafts[draft_id]
    if draft.confirmation == "pending":
        draft.replies.setdefault(reply.label, reply)


def amend(table: Roundtable, draft_id: int, amended: Synthesis) -> None:
    """Show the synthesis with the seats' replies in place of the one that awaited them."""
    draft = table.drafts[draft_id]
    if draft.confirmation == "pending":
        draft.confirmation, draft.headline = "done", amended.headline
        table.save_text(draft.text_key, amended)
        _publish(table, draft)


def give_up_confirming(table: Roundtable, draft_id: int) -> None:
    draft = table.drafts[draft_id]
    if draft.confirmation == "pending":
        draft.confirmation = "failed"
        _publish(table, draft)


def _publish(table: Roundtable, draft: Draft) -> None:
    draft.replies = {}
    table.request_archive_commit()
    table.request_record_upload()
