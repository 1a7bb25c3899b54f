"""Why a source could not be read. Each cause is one sentence, shown after the source's name."""

from typing import Literal

from bot.core.i18n import N_, _
from bot.core.notices import Notice

Reason = Literal[
    "empty",
    "binary",
    "image",
    "archive",
    "old_office",
    "other_format",
    "encrypted",
    "encrypted_pdf",
    "damaged",
    "damaged_office",
    "damaged_pdf",
    "scan",
    "only_pictures",
    "memory",
    "invalid_link",
    "not_http",
    "sign_in",
    "forbidden",
    "needs_scripts",
    "connection_broke",
    "arrived_damaged",
]
_REASONS: dict[Reason, str] = {
    "empty": N_("It is empty."),
    "binary": N_("It is not text, nor a document or picture in a format that can be read."),
    "image": N_("It is in a picture format that cannot be read, so save it as PNG or JPEG and upload that."),
    "archive": N_("It is an archive, so unpack it and upload the files that matter."),
    "old_office": N_("It is in an old Office format, so save it as .docx, .xlsx or PDF and upload that."),
    "other_format": N_("Its format cannot be read, so save it as .docx, .xlsx or PDF and upload that."),
    "encrypted": N_("It is encrypted, so save a copy without the password and upload that."),
    "encrypted_pdf": N_("It is an encrypted PDF, so save a copy without the password and upload that."),
    "damaged": N_("It is too complex or too damaged to read."),
    "damaged_office": N_("It is a damaged Office or zip file, so save it again and upload that."),
    "damaged_pdf": N_("It is a damaged PDF, so export it again and upload that."),
    "scan": N_("It is a PDF in which no text could be found, so upload its pages as pictures."),
    "only_pictures": N_("It is a Word document with pictures but no text."),
    "memory": N_("It takes too much memory to read, so upload only the part that matters."),
    "invalid_link": N_("It is not a valid link."),
    "not_http": N_("Only http and https links can be read."),
    "sign_in": N_("It is behind a sign-in, so export it and upload the file instead."),
    "forbidden": N_("It needs a sign-in or turns bots away, so export it and upload the file instead."),
    "needs_scripts": N_(
        "It shows its text only in a browser with JavaScript, so save it as PDF and upload that."
    ),
    "connection_broke": N_("The connection broke before all of it had arrived."),
    "arrived_damaged": N_("It arrived damaged."),
}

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


class CannotRead(Notice, kind="unreadable.reason"):
    """A cause that needs no values to explain it."""

    reason: Reason

    def __str__(self) -> str:
        return _(_REASONS[self.reason])


class HostFailed(Notice, kind="unreadable.host"):
    host: str
    problem: HostProblem

    def __str__(self) -> str:
        return _(_HOST_PROBLEMS[self.problem]).format(host=self.host)


class TooLarge(Notice, kind="unreadable.too_large"):
    megabytes: int

    def __str__(self) -> str:
        return _("It holds more than {megabytes} MB, so upload only the part that matters.").format(
            megabytes=self.megabytes
        )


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


class NoProcess(Notice, kind="unreadable.no_process"):
    error: str

    def __str__(self) -> str:
        return _("The bot could not start a process to read it ({error}).").format(error=self.error)
