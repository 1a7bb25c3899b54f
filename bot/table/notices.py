"""Notices of what people did at a roundtable, and of who gave no answer."""

from typing import Literal

from bot.core.formatting import clauses, labels, listing, money, without_full_stop
from bot.core.i18n import N_, Plural, _, ngettext
from bot.core.notice import AnyNotice, Notice, TextOrNotice
from bot.table.model_call import Cause

# Notices about seats and Hosts that gave no answer, and the brief of a Host that gave one.


class SeatAbsent(Notice, kind="absence.seat"):
    """A seat without an answer, for use inside a sentence. With no cause, the asker disabled it."""

    label: str
    cause: Cause | None

    def __str__(self) -> str:
        return f"@{self.label} ({self.cause or _('disabled')})"


class _AboutAbsentSeats(Notice):
    seats: tuple[SeatAbsent, ...]

    def __str__(self) -> str:
        return self._fill_template(seats=listing(map(str, self.seats)))


SeatsMissing = _AboutAbsentSeats.declare("absence.seats_missing", N_("Missing seats: {seats}."))
PerspectivesMissing = _AboutAbsentSeats.declare(
    "absence.perspectives_missing", N_("Missing perspectives: {seats}.")
)


class NoReplyInRound(_AboutAbsentSeats, kind="absence.no_reply_in_round"):
    round: int
    template = N_("No reply in round {round} from {seats}.")


WentOnWithout = _AboutAbsentSeats.declare("absence.went_on_without", N_("Going on without {seats}."))


class GuestTimedOut(Notice, kind="absence.guest_timed_out"):
    seconds: float
    template = N_("The guest did not reply within {seconds:g} s.")


NoLongerInRoster = Notice.declare("absence.no_longer_in_roster", N_("It is no longer in the roster."))
NoLongerAllowed = Notice.declare("absence.no_longer_allowed", N_("It is no longer allowed in this channel."))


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

    @property
    def never_fits(self) -> bool:
        """Whether it costs more than the budget of a whole day, so that waiting would not help."""
        return self.needed_usd > self.budget_usd

    def __str__(self) -> str:
        if self.never_fits:
            sentence = _(
                "This would cost about {needed}, which is more than the whole daily budget of {budget}. "
                "Use fewer seats or shorter sources, or have `daily_usd` raised."
            )
        elif self.is_only_reserved:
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

    template = N_("Roundtable hit an error of its own; its log says where.")


class HostAbsent(Notice, kind="absence.host"):
    """A Host that gave no answer, for use inside a sentence. With no cause, it was passed over unasked."""

    model: str
    cause: Cause | None

    def __str__(self) -> str:
        return f"{self.model} ({self.cause or _('its seat is out')})"


class AllHostsFailed(Notice, kind="absence.all_hosts"):
    hosts: tuple[HostAbsent, ...]

    def __str__(self) -> str:
        return clauses(map(str, self.hosts)) or _("no model is set up to host")


BriefPart = Literal["decision", "options", "criteria", "constraints"]
# Translators: A line of the topic brief.
_BRIEF_LINES: dict[BriefPart, tuple[str, str]] = {
    "decision": (N_("Decision: {text}"), ""),
    "options": (N_("Options: {text}"), N_("Options: none stated")),
    "criteria": (N_("Criteria: {text}"), N_("Criteria: none stated")),
    "constraints": (N_("Constraints: {text}"), N_("Constraints: none stated")),
}


class HostBrief(Notice, kind="brief.host"):
    """The topic brief that the Host drew. A part is empty if none was stated, and absent if it had no room."""

    parts: dict[BriefPart, str]

    def __str__(self) -> str:
        lines = []
        for part, text in self.parts.items():
            stated, not_stated = _BRIEF_LINES[part]
            lines.append(_(stated if text else not_stated).format(text=text))
        return "\n".join(lines)


ReplyWasNoBrief = Notice.declare("absence.reply_was_no_brief", N_("its reply was not a brief"))


class _AboutProblem(Notice):
    problem: AnyNotice

    def __str__(self) -> str:
        return self._fill_template(problem=without_full_stop(str(self.problem)))


NoBrief = _AboutProblem.declare(
    "absence.no_brief",
    N_("The Host could not draw a topic brief ({problem}), so the panel works from the question."),
)
NoSynthesis = _AboutProblem.declare(
    "absence.no_synthesis", N_("No Host could write the synthesis: {problem}.")
)


