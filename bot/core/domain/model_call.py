"""How a model call ends: with an answer, or with a failure whose cause a person can act on."""

from enum import StrEnum

from bot.core.value import Value


class Citation(Value):
    url: str
    title: str = ""


class Answer(Value):
    """What a seat said, without its hidden reasoning."""

    text: str
    seconds: float | None = None
    cost_usd: float | None = None  # Unknown is not zero.
    truncated: bool = False  # It hit a length limit.
    citations: tuple[Citation, ...] = ()  # From the provider's own search.
    searched: tuple[str, ...] = ()  # Where it searched, such as "the web" or "X".


class Cause(StrEnum):
    """Why a turn has no answer. The values are stored, and shown to people as they stand."""

    BAD_KEY = "bad key"
    NO_CREDIT = "no credit"
    UNKNOWN_MODEL = "unknown model"
    RATE_LIMIT = "rate limit"
    TIMEOUT = "timeout"
    TOO_LONG = "input too long"
    EMPTY = "empty answer"
    REFUSED = "refused"
    CUT_OFF = "cut off"
    UNREACHABLE = "unreachable"
    PROVIDER_ERROR = "provider error"
    BAD_REQUEST = "request rejected"
    NO_SEARCH = "did not search"
    HANDED_BACK = "handed back"
    SKIPPED = "skipped"
    STOPPED = "stopped"


class Failure(Value):
    cause: Cause
    detail: str = ""  # One plain sentence. Never holds a key.
    cost_usd: float | None = None  # Set when the provider answered, and so charged, all the same.

    def __str__(self) -> str:
        return f"{self.cause}: {self.detail}" if self.detail else str(self.cause)


class Prompt(Value):
    """All that a model is given for one call."""

    system: str
    user: str

    def __str__(self) -> str:
        return f"{self.system}\n\n{self.user}"
