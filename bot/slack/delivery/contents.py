"""What a roundtable's thread should hold. Its messages link to one another, so they depend on the receipts too."""

from bot.core.domain.public_view import PublicView
from bot.core.domain.quotations import Quotation
from bot.slack.delivery.receipts import ROOT
from bot.slack.delivery.slack_thread import SlackThread
from bot.slack.views.messages.earlier_decisions import Related, earlier_decision_posts
from bot.slack.views.messages.post import Attachment, Message, Post
from bot.slack.views.messages.root import root
from bot.slack.views.messages.thread import RECORD, answer_key, thread


class Contents:
    """Lists the posts and files of one thread. Each is drawn later, with links to whatever is sent by then."""

    def __init__(self, slack_thread: SlackThread, view: PublicView) -> None:
        self._thread = slack_thread
        self._receipts = slack_thread.receipts
        self._view = view

    def in_order(self, related: list[Related]) -> list[Post | Attachment]:
        return [
            Post(ROOT, lambda: [self._root()], live=True),
            *earlier_decision_posts(self._view.table, related),
            *thread(self._view, self._address, self._link_to),
        ]

    def _root(self) -> Message:
        records = [
            each for key, each in self._receipts.by_key.items() if key.startswith(RECORD) and each.done
        ]
        newest = self._receipts[f"{RECORD}:{self._view.table.record_edition}"]
        record = newest if newest.done else next(iter(records), newest)
        # A link to the file itself would share it in the channel, which Slack can refuse.
        link = self._thread.permalink(record.ts[0]) if record.ts else record.link
        replacement = self._receipts[ROOT].replacement
        return root(
            self._view, self._address, link, record_is_newest=record is newest, replacement=replacement
        )

    def _address(self, quotation: Quotation) -> str | None:
        ts = self._receipts[answer_key(quotation.turn)].ts_at(quotation.offset)
        return self._thread.permalink(ts) if ts else None

    def _link_to(self, key: str) -> str | None:
        sent = self._receipts[key].ts
        return self._thread.permalink(sent[0]) if sent else None
