"""Why a guest's turn ended without an answer."""

from bot.core.formatting import integer
from bot.core.i18n import N_, _
from bot.core.notice import Notice


class GuestReason(Notice, kind="guest.reason"):
    """The reason that a guest gave for handing its turn back, in the guest's own words."""

    text: str

    def __str__(self) -> str:
        return self.text


class GuestTokenNotSet(Notice, kind="guest.token_not_set"):
    variable: str
    template = N_("{variable} is not set on the server, so this guest cannot sign in.")


GuestNotAllowed = Notice.declare("guest.not_allowed", N_("It is no longer allowed in this channel."))


class CommandNotStarted(Notice, kind="guest.command_not_started"):
    reason: str  # The operating system's words.
    template = N_("The guest's command did not start: {reason}.")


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
    template = N_("The guest's command was ended by signal {signal}; its participant's log says more.")


class CommandFailed(Notice, kind="guest.command_failed"):
    status: int
    template = N_("The guest's command exited with status {status}; its participant's log says more.")


CommandPrintedNothing = Notice.declare(
    "guest.command_printed_nothing", N_("The guest's command printed no answer.")
)
