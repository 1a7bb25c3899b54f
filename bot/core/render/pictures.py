"""Which seats saw the pictures, in words."""

from bot.core.domain.models import Turn
from bot.core.domain.pictures import keys_for
from bot.core.domain.state import RoundtableState
from bot.core.i18n import ngettext
from bot.core.notices.pictures import PictureAccess


def picture_access(table: RoundtableState, turn: Turn) -> PictureAccess:
    """How the pictures reached an answered turn."""
    if turn.pasted_by:
        return "linked"
    if table.participant(turn.label).route == "mailbox":
        return "offered"
    return "seen" if turn.saw_pictures else "text"


def picture_facts(table: RoundtableState, turn: Turn) -> list[str]:
    """What the small line under an answer says about pictures. It is nothing if the turn had none."""
    if not (n := len(keys_for(table, turn.round))):
        return []
    wording: dict[PictureAccess, str] = {
        "seen": ngettext("saw the picture", "saw all {count} pictures", n),
        "text": ngettext(
            "got only the picture's recognised text", "got only the recognised text of {count} pictures", n
        ),
        "offered": ngettext("was sent the picture", "was sent all {count} pictures", n),
        "linked": ngettext("had a link to the picture", "had links to the {count} pictures", n),
    }
    return [wording[picture_access(table, turn)].format(count=n)]
