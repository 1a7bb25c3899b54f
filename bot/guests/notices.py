"""Why a guest's turn ended without an answer."""

from bot.core.formatting import integer
from bot.core.i18n import _
from bot.core.notice import Notice


class GuestReason(Notice, kind="guest.reason"):
    """The reason that a guest gave for handing its turn back, in the guest's own words."""

    text: str

    def __str__(self) -> str:
        return self.text


class GuestTokenNotSet(Notice, kind="guest.token_not_set"):
    variable: str

    def __str__(self) -> str:
        return _("{variable} is not set on the server, so this guest cannot sign in.").format(
            variable=self.variable
        )


class GuestNotAllowed(Notice, kind="guest.not_allowed"):
    def __str__(self) -> str:
        return _("It is no longer allowed in this channel.")


class CommandNotStarted(Notice, kind="guest.command_not_started"):
    reason: str  # The operating system's words.

    def __str__(self) -> str:
        return _("The guest's command did not start: {reason}.").format(reason=self.reason)


class CommandTimedOut(Notice, kind="guest.command_timed_out"):
    seconds: float

    def __str__(self) -> str:
        return _("The guest's command was stopped after {seconds} s.").format(seconds=f"{self.seconds:g}")


class CommandWroteTooMuch(Notice, kind="guest.command_wrote_too_much"):
    max_bytes: int

    def __str__(self) -> str:
        return _("The guest's command wrote over {number} bytes, and was stopped.").format(
            number=integer(self.max_bytes)
        )


class CommandKilled(Notice, kind="guest.command_killed"):
    signal: int

    def __str__(self) -> str:
        return _("The guest's command was ended by signal {signal}; its participant's log says more.").format(
            signal=self.signal
        )


class CommandFailed(Notice, kind="guest.command_failed"):
    status: int

    def __str__(self) -> str:
        return _("The guest's command exited with status {status}; its participant's log says more.").format(
            status=self.status
        )


class CommandPrintedNothing(Notice, kind="guest.command_printed_nothing"):
    def __str__(self) -> str:
        return _("The guest's command printed no answer.")
