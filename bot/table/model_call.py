"""A model call: the prompt, and the answer or the failure that it ends with."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Self

from bot.core.i18n import N_, _
from bot.core.notice import AnyNotice
from bot.core.value import Value
from bot.text.markdown import Citation

HOST = "Host"  # The label of the Host's calls, whichever seat's model makes them. No seat can have it.
NOT_ITEMIZED = ""  # The label of what a roundtable of an earlier format spent outside its turns.


@dataclass(frozen=True, kw_only=True)
class Prompt:
    """All that a model is given for one call. It is never stored."""

    system: str
    user: str
    # A strict JSON Schema for the answer: every field required, every object closed, and no unions or
    # defaults. Not every provider enforces one, so describe the form in the prompt too, and parse loosely.
    schema: Mapping[str, Any] | None = None
    # Pictures as data URLs. They are sent only to a model for which `Models.sees_pictures` is true.
    images: tuple[str, ...] = field(default=(), repr=False)
    # The start of `user`, if a later call is likely to repeat it. Providers charge extra to cache it.
    cached_prefix: str = field(default="", repr=False)
    is_simple: bool = False  # It only compares texts, so the model is asked for its lowest reasoning effort.

    def __post_init__(self) -> None:
        if not self.user.startswith(self.cached_prefix):
            raise ValueError("The cached prefix must be the start of the user message.")

    def __str__(self) -> str:
        return f"{self.system}\n\n{self.user}"

    @property
    def text_bytes(self) -> int:
        return len(str(self).encode(errors="replace"))


class Answer(Value):
    """What a seat said, without its hidden reasoning."""

    text: str
    seconds: float | None = None
    cost_usd: float | None = None  # None means that the cost is unknown, not that the call was free.
    cost_is_estimate: bool = False  # A part of the cost is a guess, such as that of an attempt that was lost.
    truncated: bool = False  # Whether the answer hit a length limit.
    truncation_is_guess: bool = False  # Its tokens equal the limit, but the provider reported no cut.
    citations: tuple[Citation, ...] = ()  # The links from the provider's own search.
    quotations_not_found: tuple[str, ...] = ()  # What it quotes that is nowhere in what it was given.
    searched: tuple[str, ...] = ()  # Where the provider searched: "the web", "X" or both.
    pictures_left_out: int = 0  # How many of the prompt's pictures, the last ones, the model did not take.
    model: str | None = None  # The model that answered, if the provider named it. An alias is resolved here.
    input_tokens: int | None = None  # As the provider counted them, cached tokens included.
    output_tokens: int | None = None  # As the provider counted them, reasoning included.


class Cause(StrEnum):
    """Why a turn has no answer.

    `cause.value` is stored, labels metrics and is sent by guests, so it never changes. `str(cause)` is the
    wording for people, in the current language.
    """

    BAD_KEY = N_("bad key")
    NO_CREDIT = N_("no credit")
    UNKNOWN_MODEL = N_("unknown model")
    RATE_LIMIT = N_("rate limit")
    OVER_BUDGET = N_("over budget")
    TIMEOUT = N_("timeout")
    TOO_LONG = N_("input too long")
    EMPTY = N_("empty answer")
    REFUSED = N_("refused")
    CUT_OFF = N_("cut off")
    UNREACHABLE = N_("unreachable")
    PROVIDER_ERROR = N_("provider error")
    BAD_REQUEST = N_("request rejected")
    NO_SEARCH = N_("did not search")
    HANDED_BACK = N_("handed back")
    SKIPPED = N_("skipped")
    STOPPED = N_("stopped")

    def __str__(self) -> str:
        return _(self.value)


class Failure(Value):
    """A call or a turn that ended without an answer."""

    cause: Cause
    detail: AnyNotice | None = None  # What happened, and what to do about it. It never holds a key.
    cost_usd: float | None = None  # What the failed call cost.
    cost_is_estimate: bool = False

    def __str__(self) -> str:
        if self.detail is None:
            return str(self.cause)
        return _("{cause}: {detail}").format(cause=self.cause, detail=self.detail)


class Charge(Value):
    """What one call cost. A write that is tried again knows it by its id, and so counts it once."""

    id: str
    label: str  # The participant that was called, or `HOST`.
    usd: float | None  # None if its price is not known.
    is_estimate: bool = False


class Cost(Value):
    """The sum of some charges."""

    usd: float = 0
    is_estimate: bool = False
    unpriced_calls: int = 0  # They are not in `usd`.

    @classmethod
    def of(cls, charges: Iterable[Charge]) -> Self:
        charges = list(charges)
        return cls(
            usd=sum(each.usd or 0 for each in charges),
            is_estimate=any(each.is_estimate for each in charges),
            unpriced_calls=sum(each.usd is None for each in charges),
        )

    def __add__(self, other: "Cost") -> "Cost":
        """The sum is exact to the millionth of a dollar, in which the spending is counted."""
        return Cost(
            usd=round(self.usd + other.usd, 6),
            is_estimate=self.is_estimate or other.is_estimate,
            unpriced_calls=self.unpriced_calls + other.unpriced_calls,
        )

    def __bool__(self) -> bool:
        return bool(self.usd or self.unpriced_calls)
