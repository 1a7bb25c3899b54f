"""Writes out a page: its lines in reading order, with each table at the place where it starts."""

from collections.abc import Sequence

from bot.documents import notation
from bot.documents.layout.columns import aligned_tables
from bot.documents.layout.grids import ruled_tables
from bot.documents.layout.runs import Box, Phrase, Run, phrases_of


def page_text(runs: Sequence[Run], rules: Sequence[Box] = ()) -> str:
    """The text of runs that are given in reading order. `rules` are the straight lines drawn on the page."""
    phrases = phrases_of(runs, [rule for rule in rules if rule.height > rule.width])
    table_of = {phrase: table for table in ruled_tables(phrases, rules) for phrase in table.phrases}
    free = [phrase for phrase in phrases if phrase not in table_of]
    table_of |= {phrase: table for table in aligned_tables(free) for phrase in table.phrases}

    lines: list[str] = []
    written: set[int] = set()
    previous: Phrase | None = None
    for phrase in phrases:
        if table := table_of.get(phrase):
            if id(table) not in written:
                written.add(id(table))
                lines.append(notation.table(table.rows))
        elif previous and previous.main.shares_line_with(phrase.main):
            lines[-1] += f" {phrase.text}"
        else:
            lines.append(phrase.text)
        previous = None if table else phrase
    return "\n".join(lines)
