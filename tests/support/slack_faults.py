"""What can go wrong with the Slack stand-in on demand."""

from collections.abc import Callable
from dataclasses import dataclass, field

from bot.sandbox.slack.api import SlackError
from bot.sandbox.slack.reading import Json
from tests.support.slack_rates import RateLimited

SHARE_DELAY_S = 0.02

When = Callable[[Json], object] | None


class ServerError(SlackError):
    def __init__(self) -> None:
        super().__init__("http_500")


@dataclass
class Fault:
    method: str
    times: int = 1
    when: When = None
    error: SlackError | None = None
    delay: float = 0
    lose_response: bool = False


@dataclass
class Faults:
    """The faults that the stand-in is to show. There are none unless a test sets them.

    Each fault hits the next `times` calls of a method, or only those whose arguments satisfy `when`.

    `response_url` and `upload` (the raw POST of a file) count as methods.
    """

    uploads_off: bool = False
    reject_markdown: bool = False
    doubles_over: int | None = None  # A post whose `text` has more characters than this appears twice.
    keep_custom_names: bool = False  # A message under a custom name cannot be deleted.
    ignore_response_thread: bool = False  # A private answer through a `response_url` shows in the channel.
    file_stubs_in_forms: bool = False  # A form gives only a file's id, as a Slack Connect message does.
    short_pages: bool = False  # Lists come in pages of two, with an empty page after each.
    share_delay_s: float = SHARE_DELAY_S
    lost_shares: int = 0  # This many uploads succeed and are never shared.
    repeats: int = 0
    pending: list[Fault] = field(default_factory=list)

    def take(self, method: str, args: Json) -> Fault | None:
        for fault in self.pending:
            if fault.times > 0 and fault.method == method and (not fault.when or fault.when(args)):
                fault.times -= 1
                return fault
        return None

    def rate_limit(self, method: str, times: int = 1, *, retry_after: int = 1, when: When = None) -> None:
        self.pending.append(Fault(method, times, when, RateLimited(retry_after)))

    def server_error(self, method: str, times: int = 1, *, when: When = None) -> None:
        self.pending.append(Fault(method, times, when, ServerError()))

    def error(self, method: str, code: str, times: int = 1, *, when: When = None) -> None:
        self.pending.append(Fault(method, times, when, SlackError(code)))

    def delay(self, method: str, seconds: float, times: int = 1, *, when: When = None) -> None:
        self.pending.append(Fault(method, times, when, delay=seconds))

    def lose_response(
        self, method: str, times: int = 1, *, lands_after: float = 0, when: When = None
    ) -> None:
        """The connection breaks, yet the call takes effect: at once, or `lands_after` seconds later."""
        self.pending.append(Fault(method, times, when, delay=lands_after, lose_response=True))

    def deliver_twice(self, times: int = 1) -> None:
        """The next event, command, click or submission reaches the app twice."""
        self.repeats += times

    def clear(self) -> None:
        self.uploads_off = self.reject_markdown = self.file_stubs_in_forms = False
        self.keep_custom_names = self.ignore_response_thread = self.short_pages = False
        self.share_delay_s = SHARE_DELAY_S
        self.repeats = self.lost_shares = 0
        self.pending.clear()
