"""The roundtable that transitions change, with the basic changes that they are made of."""

from pydantic import BaseModel, PrivateAttr

from bot.core.domain.events import Event, Note, RecordNote
from bot.core.domain.model_call import Charge
from bot.core.domain.models import (
    Person,
)
from bot.core.domain.state import RoundtableState
from bot.core.notices import Notice

REPLIES_KEY = "replies"


class Roundtable(RoundtableState):
    """The whole stored state of a roundtable, including what is sealed or held back.

    A transition is a function that mutates this value and does no I/O. The engine gives it a private copy with
    `now` set, and saves that copy only if nobody else has written in the meantime.
    """

    # pydantic copies this default for each instance. With a factory, it would inspect that at every load.
    _unsaved: dict[str, BaseModel | str | None] = PrivateAttr(default={})

    def add_event(self, event: Event, *, outdates_record: bool = True) -> None:
        """Some events, such as a reminder, are no reason to upload the record again."""
        self.events.append(event)
        if not outdates_record:
            self.record_covers += 1

    def add_note(self, notice: Notice, by: Person | None = None) -> None:
        self.add_event(Note(at=self.now, by=by, notice=notice))

    def add_record_note(self, notice: Notice, by: Person | None = None) -> None:
        self.add_event(RecordNote(at=self.now, by=by, notice=notice))

    def request_record_upload(self) -> None:
        """Have the record attached to the thread as it stands. See `record_to_upload`."""
        self.record_edition += 1
        self.record_covers, self.record_fingerprint = len(self.events), self.progress_fingerprint

    def request_archive_commit(self) -> None:
        """Have the record committed to the git archive. See `needs_archive_commit`."""
        self.archive_wanted += 1

    def charge(self, charges: list[Charge]) -> None:
        self.charges += [each for each in charges if each not in self.charges]

    def save_text(self, key: str, value: BaseModel | str) -> None:
        """Store a long value beside the state, in the same atomic write as this transition."""
        self._unsaved[key] = value

    def erase_text(self, key: str) -> None:
        self._unsaved[key] = None

    @property
    def unsaved_texts(self) -> dict[str, BaseModel | str | None]:
        """What this transition has saved, by key. None stands for a value to erase."""
        return self._unsaved
