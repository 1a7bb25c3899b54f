"""App Home and `/roundtable list`."""

from bot.slack.listeners.interaction import Interaction


async def show_list(act: Interaction) -> None:
    raise NotImplementedError
