"""Why a link could not be fetched. Each cause is one sentence, shown after the link's name."""

from typing import Literal

from bot.core.i18n import N_, _
from bot.core.notices import Notice

HostProblem = Literal["private", "unknown", "unreachable", "certificate", "invalid_answer"]
_HOST_PROBLEMS: dict[HostProblem, str] = {
    "private": N_(
        "It leads to a private address ({host}), which is read only if "
        "allow_hosts under [sources] names that host."
    ),
    "unknown": N_("The host {host} could not be found."),
    "unreachable": N_("The server at {host} could not be reached."),
    "certificate": N_("The server at {host} has a certificate that could not be verified."),
    "invalid_answer": N_("The server at {host} gave no valid answer."),
}


class HostFailed(Notice, kind="unreadable.host"):
    host: str
    problem: HostProblem

    def __str__(self) -> str:
        return _(_HOST_PROBLEMS[self.problem]).format(host=self.host)


class TooSlow(Notice, kind="unreadable.too_slow"):
    seconds: float

    def __str__(self) -> str:
        return _("It took more than {seconds:g} seconds to read.").format(seconds=self.seconds)


class TooManyRedirects(Notice, kind="unreadable.redirects"):
    limit: int

    def __str__(self) -> str:
        return _("It redirects more than {limit} times.").format(limit=self.limit)


class ErrorStatus(Notice, kind="unreadable.status"):
    status: str

    def __str__(self) -> str:
        return _("The server answered {status}.").format(status=self.status)


class UnknownCompression(Notice, kind="unreadable.compression"):
    encoding: str

    def __str__(self) -> str:
        return _("The server sent it in a compression that was not asked for ({encoding}).").format(
            encoding=self.encoding
        )
