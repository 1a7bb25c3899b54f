"""What the team itself records: positions, decisions and outcomes."""

from datetime import date, datetime

from pydantic import BaseModel

from bot.core.domain.models import Person
from bot.core.value import Value


class Position(Value):
    by: Person
    at: datetime
    view: str
    reason: str = ""
    sealed: bool = False  # Stated before any answer could be seen.


class Outcome(Value):
    by: Person
    at: datetime
    text: str


class Decision(BaseModel):
    by: Person
    at: datetime
    what: str
    why: str = ""
    dissenters: list[Person] = []
    dissent: str = ""
    owner: Person
    tests: list[str] = []
    tester: Person | None = None
    revisit_on: date | None = None
    revisit_at: datetime | None = None  # That morning, where the owner lives.
    reminded: bool = False
    outcome: Outcome | None = None
