"""What came of a decision, as markdown for the record and the ADRs."""

from collections.abc import Iterator

from bot.core.domain.team import Decision, Finding, Outcome
from bot.core.formatting import calendar_day
from bot.core.i18n import _
from bot.core.punctuation import labelled
from bot.core.render.decisions import outcome_facts
from bot.core.render.facts import fact_lines
from bot.core.text.markdown import inline
from bot.core.text.typed import typed_block


def outcomes_markdown(decision: Decision) -> Iterator[str]:
    """The outcome that stands, and below it those that it replaced."""
    for age, outcome in enumerate(reversed(decision.outcomes)):
        yield f"**{_('Earlier outcome, since replaced') if age else _('Outcome')}** ({_signature(outcome)})"
        yield typed_block(outcome.text)
        if facts := outcome_facts(outcome):
            yield "\n".join(fact_lines(facts))


def result_markdown(test: str, result: Finding) -> str:
    title = f"**{_('Test result')}** ({_signature(result)})"
    return f"{labelled(title, inline(test))}\n\n{typed_block(result.text)}"


def _signature(written: Outcome | Finding) -> str:
    return f"{inline(written.by.name)}, {calendar_day(written.at)}"
