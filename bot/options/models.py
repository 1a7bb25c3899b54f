"""The options that the asker named, and a seat's choice among them. They are stored, so see `store.formats`."""

from pydantic import BaseModel

from bot.core.i18n import _
from bot.core.value import Value


class Choice(Value):
    """One of the options, or that none of them fits, or with neither, no choice."""

    option: str | None = None  # As the asker wrote it.
    none_fits: bool = False

    def __str__(self) -> str:
        return self.option or (_("None fits") if self.none_fits else _("No choice"))


NONE_FITS = Choice(none_fits=True)
NO_CHOICE = Choice()


class OptionFields(BaseModel):
    """The asker's own words, which are the same for every seat. Both are empty for a plain question."""

    options: tuple[str, ...] = ()
    criteria: tuple[str, ...] = ()
