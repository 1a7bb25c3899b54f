"""The two kinds of words in a synthesis: a seat's own, and the Host's. They are stored, and never mixed."""

from collections.abc import Callable, Mapping
from typing import Literal

from bot.core.formatting import labels
from bot.core.i18n import _, ngettext
from bot.core.value import Value

SEATS_IN_AN_AGREEMENT = 2

# How a verdict was found: a label announced it, the Host or the seat named it, or none of these.
# Formats 1 and 2 took an answer's opening sentence, whatever it said.
VerdictOrigin = Literal["label", "host", "seat", "none", "opening"]


class VerdictSentence(Value):
    """The verdict that an answer announces, without markup."""

    text: str  # Empty if it is too long to keep. It is then linked to, because a cut could drop its "not".
    offset: int
    origin: VerdictOrigin = "label"


class Quotation(Value):
    """Whole sentences from one answer, without markup. Code takes them from the answer as it was written."""

    label: str
    turn: int
    round: int
    offset: int  # Where it starts in the answer, which tells the message that holds it.
    text: str  # Empty if the passage is too long to repeat.
    letters: Mapping[str, str] = {}  # The labels of the seats that it names by their letters.


class Statement(Value):
    """A part of a synthesis that says something about seats, which those seats may dispute."""

    disputed_by: tuple[str, ...] = ()

    @property
    def credited(self) -> tuple[str, ...]:
        """The labels of the seats that it says something about."""
        raise NotImplementedError


class HostText(Statement):
    """Free text by the Host. Show it with `str`, which adds what a reader must know before trusting it."""

    text: str = ""
    names: tuple[str, ...] = ()  # The seats that it names without a quotation from them.
    letters: Mapping[str, str] = {}  # The labels of the seats that it names by their letters.
    unchecked: bool = False  # It is prose that the Host wrote in place of the form.
    address_left_out: bool = False  # It held an address that the Host had not been given.
    too_long: bool = False  # Only in a headline: its first sentence does not fit, so `text` is empty.

    @property
    def credited(self) -> tuple[str, ...]:
        return self.names

    @property
    def omissions(self) -> list[str]:
        return [_("an address that the Host was not given is left out")] if self.address_left_out else []

    def __bool__(self) -> bool:
        return bool(self.text) or self.too_long

    def __str__(self) -> str:
        text = _("a passage too long to repeat here") if self.too_long else self.text
        if self.unchecked:
            text = _("(unchecked) {text}").format(text=text)
        elif self.names:
            text = _("The Host's own reading: {text}").format(text=text)
        return with_remarks(text, *self.omissions, letter_key(self.letters), dispute_remark(self.disputed_by))


class Point(Statement):
    """A claim in the Host's words, with a quotation from each seat that is credited with it."""

    text: HostText
    evidence: HostText = HostText()  # Only before format 3, where the Host gave a side's reason apart.
    support: tuple[Quotation, ...]
    after_round: bool = False
    overclaimed: bool = False  # The Host credited more seats than it could quote.

    @property
    def credited(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(quotation.label for quotation in self.support))

    @property
    def holders(self) -> tuple[str, ...]:
        """The credited seats that do not dispute it."""
        return tuple(label for label in self.credited if label not in self.disputed_by)

    @property
    def is_agreed(self) -> bool:
        return len(self.holders) >= SEATS_IN_AN_AGREEMENT


def with_remarks(text: str, *remarks: str) -> str:
    """The text, and in brackets each remark that is not empty."""
    return " ".join([text, *(f"({remark})" for remark in remarks if remark)])


def letter_key(letters: Mapping[str, str]) -> str:
    """Who these letters stand for, as in "Seat A is @GPT"."""
    return ", ".join(
        _("Seat {letter} is @{label}").format(letter=letter, label=label)
        for letter, label in sorted(letters.items())
    )


def dispute_remark(disputed_by: tuple[str, ...]) -> str:
    """What a dispute is about: the Host's report of a seat. "Disputed" alone would read as disagreement."""
    sentence = ngettext(
        "{seats} says that the Host misreported it",
        "{seats} say that the Host misreported them",
        len(disputed_by),
    )
    return sentence.format(seats=labels(disputed_by)) if disputed_by else ""


Address = Callable[[Quotation], str | None]  # Gives the link to the place where a quotation stands.
