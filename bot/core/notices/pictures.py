"""Who agreed to send pictures, and how they reached the seats."""

from typing import Literal

from bot.core.formatting import labels
from bot.core.i18n import N_, _
from bot.core.notices import Notice
from bot.core.notices.steering import ByPerson
from bot.core.punctuation import labelled
from bot.core.stored_text import source_name

# How the pictures reached a seat. A guest is "offered" them, and a paste seat has them "linked".
PictureAccess = Literal["seen", "text", "offered", "linked", "earlier", "later"]
_ACCESS_SENTENCES: dict[PictureAccess, str] = {
    "seen": N_("The pictures were seen by {seats}."),
    "text": N_("Only the pictures' recognised text reached {seats}."),
    "offered": N_("The pictures were sent to {seats}, but nobody can check that a guest looked."),
    "linked": N_("Whoever pasted for {seats} had links to the pictures, and may not have attached them."),
    "earlier": N_("The pictures came after the last answer from {seats}."),
    "later": N_("The pictures were taken out before they reached {seats}."),
}


class PicturesRequested(ByPerson, kind="picture.requested"):
    def __str__(self) -> str:
        return _("{name} agreed to send the pictures inside the documents.").format(name=self.name)


class UncheckedPicturesAllowed(ByPerson, kind="picture.unchecked_allowed"):
    def __str__(self) -> str:
        return _("{name} sent pictures that were not checked for secrets.").format(name=self.name)


class PicturesDiffered(Notice, kind="picture.differed"):
    """Some seats may not have seen what others saw."""

    seats: dict[PictureAccess, tuple[str, ...]]
    name: str = ""  # The source whose pictures are meant. Empty if it holds for all of them.

    def __str__(self) -> str:
        present = (access for access in _ACCESS_SENTENCES if access in self.seats)
        text = " ".join(
            _(_ACCESS_SENTENCES[access]).format(seats=labels(self.seats[access])) for access in present
        )
        return labelled(source_name(self.name), text) if self.name else text
