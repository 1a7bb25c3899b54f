"""A guest's messages, derived from the material that an API seat would get in the same turn."""

from bot.core.domain.models import Turn
from bot.core.domain.roundtable import Roundtable
from bot.core.i18n import ENGLISH
from bot.core.prompts.seat import TurnMaterial
from bot.mailbox.convention import (
    GROUP_PREFIX,
    INSTRUCTIONS,
    MAX_GROUP_MESSAGES,
    NO_ROLE,
    PICTURE,
    Control,
    address_of,
)

FIRST_REQUEST = "Read the group, and answer the User Question in its packet, as the packet's constraints ask."


def control_message(table: Roundtable, turn: Turn, material: TurnMaterial) -> Control:
    participant = table.participant(turn.label)
    return Control(
        task=table.id,
        round=str(turn.round),
        group=GROUP_PREFIX + table.id,
        person=address_of(participant.seat),
        role=participant.role or NO_ROLE,
        request=material.request or FIRST_REQUEST,
        locale=None if table.locale == ENGLISH else table.locale,
    )


def group_messages(material: TurnMaterial, pictures: int = 0) -> list[tuple[str, str]]:
    """The subject and body of each message. The pictures come right after the packet, each in its own.

    A guest reads at most `MAX_GROUP_MESSAGES`, so in a very long round the last answers share one message.
    """
    opening = [(INSTRUCTIONS, material.system), ("packet", material.packet)]
    opening += [(PICTURE, f"Picture {number} of {pictures}") for number in range(1, pictures + 1)]
    closing = [("request", material.request)] if material.request else []
    # One place is for the shared message, and one read is for the `no_message` that ends the group.
    separate = MAX_GROUP_MESSAGES - len(opening) - len(closing) - 2
    answers = [("answer", text) for text in material.carried[:separate]]
    if rest := material.carried[separate:]:
        answers.append(("answers", "\n\n".join(rest)))
    return [*opening, *answers, *closing]
