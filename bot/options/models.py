"""The options that the asker named, a seat's choice, and their comparison. All are stored, so see `store.formats`."""

from pydantic import BaseModel

from bot.core.i18n import _
from bot.core.value import Value
from bot.table.quotations import Point, with_remarks


class Choice(Value):
    """One of the options, or that none of them fits, or with neither, no choice."""

    option: str | None = None  # As the asker wrote it.
    none_fits: bool = False

    def __str__(self) -> str:
        return self.option or (_("None fits") if self.none_fits else _("No choice"))


NONE_FITS = Choice(none_fits=True)
NO_CHOICE = Choice()


class Assessment(Point):
    """One point in the comparison: what some seats say for or against an option."""

    option: str  # The asker's words, or the Host's if the asker named no options.
    criterion: str | None = None
    is_for: bool

    @property
    def subject(self) -> str:
        """Its place in the table, for wherever it is shown on its own."""
        subject = _("For {option}") if self.is_for else _("Against {option}")
        return with_remarks(subject.format(option=self.option), self.criterion or "")


class OptionFields(BaseModel):
    """The asker's own words, which are the same for every seat. Both are empty for a plain question."""

    options: tuple[str, ...] = ()
    criteria: tuple[str, ...] = ()

    @property
    def named_lists(self) -> dict[str, str]:
        """The options and the criteria as parts of a prompt, by title, if the asker named any."""
        lists = {"Options": self.options, "Criteria": self.criteria}
        return {title: "\n".join(names) for title, names in lists.items() if names}
