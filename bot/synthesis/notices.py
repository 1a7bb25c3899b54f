"""Notices about what a synthesis lacks, and about seats that could not confirm it."""

from typing import Literal

from bot.core.formatting import clauses, labels, listing, with_full_stop, without_full_stop
from bot.core.i18n import N_, Plural, _, ngettext
from bot.core.notice import AnyNotice, Notice, TextOrNotice
from bot.core.value import Value
from bot.table.model_call import Cause


class SourceGap(Notice, kind="synthesis.source_gap"):
    """A source that the seats did not get whole."""

    name: TextOrNotice
    gap: Literal["dropped", "shortened", "incomplete", "late"]
    notes: tuple[AnyNotice, ...] = ()

    @property
    def briefly(self) -> str:
        """The same without the notes, for the channel message."""
        return {
            "dropped": _("The source “{name}” was not read."),
            "shortened": _("The source “{name}” was shortened to fit."),
            "incomplete": _("The source “{name}” was read with limits."),
            "late": _("No seat has read the source “{name}”, which was added after the last answer."),
        }[self.gap].format(name=self.name)

    def __str__(self) -> str:
        notes = clauses(without_full_stop(str(note)) for note in self.notes)
        return f"{self.briefly} ({with_full_stop(notes)})" if notes else self.briefly


class AnswersOf(Value):
    """Some of one seat's answers, by their rounds."""

    label: str
    rounds: tuple[int, ...]

    def __str__(self) -> str:
        sentence = ngettext("round {rounds} of @{label}", "rounds {rounds} of @{label}", len(self.rounds))
        return sentence.format(rounds=listing(map(str, self.rounds)), label=self.label)


class Unread(Notice, kind="synthesis.unread"):
    """What was left out of a prompt so that it fits the model's window, for use inside a sentence."""

    dropped: tuple[AnswersOf, ...] = ()
    cut: tuple[AnswersOf, ...] = ()
    cut_words_by: tuple[str, ...] = ()  # The people whose words were cut, because they alone were too long.
    changes: bool = False  # The list of what changed in a revision was shortened.

    def __str__(self) -> str:
        middles = [*map(str, self.cut), *(_("{name}'s words").format(name=n) for n in self.cut_words_by)]
        cut = (_("the middle of {text}").format(text=text) for text in middles)
        changes = _("the whole list of changes") if self.changes else ""
        return clauses([*map(str, self.dropped), *cut, changes])


class HostDidNotRead(Notice, kind="synthesis.host_did_not_read"):
    unread: Unread

    def __str__(self) -> str:
        sentence = _("The roundtable is too long for the Host, which did not read {parts}.")
        return sentence.format(parts=self.unread)


class OneFamily(Notice, kind="synthesis.one_family"):
    """Seats that began as different families, and were answered by one after the config changed."""

    seats: tuple[str, ...]
    family: str

    def __str__(self) -> str:
        sentence = _("{seats} have become one family ({family}), so there is less contrast between them.")
        return sentence.format(seats=labels(self.seats), family=self.family)


class RelatedUnseen(Notice, kind="synthesis.related_unseen"):
    """The thread offered related decisions, and nobody added them as sources."""

    count: int
    template = Plural(
        "The seats did not see {count} related decision.", "The seats did not see {count} related decisions."
    )


class EarlierChecks(Notice, kind="synthesis.earlier_checks"):
    """Added by the migration to every synthesis of format 1."""

    template = N_(
        "An earlier release wrote this synthesis: its verdicts are in the Host's words, "
        "and a quotation may be only a part of a sentence."
    )


class NotAsked(Notice, kind="synthesis.not_asked"):
    """Why a seat was not asked to confirm a synthesis, for use inside a sentence."""

    reason: Literal["disabled", "searches", "pasted", "guest", "other model", "unavailable", "over budget"]

    def __str__(self) -> str:
        return {
            "disabled": _("disabled"),
            "searches": _("its model always searches"),
            "pasted": _("its answer was pasted"),
            "guest": _("a guest"),
            "other model": _("another model has its seat now"),
            "unavailable": _("no longer available here"),
            "over budget": _("over budget"),
        }[self.reason]


class NoUsableReply(Notice, kind="synthesis.no_usable_reply"):
    """Why a seat that was asked did not confirm, for use inside a sentence. With no cause, it did reply."""

    cause: Cause | None = None

    def __str__(self) -> str:
        return str(self.cause or _("it did not mark every statement"))
