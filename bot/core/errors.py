"""Errors that are meant for a person, and are shown without a traceback."""

from bot.core.i18n import _


class Refusal(Exception):
    """What someone asked for cannot be done. The message names the cause and what to do instead."""


class SetupError(Exception):
    """The program cannot run as it is set up. The message names the cause and how to mend it."""


class Stale(Refusal):
    """The roundtable has moved on since this button or form was drawn."""


class NewerFormat(Refusal):
    """A stored value was written by a later release, which alone can read it."""

    def __init__(self) -> None:
        super().__init__(
            _("This roundtable was stored by a newer version of Roundtable. Upgrade to open it.")
        )


class OverLimit(Refusal):
    """A budget or a rate is used up. `limit` is the name of the setting.

    `retry_at` is a Unix time, or None if waiting would not help.
    """

    def __init__(self, message: str, *, limit: str, retry_at: float | None) -> None:
        super().__init__(message)
        self.limit = limit
        self.retry_at = retry_at
