"""One line of the doctor's report."""

from dataclasses import dataclass
from typing import Literal

from rich.text import Text

from bot.terminal.text import styled

Verdict = Literal["ok", "note", "FAIL"]

SUBJECT_WIDTH = 14

_COLOURS = {"ok": "green", "note": "yellow", "FAIL": "bold red"}


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    subject: str
    detail: str  # For a failure, the cause and how to mend it.

    @property
    def line(self) -> Text:
        return Text.assemble(
            styled(f"{self.verdict:6}", _COLOURS[self.verdict]),
            styled(f"{self.subject:{SUBJECT_WIDTH}} ", "bold"),
            styled(self.detail),
        )
