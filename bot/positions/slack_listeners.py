"""Opening and reading the forms for a position and an invitation."""

import asyncio

from bot.core.errors import Refusal
from bot.core.formatting import listing
from bot.core.i18n import _
from bot.positions.rules import ADD_POSITION, INVITE, NewPosition
from bot.positions.slack_views import FOR_HOST, choice_values, invitation_form, position_form
from bot.slack.listeners.interaction import ActionForm, Interaction, showing
from bot.slack.views.form_fields import Submission
from bot.table.models import Person
from bot.table.public_view import PublicRoundtable
from bot.table.roundtable import Roundtable


async def _show_position(act: Interaction, table: Roundtable) -> None:
    await act.open(position_form(PublicRoundtable.of(table), table.position_of(act.user_id)))


async def _read_position(act: Interaction, form: Submission) -> NewPosition:
    return NewPosition(
        choice=choice_values(await act.table()).get(form.choice("choice") or ""),
        view=form.text("view"),
        reason=form.text("reason"),
        for_host=act.ref.key == FOR_HOST,
    )


async def _read_invitation(act: Interaction, form: Submission) -> list[Person]:
    """Slack tells only a channel's members of a mention, even if the channel is public."""
    directory, table = act.space.directory, await act.table()
    assert table.channel
    people = await asyncio.gather(*map(directory.person, form.users("people")))
    if apps := [each.name for each in people if each.is_app]:
        raise Refusal(_("An app cannot state a position. Take out {names}.").format(names=listing(apps)))
    members = await directory.members(table.channel.id)
    if absent := [each.name for each in people if each.id not in members]:
        problem = _(
            "I can only tell members of this channel. Add {names} to it first, or take them out here."
        )
        raise Refusal(problem.format(names=listing(absent)))
    return people


FORMS = [
    ActionForm("position", ADD_POSITION, _show_position, _read_position, on_home=True),
    ActionForm("invite", INVITE, showing(invitation_form), _read_invitation),
]
