"""What an action is, what a person gives with it, who may take it, and the one place where that is enforced."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, NamedTuple, TypeVarTuple

from pydantic import AfterValidator

from bot.core.errors import Refusal, Stale
from bot.core.i18n import N_, _
from bot.core.value import Value
from bot.table.models import Person, Reply
from bot.table.notices import CredentialCheckOverruled
from bot.table.roundtable import Roundtable, RoundtableState, Stage
from bot.text.typed import refuse_spaces

# A person's own words. They are kept exactly as typed, and spaces only raise a `Refusal`.
TypedText = Annotated[str, AfterValidator(refuse_spaces)]


class RoundRequest(Value):
    """The terms of a response round."""

    words: TypedText = ""
    responders: list[str] | None = None  # Labels. None means every seat that has answered before.
    reads: list[int] | None = None  # The ids of turns. None means each seat's latest answer.
    with_synthesis: bool = False
    # The earlier rounds whose words are taken out. None leaves that as it was in the last round.
    without_words: list[int] | None = None
    # The thread's replies as they stand now, if the responders are to read them.
    replies: Sequence[Reply] = ()


class PastedAnswer(Value):
    turn: int
    text: str


ANY_STAGE = frozenset(Stage) - {Stage.DELETED}
ENDED = (Stage.CONCLUDED, Stage.STOPPED)
GATHERING_ANSWERS = (Stage.ANSWERING, Stage.NO_QUORUM, Stage.INCOMPLETE)
READY_FOR_A_ROUND = (Stage.OPEN, Stage.HOST_FAILED, Stage.CONCLUDED)

# Who may take an action. It raises a `Refusal` that says who may, if this person may not.
Permission = Callable[[RoundtableState, Person], None]

OUTSIDER = N_("A roundtable spends this team's money, so only its own members may start or steer one.")


def anyone(table: RoundtableState, by: Person) -> None:
    """Everyone who can see the roundtable."""


def steerers(table: RoundtableState, by: Person) -> None:
    """Members of the team, or only the asker if the config says so."""
    if not by.may_spend:
        raise Refusal(_(OUTSIDER))
    if table.asker_steers and not table.acts_as_asker(by):
        sentence = _("Only {asker}, who asked the question, can steer this roundtable.")
        raise Refusal(sentence.format(asker=table.responsible.name))


def asker(refusal: str) -> Permission:
    """The asker alone. `refusal` is what everyone else is told, with the placeholder `asker`."""

    def check(table: RoundtableState, by: Person) -> None:
        if not table.acts_as_asker(by):
            raise Refusal(_(refusal).format(asker=table.responsible.name))

    return check


def deleters(table: RoundtableState, by: Person) -> None:
    named = table.client.responsible if table.client else None
    if not by.admin and by.id != (named or table.asker).id:
        raise Refusal(_("Only the asker or a workspace admin can delete a roundtable."))


Args = TypeVarTuple("Args")  # What a person gives with an action: one value, or none for a single press.
Condition = Callable[[RoundtableState], bool]

_MOVED_ON = {
    Stage.ASKING: N_("This roundtable has moved on: it is waiting for the asker."),
    Stage.READING: N_("This roundtable has moved on: sources are being read."),
    Stage.BRIEFING: N_("This roundtable has moved on: the Host is drawing the topic brief."),
    Stage.ANSWERING: N_("This roundtable has moved on: the seats are answering."),
    Stage.NO_QUORUM: N_("This roundtable has moved on: too few seats have answered."),
    Stage.INCOMPLETE: N_("This roundtable has moved on: a failed seat needs a decision first."),
    Stage.SEALED: N_("This roundtable has moved on: the answers are still sealed."),
    Stage.OPEN: N_("This roundtable has moved on: it is waiting for the team's next step."),
    Stage.SYNTHESIZING: N_("This roundtable has moved on: the Host is writing the synthesis."),
    Stage.HOST_FAILED: N_("This roundtable has moved on: the synthesis failed."),
    Stage.CONCLUDED: N_("This roundtable has moved on: the synthesis is written."),
    Stage.STOPPED: N_("This roundtable has moved on: it was stopped."),
    Stage.DELETED: N_("This roundtable has moved on: it was deleted."),
}


class Label(NamedTuple):
    text: str  # On a button, and in a terminal's menu.
    key: str  # What chooses it in a terminal's menu.


class Requirement(NamedTuple):
    """Something that must hold for an action besides the stage, and what a person is told if it does not."""

    holds: Callable[[RoundtableState], object]  # Such as a list that must not be empty.
    otherwise: str


def always(table: RoundtableState) -> bool:
    return True


def never(table: RoundtableState) -> bool:
    return False


def during(*stages: Stage) -> Condition:
    return lambda table: table.stage in stages


@dataclass(frozen=True, kw_only=True, eq=False)
class Action(Generic[*Args]):
    """One thing that a person can do to a roundtable, with all of the rules for it."""

    id: str  # Slack's action id. It stands in old threads, so it can never change.
    label: Label | Callable[[RoundtableState], Label]
    transition: Callable[[Roundtable, Person, *Args], None]

    # When the action is accepted, and from whom.
    stages: Collection[Stage] = ANY_STAGE
    requires: Requirement | None = None
    who: Permission = steerers
    once_per_step: bool = False  # Taking it makes all buttons drawn before it stale, so two clicks act once.
    stale: str = ""  # What a person is told if it comes too late. By default, the roundtable's stage.
    while_withdrawn: bool = False  # It is accepted even after the channel message was deleted.
    reopens: bool = False  # It also applies once the roundtable has ended, and then opens it again.
    limited: bool = True  # The model calls that it leads to count toward the spending limits.

    for_imported: bool = False  # It also applies to an imported decision, which has no thread.

    # How it is presented. A form opened earlier may still be accepted when its button is no longer offered.
    offered: Condition = always
    main: Condition = never  # It is an obvious next step, and so gets a button. The others are in the menu.
    warning: Callable[[RoundtableState], str] | None = None  # What the person must confirm first.

    def label_for(self, table: RoundtableState) -> Label:
        """The label as this roundtable shows it, in the current language."""
        label = self.label if isinstance(self.label, Label) else self.label(table)
        return label._replace(text=_(label.text))

    def is_possible(self, table: RoundtableState) -> bool:
        if (table.imported and not self.for_imported) or (table.is_withdrawn and not self.while_withdrawn):
            return False
        return self._fits_stage(table) and (self.requires is None or bool(self.requires.holds(table)))

    def is_offered(self, table: RoundtableState) -> bool:
        return self.is_possible(table) and self.offered(table)

    def permits(self, table: RoundtableState, by: Person) -> bool:
        try:
            self._check_person(table, by)
        except Refusal:
            return False
        return True

    def check(self, table: RoundtableState, by: Person, step: int | None = None) -> None:
        """Raise a `Refusal` unless this person may take the action now. `step` is where they saw the roundtable."""
        self._check_person(table, by)
        if table.is_withdrawn and not self.while_withdrawn:
            sentence = _(
                "This roundtable's channel message was deleted, so nothing was done. "
                "It waits for {asker} to say whether to delete the rest or keep it."
            )
            raise Stale(sentence.format(asker=table.responsible.name))
        overtaken = self.once_per_step and step not in (None, table.step)
        if overtaken or not self._fits_stage(table):
            raise Stale(_(self.stale) if self.stale else _moved_on(table))
        if self.requires and not self.requires.holds(table):
            raise Stale(_(self.requires.otherwise))

    def take(
        self,
        table: Roundtable,
        by: Person,
        *arguments: *Args,
        step: int | None = None,
        overrules_credential_check: bool = False,  # Their text looks like a credential, and they sent it anyway.
    ) -> None:
        """Check the rules, and apply the transition."""
        self.check(table, by, step)
        if overrules_credential_check:
            table.add_record_note(CredentialCheckOverruled(name=by.name), by)
        if self.once_per_step:
            table.step += 1
        if self.reopens and table.stage in ENDED:
            table.reopen()
        self.transition(table, by, *arguments)

    def _check_person(self, table: RoundtableState, by: Person) -> None:
        if table.imported and not self.for_imported:
            raise Refusal(_("This decision was imported. Change its file, and import that again."))
        self.who(table, by)

    def _fits_stage(self, table: RoundtableState) -> bool:
        stage = table.stage
        return (table.stage_if_reopened if self.reopens and stage in ENDED else stage) in self.stages


AnyAction = Action[*tuple[Any, ...]]


def as_asker(action: Action[*Args], seen: RoundtableState, *arguments: *Args) -> Callable[[Roundtable], None]:
    """The transition in which the asker takes an action, on the roundtable as they saw it."""
    return lambda table: action.take(table, seen.asker, *arguments, step=seen.step)


def _moved_on(table: RoundtableState) -> str:
    reason = _(_MOVED_ON[table.stage])
    return f"{reason} {_('See the end of its thread.')}" if table.channel else reason
