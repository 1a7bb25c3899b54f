"""Why a program's roundtable could not go on, and what became of its files."""

from typing import Literal

from bot.core.formatting import listing
from bot.core.i18n import N_, _
from bot.core.notices import Notice
from bot.core.stored_text import source_name

_NEEDS = {
    "credential": N_(
        "A source seems to hold a credential, or has a picture that could not be checked for one."
    ),
    "privacy": N_("A source is private, and not everyone in the channel can see it."),
    "sources": N_("A source was cut or could not be read."),
    "search": N_("A seat would search the web with private material, or without being asked to."),
    "brief": N_("The topic brief has to be confirmed."),
}


class NeedsPerson(Notice, kind="client.needs_person"):
    """The gate that a client may not answer. Sources are named only if their names can be no secret."""

    name: str
    gate: Literal["credential", "privacy", "sources", "search", "brief"]
    sources: tuple[str, ...] = ()

    def __str__(self) -> str:
        names = listing(map(source_name, self.sources))
        sentences = [
            _(_NEEDS[self.gate]),
            _("This concerns {sources}.").format(sources=names) if names else "",
            _(
                "{name} is a program, and named no person who could answer for it, so no seat was asked."
            ).format(name=self.name),
        ]
        return " ".join(filter(None, sentences))


class ChannelRefused(Notice, kind="client.channel_refused"):
    code: str

    def __str__(self) -> str:
        return _("Slack refused the channel message ({code}), so no seat was asked.").format(code=self.code)


class FileErased(Notice, kind="client.file_erased"):
    def __str__(self) -> str:
        return _("It was erased unread when the roundtable was stopped.")