# Notices of what people did at a roundtable.


class ByPerson(Notice):
    """The base of notices about one person's act."""

    name: str


SynthesisRequested = ByPerson.declare("steering.synthesis_requested", N_("{name} asked for the synthesis."))
SynthesisWithRepliesRequested = ByPerson.declare(
    "steering.synthesis_with_replies_requested",
    N_("{name} asked for the synthesis, with the replies in this thread."),
)


class Retried(_AboutAbsentSeats, ByPerson, kind="steering.retried"):
    template = N_("{name} retried {seats}.")


class ContinuedWithout(_AboutAbsentSeats, ByPerson, kind="steering.continued_without"):
    template = N_("{name} continued without {seats}.")


class PasteReplaced(ByPerson, kind="steering.paste_replaced"):
    label: str
    turn: int
    template = N_("{name} replaced the pasted answer of @{label}.")


SeatSkipped = ByPerson.declare("steering.seat_skipped", N_("{name} went on without it."))
Stopped = ByPerson.declare("steering.stopped", N_("{name} stopped the roundtable."))
Reopened = ByPerson.declare("steering.reopened", N_("{name} reopened the roundtable."))
RecordRequested = ByPerson.declare("steering.record_requested", N_("{name} asked for the record."))
PositionStated = ByPerson.declare("steering.position_stated", N_("{name} stated a position."))
Revealed = ByPerson.declare("steering.revealed", N_("{name} revealed the answers and positions."))
CredentialCheckOverruled = ByPerson.declare(
    "steering.credential_check_overruled", N_("{name} overruled the credential check.")
)
PrivateContentAllowed = ByPerson.declare(
    "steering.private_content_allowed", N_("{name} agreed to bring private content into this thread.")
)
SourcesConfirmed = ByPerson.declare("steering.sources_confirmed", N_("{name} confirmed the sources."))


class _AboutSearchSeats(ByPerson):
    labels: tuple[str, ...]

    def __str__(self) -> str:
        return self._fill_template(seats=labels(self.labels))


SearchAllowed = _AboutSearchSeats.declare("steering.search_allowed", N_("{name} allowed search for {seats}."))
SearchSeatsDisabled = _AboutSearchSeats.declare(
    "steering.search_seats_disabled", N_("{name} disabled {seats}, to keep this from search.")
)
BriefConfirmed = ByPerson.declare("steering.brief_confirmed", N_("{name} confirmed the topic brief."))
BriefEdited = ByPerson.declare("steering.brief_edited", N_("{name} edited the topic brief."))
LeftOutForCredential = ByPerson.declare(
    "steering.left_out_for_credential", N_("{name} left a source out at the credential check.")
)
LeftOutForPrivacy = ByPerson.declare(
    "steering.left_out_for_privacy", N_("{name} left a source out at the privacy check.")
)


class SourcesAdded(ByPerson, kind="steering.sources_added"):
    count: int
    template = Plural(
        "{name} added {count} source for the turns to come.",
        "{name} added {count} sources for the turns to come.",
    )


SealExpired = Notice.declare("steering.seal_expired", N_("The deadline passed, so the seal is off."))
LeftOutByAsker = Notice.declare("steering.left_out_by_asker", N_("left out by the asker"))


# Notices about following up: skipping a Host, and taking a source out again.


class HostSkipped(ByPerson, kind="conversation.host_skipped"):
    model: str
    template = N_("{name} skipped {model} for the next Host.")


class SourcesTakenOut(ByPerson, kind="conversation.sources_taken_out"):
    count: int
    template = Plural(
        "{name} took {count} source out of the turns to come.",
        "{name} took {count} sources out of the turns to come.",
    )


class TakenOut(ByPerson, kind="conversation.taken_out"):
    """Why a source was not used, for use inside a sentence."""

    template = N_("taken out by {name}")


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
    sources: tuple[TextOrNotice, ...] = ()

    def __str__(self) -> str:
        names = listing(map(str, self.sources))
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
    template = N_("Slack refused the channel message ({code}), so no seat was asked.")


FileErased = Notice.declare("client.file_erased", N_("It was erased unread when the roundtable was stopped."))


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
