"""Notices about seats and Hosts that gave no answer."""

from collections.abc import Iterable

from bot.core.domain.model_call import Cause
from bot.core.formatting import listing, money
from bot.core.i18n import _
from bot.core.notices import AnyNotice, Notice
from bot.core.punctuation import clauses, without_full_stop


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
