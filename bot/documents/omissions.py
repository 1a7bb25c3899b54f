"""A count of what a file reader passed over, kept while it reads."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from bot.core.notices import Notice
from bot.core.notices.sources import HiddenText, LeftOut, NotSent, Part


@dataclass
class Omissions:
    """The parts of one document that the seats will not get."""

    parts: Counter[Part] = field(default_factory=Counter)
    hidden_text: bool = False

    def hide(self, text: str) -> None:
        """Record that this text was left out because a person would not see it."""
        self.hidden_text = self.hidden_text or bool(text.strip())

    def notes(self, to_confirm: Collection[Part] = ()) -> tuple[Notice, ...]:
        """The notes only inform, except those on the parts in `to_confirm`."""
        counted = (
            (LeftOut if part in to_confirm else NotSent)(part=part, count=count)
            for part, count in self.parts.items()
            if count
        )
        return (*counted, *[HiddenText()] * self.hidden_text)
