"""Who chose what in plain text, and the comparison as a markdown table that fits a phone."""

from collections.abc import Callable, Iterator, Sequence

from bot.core.formatting import clauses, labelled, listing, with_colon
from bot.core.i18n import N_, _
from bot.options.choices import Option, choices_of, choosers, present_choice
from bot.options.models import Assessment
from bot.revisions.notices import Unchanged
from bot.table.models import Status
from bot.table.quotations import with_remarks
from bot.table.roundtable import RoundtableState
from bot.text.sanitize import table_row

MAX_TEXT_COLUMNS = 2  # Beside the column of names, a phone has room for no more.
EMPTY_CELL = "–"  # Slack can reject a table that has an empty cell.
BETWEEN = " · "  # A name may hold a comma.


def named_lines(table: RoundtableState) -> list[tuple[str, str]]:
    """The options and the criteria under their labels, if the asker named any."""
    lists = {_("Options"): table.options, _("Criteria"): table.criteria}
    return [(label, BETWEEN.join(names)) for label, names in lists.items() if names]


def choice_lines(table: RoundtableState, *, with_options: bool = True) -> list[tuple[str, str]]:
    """Each choice that a seat has made, with those seats. The order is the asker's, so that it ranks nothing."""
    return [
        (str(choice), chooser_names(table, seats))
        for choice, seats in choosers(table).items()
        if seats and (with_options or not choice.option)
    ]


def chooser_names(table: RoundtableState, seats: Sequence[str]) -> str:
    return listing(with_remarks(f"@{label}", clauses(_history(table, label))) for label in seats)


def _history(table: RoundtableState, label: str) -> Iterator[str]:
    """A seat's earlier choices, and the round of its present one if a later turn did not repeat that."""
    over = [turn for turn in table.turns if turn.label == label and turn.status is not Status.PENDING]
    if not over[-1].choice:
        yield _("as of round {round}").format(round=max(turn.round for turn in over if turn.choice))
    if earlier := choices_of(table, label)[:-1]:
        yield _("before: {choices}").format(choices=" → ".join(map(str, earlier)))


def unmet_requirement(table: RoundtableState, required: str) -> str:
    """Which seats did not choose this option, and what stands in its place. Empty if every seat chose it."""
    if table.sealed:
        return _("The answers are sealed, so no seat has chosen {option}.").format(option=required)
    revision = table.revisions[-1] if table.revisions else None
    if revision and revision.round is None and not isinstance(revision.problem, Unchanged):
        return _("No seat has read the new version, so none has chosen {option}.").format(option=required)
    others = []
    for who in table.participants:
        turn, choice = table.latest_turn(who.label), present_choice(table, who.label)
        if choice.option != required:
            unanswered = turn.failure.cause if turn and turn.failure else _("no answer")
            others.append(labelled(f"@{who.label}", str(choice if turn in table.answered else unanswered)))
    sentence = _("Not every seat chose {option}. {seats}.")
    return sentence.format(option=required, seats=clauses(others)) if others else ""


def heading(table: RoundtableState) -> str:
    """The comparison's heading, in English."""
    return N_("Options Compared") if table.options else N_("Options Discussed, in the Host's Own Reading")


def comparison_grid(
    table: RoundtableState,
    options: Sequence[Option],
    inline: Callable[[str], str],
    with_seats: Callable[[Assessment], str],
) -> str:
    """A grid if either side of it is short. Otherwise, each option has its criteria in the rows below it."""

    def points(assessments: Sequence[Assessment]) -> str:
        return BETWEEN.join(map(with_seats, assessments))

    def cell(option: Option) -> str:
        """A criterion's cell holds both sides, so it says which is which."""
        sides = {_("For"): option.pros, _("Against"): option.cons}
        text = " ".join(f"*{with_colon(side)}* {points(said)}" for side, said in sides.items() if said)
        return f"**{_('The seats differ.')}** {text}" if option.seats_differ else text

    def row_of(option: Option) -> list[str]:
        if table.criteria:
            return [cell(option.by(criterion)) for criterion in table.criteria]
        return [points(option.pros), points(option.cons)]

    columns = [inline(each) for each in table.criteria] or [_("For"), _("Against")]
    names = [f"**{inline(each.name)}**" for each in options]
    cells = list(map(row_of, options))
    chosen = [
        _("chosen by {seats}").format(seats=inline(chooser_names(table, each.seats))) if each.seats else ""
        for each in options
    ]
    titles = [with_remarks(name, by) for name, by in zip(names, chosen, strict=True)]
    if len(columns) <= MAX_TEXT_COLUMNS:
        rows = [[_("Option"), *columns], *([title, *row] for title, row in zip(titles, cells, strict=True))]
    elif len(options) <= MAX_TEXT_COLUMNS:
        rows = [[_("Criterion"), *titles], *map(list, zip(columns, *cells, strict=True))]
    else:
        rows = [[_("Option"), _("What the seats say")]]
        for name, by, row in zip(names, chosen, cells, strict=True):
            rows += [[name, by], *map(list, zip(columns, row, strict=True))]
    rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(table_row(text or EMPTY_CELL for text in row) for row in rows)
