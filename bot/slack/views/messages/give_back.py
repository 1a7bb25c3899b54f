"""Giving a person back what they typed, when it could not be used, so that they need not type it again."""

from bot.core.i18n import _
from bot.slack.client.api import Json
from bot.slack.views.blocks import section
from bot.slack.views.text import literal


def given_back(reason: str, *typed: str) -> list[list[Json]]:
    """The blocks of one or more messages: the `reason`, which is mrkdwn, and then every text whole."""
    first, *rest = [blocks for text in typed for blocks in literal(text)] or [[]]
    lead = f"{reason}\n{_('Here is what you wrote:')}" if first else reason
    return [[section(lead), *first], *rest]
