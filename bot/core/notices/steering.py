"""Notices of what people did at a roundtable."""

from bot.core.formatting import labels
from bot.core.i18n import _, ngettext
from bot.core.notices import Notice
from bot.core.notices.absences import SeatAbsent, absent


class ByPerson(Notice):
    """The base of notices about one person's act."""

    name: str


class SynthesisRequested(ByPerson, kind="steering.synthesis_requested"):
    def __str__(self) -> str:
        return _("{name} asked for the synthesis.").format(name=self.name)


class SynthesisWithRepliesRequested(ByPerson, kind="steering.synthesis_with_replies_requested"):
    def __str__(self) -> str:
        return _("{name} asked for the synthesis, with the replies in this thread.").format(name=self.name)


class Retried(ByPerson, kind="steering.retried"):
    seats: tuple[SeatAbsent, ...]

    def __str__(self) -> str:
        return _("{name} retried {seats}.").format(name=self.name, seats=absent(self.seats))


class ContinuedWithout(ByPerson, kind="steering.continued_without"):
    seats: tuple[SeatAbsent, ...]

    def __str__(self) -> str:
        return _("{name} continued without {seats}.").format(name=self.name, seats=absent(self.seats))


class PasteReplaced(ByPerson, kind="steering.paste_replaced"):
    label: str
    turn: int

    def __str__(self) -> str:
        return _("{name} replaced the pasted answer of @{label}.").format(name=self.name, label=self.label)


class SeatSkipped(ByPerson, kind="steering.seat_skipped"):
    def __str__(self) -> str:
        return _("{name} went on without it.").format(name=self.name)


class Stopped(ByPerson, kind="steering.stopped"):
    def __str__(self) -> str:
        return _("{name} stopped the roundtable.").format(name=self.name)


class Reopened(ByPerson, kind="steering.reopened"):
    def __str__(self) -> str:
        return _("{name} reopened the roundtable.").format(name=self.name)


class RecordRequested(ByPerson, kind="steering.record_requested"):
    def __str__(self) -> str:
        return _("{name} asked for the record.").format(name=self.name)


class PositionStated(ByPerson, kind="steering.position_stated"):
    def __str__(self) -> str:
        return _("{name} stated a position.").format(name=self.name)


class Revealed(ByPerson, kind="steering.revealed"):
    def __str__(self) -> str:
        return _("{name} revealed the answers and positions.").format(name=self.name)


class CredentialCheckOverruled(ByPerson, kind="steering.credential_check_overruled"):
    def __str__(self) -> str:
        return _("{name} overruled the credential check.").format(name=self.name)


class PrivateContentAllowed(ByPerson, kind="steering.private_content_allowed"):
    def __str__(self) -> str:
        return _("{name} agreed to bring private content into this thread.").format(name=self.name)


class SourcesConfirmed(ByPerson, kind="steering.sources_confirmed"):
    def __str__(self) -> str:
        return _("{name} confirmed the sources.").format(name=self.name)


class SearchAllowed(ByPerson, kind="steering.search_allowed"):
    labels: tuple[str, ...]

    def __str__(self) -> str:
        return _("{name} allowed search for {seats}.").format(name=self.name, seats=labels(self.labels))


class SearchSeatsDisabled(ByPerson, kind="steering.search_seats_disabled"):
    labels: tuple[str, ...]

    def __str__(self) -> str:
        return _("{name} disabled {seats}, to keep this from search.").format(
            name=self.name, seats=labels(self.labels)
        )


class BriefConfirmed(ByPerson, kind="steering.brief_confirmed"):
    def __str__(self) -> str:
        return _("{name} confirmed the topic brief.").format(name=self.name)


class BriefEdited(ByPerson, kind="steering.brief_edited"):
    def __str__(self) -> str:
        return _("{name} edited the topic brief.").format(name=self.name)


class LeftOutForCredential(ByPerson, kind="steering.left_out_for_credential"):
    def __str__(self) -> str:
        return _("{name} left a source out at the credential check.").format(name=self.name)


class LeftOutForPrivacy(ByPerson, kind="steering.left_out_for_privacy"):
    def __str__(self) -> str:
        return _("{name} left a source out at the privacy check.").format(name=self.name)


class SourcesAdded(ByPerson, kind="steering.sources_added"):
    count: int

    def __str__(self) -> str:
        return ngettext(
            "{name} added {count} source for the turns to come.",
            "{name} added {count} sources for the turns to come.",
            self.count,
        ).format(name=self.name, count=self.count)


class SealExpired(Notice, kind="steering.seal_expired"):
    def __str__(self) -> str:
        return _("The deadline passed, so the seal is off.")


class LeftOutByAsker(Notice, kind="steering.left_out_by_asker"):
    def __str__(self) -> str:
        return _("left out by the asker")
