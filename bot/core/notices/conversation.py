"""Notices about following up: skipping a Host, and taking a source out again."""

from bot.core.i18n import _, ngettext
from bot.core.notices.steering import ByPerson


class HostSkipped(ByPerson, kind="conversation.host_skipped"):
    model: str

    def __str__(self) -> str:
        return _("{name} skipped {model} for the next Host.").format(name=self.name, model=self.model)


class SourcesTakenOut(ByPerson, kind="conversation.sources_taken_out"):
    count: int

    def __str__(self) -> str:
        return ngettext(
            "{name} took {count} source out of the turns to come.",
            "{name} took {count} sources out of the turns to come.",
            self.count,
        ).format(name=self.name, count=self.count)


class TakenOut(ByPerson, kind="conversation.taken_out"):
    """Why a source was not used, for use inside a sentence."""

    def __str__(self) -> str:
        return _("taken out by {name}").format(name=self.name)
