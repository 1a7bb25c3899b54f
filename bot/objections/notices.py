"""What the record says when a teammate changes the list of objections."""

from bot.core.i18n import N_
from bot.core.notice import Notice


class ObjectionRaised(Notice, kind="objection.raised"):
    name: str
    number: int
    template = N_("{name} raised objection #{number}.")


class ObjectionClosed(Notice, kind="objection.closed"):
    name: str
    number: int
    template = N_("{name} closed their objection #{number}.")
