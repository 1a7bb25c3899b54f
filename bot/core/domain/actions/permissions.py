"""Who may take an action. Each function raises a `Refusal` that says who may, if this person may not."""

from collections.abc import Callable

from bot.core.domain.models import Person
from bot.core.domain.state import RoundtableState
from bot.core.errors import Refusal
from bot.core.i18n import N_, _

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


def deciders(table: RoundtableState, by: Person) -> None:
    if not table.may_decide(by):
        raise Refusal(_("Only the asker, the decision's owner or a workspace admin can do that."))


def testers(table: RoundtableState, by: Person) -> None:
    named = [table.decision.owner, table.decision.test_runner] if table.decision else []
    if not (by.admin or table.acts_as_asker(by) or by.id in (each.id for each in named)):
        raise Refusal(_("Only the tester, the decision's owner, the asker or a workspace admin can do that."))


def deleters(table: RoundtableState, by: Person) -> None:
    named = table.client.responsible if table.client else None
    if not by.admin and by.id != (named or table.asker).id:
        raise Refusal(_("Only the asker or a workspace admin can delete a roundtable."))
