"""A list of named facts as markdown, for the record and the ADRs."""

from collections.abc import Mapping

from bot.core.punctuation import with_colon
from bot.core.text.markdown import inline


def fact_lines(facts: Mapping[str, str]) -> list[str]:
    """One list item for each fact that has a value."""
    return [f"- **{with_colon(inline(name))}** {inline(value)}" for name, value in facts.items() if value]
