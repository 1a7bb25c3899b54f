"""Notices of what people did at a roundtable, and of who gave no answer."""

from collections.abc import Iterable
from typing import Literal

from bot.core.formatting import clauses, labels, listing, money, without_full_stop
from bot.core.i18n import N_, _, ngettext
from bot.core.notice import AnyNotice, Notice
from bot.table.model_call import Cause
from bot.table.stored_text import source_name

# Notices about seats and Hosts that gave no answer.


class SeatAbsent(Notice, kind="absence.seat"):
    """A seat without an answer, for use inside a sentence. With no cause, the asker disabled it."""

    label: str
    cause: Cause | None

    def __str__(self) -> str:
        return f"@{self.label} ({self.cause or _('disabled')})"


def absent(seats: Iterable[SeatAbsent]) -> str:
    return listing(map(str, seats))


class SeatsMissing(Notice, kind="absence.seats_missing"):
    seats: tuple[SeatAbsent, ...]

    def __str__(self) -> str:
        return _("Missing seats: {seats}.").format(seats=absent(self.seats))


class PerspectivesMissing(Notice, kind="absence.perspectives_missing"):
    seats: tuple[SeatAbsent, ...]

    def __str__(self) -> str:
        return _("Missing perspectives: {seats}.").format(seats=absent(self.seats))


class NoReplyInRound(Notice, kind="absence.no_reply_in_round"):
    round: int
    seats: tuple[SeatAbsent, ...]

    def __str__(self) -> str:
        return _("No reply in round {round} from {seats}.").format(round=self.round, seats=absent(self.seats))


class WentOnWithout(Notice, kind="absence.went_on_without"):
    seats: tuple[SeatAbsent, ...]

    def __str__(self) -> str:
        return _("Going on without {seats}.").format(seats=absent(self.seats))


class GuestTimedOut(Notice, kind="absence.guest_timed_out"):
    seconds: float

    def __str__(self) -> str:
        return _("The guest did not reply within {seconds:g} s.").format(seconds=self.seconds)


class NoLongerInRoster(Notice, kind="absence.no_longer_in_roster"):
    def __str__(self) -> str:
        return _("It is no longer in the roster.")


class NoLongerAllowed(Notice, kind="absence.no_longer_allowed"):
    def __str__(self) -> str:
        return _("It is no longer allowed in this channel.")


class OverBudget(Notice, kind="absence.over_budget"):
    """Why a daily budget has no room for something. `client` is set if the budget is that client's own."""

    needed_usd: float
    spent_usd: float
    budget_usd: float
    client: str | None = None

    @property
    def is_only_reserved(self) -> bool:
        """Whether there would be room, but for the roundtables that are under way."""
        return self.spent_usd < self.budget_usd and self.spent_usd + self.needed_usd <= self.budget_usd

    def __str__(self) -> str:
        if self.is_only_reserved:
            sentence = _(
                "The rest of today's budget of {budget} is reserved for roundtables that are under way. "
                "Try again when they have finished."
            )
        elif self.spent_usd < self.budget_usd:
            sentence = _(
                "This would cost about {needed}, and today's budget of {budget} has {left} left. "
                "Use fewer seats or shorter sources, or have `daily_usd` raised."
            )
        elif self.client:
            sentence = _("{client} has spent its budget of {budget} for today.")
        else:
            sentence = _("The team has spent today's budget of {budget}.")
        return sentence.format(
            client=self.client,
            needed=money(self.needed_usd),
            budget=money(self.budget_usd),
            left=money(self.budget_usd - self.spent_usd),
        )


class InternalError(Notice, kind="absence.internal_error"):
    """A job ended on a bug in Roundtable itself."""

    def __str__(self) -> str:
        return _("Roundtable hit an error of its own; its log says where.")


class HostFailed(Notice, kind="absence.host"):
    """A Host that gave no answer, for use inside a sentence. With no cause, it was passed over unasked."""

    model: str
    cause: Cause | None

    def __str__(self) -> str:
        return f"{self.model} ({self.cause or _('its seat is out')})"


class AllHostsFailed(Notice, kind="absence.all_hosts"):
    hosts: tuple[HostFailed, ...]

    def __str__(self) -> str:
        return clauses(map(str, self.hosts)) or _("no model is set up to host")


class ReplyWasNoBrief(Notice, kind="absence.reply_was_no_brief"):
    def __str__(self) -> str:
        return _("its reply was not a brief")


class NoBrief(Notice, kind="absence.no_brief"):
    problem: AnyNotice

    def __str__(self) -> str:
        sentence = _(
            "The Host could not draw a topic brief ({problem}), so the panel works from the question."
        )
        return sentence.format(problem=without_full_stop(str(self.problem)))


class NoSynthesis(Notice, kind="absence.no_synthesis"):
    problem: AnyNotice

    def __str__(self) -> str:
        return _("No Host could write the synthesis: {problem}.").format(
            problem=without_full_stop(str(self.problem))
        )


# Notices of what people did at a roundtable.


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


# Notices about following up: skipping a Host, and taking a source out again.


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


# Why a program's roundtable could not go on, and what became of its files.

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


# Where the config file overrules what an admin has set for a channel.


class DefaultSeatsOverruled(Notice, kind="channel_settings.seats_overruled"):
    labels: tuple[str, ...]
    replaced: bool  # Too few of the admin's seats were left for a roundtable.

    def __str__(self) -> str:
        sentence = ngettext(
            "{seats} is among this channel's default seats, but the config file no longer allows it here.",
            "{seats} are among this channel's default seats, but the config file no longer allows them here.",
            len(self.labels),
        ).format(seats=labels(self.labels))
        outcome = _("The config file's default seats are used instead.")
        return f"{sentence} {outcome}" if self.replaced else sentence


class DefaultHostOverruled(Notice, kind="channel_settings.host_overruled"):
    label: str

    def __str__(self) -> str:
        return _(
            "@{seat} is this channel's default Host, but the config file no longer lets it host here."
        ).format(seat=self.label)
