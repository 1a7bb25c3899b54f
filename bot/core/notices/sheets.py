"""What was left out of a spreadsheet or a table. Each note is shown after the source's name."""

from typing import Literal

from bot.core.i18n import N_, _, ngettext
from bot.core.notices.sources import SourceNote
from bot.core.punctuation import in_quotes

Doubt = Literal["decimal mark", "mixed marks", "mixed units", "mixed values", "date order"]
_DOUBTS: dict[Doubt, str] = {
    "decimal mark": N_("no statistics for {columns}, where a mark may stand for decimals or for thousands"),
    "mixed marks": N_("no statistics for {columns}, where decimal points and decimal commas are mixed"),
    "mixed units": N_("no statistics for {columns}, where units or currencies are mixed"),
    "mixed values": N_("no statistics for {columns}, where numbers and words are mixed"),
    "date order": N_("no date range for {columns}, where day and month could be either way round"),
}


class HiddenCells(SourceNote, kind="sheet.hidden"):
    """Hidden rows, columns or single cells. Only those that hold something are counted."""

    part: Literal["row", "column", "cell"]
    count: int

    def __str__(self) -> str:
        n = self.count
        return {
            "row": ngettext("{count} hidden row left out", "{count} hidden rows left out", n),
            "column": ngettext("{count} hidden column left out", "{count} hidden columns left out", n),
            "cell": ngettext("{count} invisible cell left out", "{count} invisible cells left out", n),
        }[self.part].format(count=n)


class PlaceholderResults(SourceNote, kind="sheet.placeholder_results"):
    count: int

    def __str__(self) -> str:
        return ngettext(
            "{count} formula was never calculated, so its placeholder result is left out",
            "{count} formulas were never calculated, so their placeholder results are left out",
            self.count,
        ).format(count=self.count)


class ControlsLeftOut(SourceNote, kind="sheet.controls_left_out"):
    count: int

    def __str__(self) -> str:
        return ngettext(
            "{count} form control or text box left out",
            "{count} form controls or text boxes left out",
            self.count,
        ).format(count=self.count)


class ConditionalFormatsIgnored(SourceNote, kind="sheet.conditional_formats"):
    def __str__(self) -> str:
        return _("icons, sparklines and other formatting that follows a rule are not shown")


class TableSampled(SourceNote, kind="table.sampled"):
    needs_confirmation = True

    sheet: str = ""
    rows: int
    sent: int

    def __str__(self) -> str:
        if self.sheet:
            wording = _(
                "sheet “{sheet}” is too large to send, so the seats get its header, statistics for its columns, "
                "and {sent:,} of its {rows:,} rows, drawn evenly"
            )
        else:
            wording = _(
                "the table is too large to send, so the seats get its header, statistics for its columns, "
                "and {sent:,} of its {rows:,} rows, drawn evenly"
            )
        return wording.format(sheet=self.sheet, sent=self.sent, rows=self.rows)


class StatisticAmbiguous(SourceNote, kind="table.statistic_ambiguous"):
    columns: tuple[str, ...]
    doubt: Doubt

    def __str__(self) -> str:
        return _(_DOUBTS[self.doubt]).format(columns=", ".join(in_quotes(name) for name in self.columns))


class RowsMisaligned(SourceNote, kind="table.rows_misaligned"):
    count: int

    def __str__(self) -> str:
        return ngettext(
            "{count:,} row has more fields than the header, and is left out of the statistics",
            "{count:,} rows have more fields than the header, and are left out of the statistics",
            self.count,
        ).format(count=self.count)


class TableMisaligned(SourceNote, kind="table.misaligned"):
    """So many rows have a separator inside a value that no column can be trusted."""

    def __str__(self) -> str:
        return _("no statistics after all, because many rows have more fields than the header")


class StatisticsWithoutRoom(SourceNote, kind="table.statistics_without_room"):
    count: int

    def __str__(self) -> str:
        return ngettext(
            "no room for the statistics of {count} column",
            "no room for the statistics of {count} columns",
            self.count,
        ).format(count=self.count)


class SheetCut(SourceNote, kind="table.sheet_cut"):
    needs_confirmation = True

    sheet: str

    def __str__(self) -> str:
        return _("sheet “{sheet}” is cut short for lack of room").format(sheet=self.sheet)
