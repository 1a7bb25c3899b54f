"""One line of the doctor's report."""

from dataclasses import dataclass
from typing import Literal

from rich.text import Text

from bot.terminal.text import styled

Grade = Literal["ok", "note", "FAIL"]

SUBJECT_WIDTH = 14

_COLOURS = {"ok": "green", "note": "yellow", "FAIL": "bold red"}


@dataclass(frozen=True)
class CheckResult:
    grade: Grade
    subject: str
    detail: str  # For a failure, the cause and how to mend it.

    @property
    def line(self) -> Text:
        return Text.assemble(
            styled(f"{self.grade:6}", _COLOURS[self.grade]),
            styled(f"{self.subject:{SUBJECT_WIDTH}} ", "bold"),
            styled(self.detail),
        )
