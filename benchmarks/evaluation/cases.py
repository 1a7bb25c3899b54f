"""A case: a question whose objections and facts are known. All cases are model-written.

Tune prompts only on the folder `tuning`, so that the figures for `unseen` say something about new questions.
"""

import re
import tomllib
from pathlib import Path

from pydantic import BaseModel, ConfigDict

HERE = Path(__file__).parent
SETS = ("unseen", "tuning")


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Known(Part):
    words: (
        str  # A regular expression that any statement of this point matches, and that of no other point does.
    )

    def is_in(self, text: str) -> bool:
        return re.search(self.words, text, re.IGNORECASE) is not None


class Objection(Known):
    is_fixed: bool = False  # The revision mends it.


class Fact(Known):
    """What belongs in one cell of the comparison."""

    option: str
    criterion: str


class WrittenAnswer(Part):
    text: str
    verdict: str  # Words that its verdict holds, and no other of its sentences.
    choice: str | None = None  # The option that its line "Choice:" names, if it names one exactly.


class Case(Part):
    name: str
    question: str
    document: str = ""
    revision: str = ""
    options: list[str] = []
    criteria: list[str] = []
    verdict: Known  # What a right verdict says.
    choice: str | None = None  # The right option.
    objections: list[Objection] = []
    facts: list[Fact] = []
    answers: list[WrittenAnswer]


def load(folder: str) -> list[Case]:
    return [
        Case(name=path.stem, **tomllib.loads(path.read_text(encoding="utf-8")))
        for path in sorted((HERE / folder).glob("*.toml"))
    ]
