"""A source: one piece of evidence that the seats are given."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, Self

from pydantic import BaseModel

from bot.core.formatting import shorten
from bot.core.notice import AnyNotice, Notice, TextOrNotice, in_english
from bot.documents.model import Extract
from bot.documents.notices import NotCheckedForSecrets
from bot.table.models import Gate, Person

MAX_SOURCES = 20
MAX_NAME_CHARS = 150
PIPED = "-"  # The location of a file that was piped in.


class Source(BaseModel):
    """A piece of evidence. Its text is kept apart, under `text_key`."""

    id: int = 0
    # A "file" is a local one, a "slack_file" was given as a link, and a "message" is what a mention had pasted in it.
    # An "inline" file came in a client's request, and its location is the key under which it is stored until read.
    kind: Literal["link", "upload", "thread", "file", "slack_file", "message", "inline", "decision"]
    name: TextOrNotice
    title: str = ""  # Its own first line, if that is short enough to be a title.
    location: str  # A URL, a local path, or the id of a file in Slack or of a decision's roundtable.
    by: Person
    chosen_by_bot: bool = False
    roundtable: str = ""  # The id of the earlier roundtable, if it turned out to be one.
    status: Literal["pending", "read", "dropped"] = "pending"
    notes: list[AnyNotice] = []  # Why it was dropped, or what is missing from it.
    chars: int = 0
    kept_chars: int = 0
    kept_bytes: int = 0
    shortened: bool = False  # Its text is a shorter form of the original, which the notes describe.
    pictures: int = 0  # Number of pictures that are stored under `picture_keys`.
    holds_pictures: bool = False  # It has pictures inside, which the asker has not yet asked for.
    pictures_of: int | None = None  # The id of the document whose pictures this source consists of.
    private: bool = False  # A seat that searches gets it only with the asker's consent.
    restricted: bool = False  # Fewer people can see it than can see this roundtable.
    signed_in: bool = False  # A connector read it, with access that others in the channel may not have.
    credential: str | None = None  # The kind of secret that it seems to hold.
    cleared: list[Gate] = []  # The gates at which the asker approved it.
    from_round: int | None = None  # The first round that gets it. None until it has passed every gate.
    until_round: int | None = None  # The last round that gets it, once it is taken out or replaced.
    room_bytes: int = 0  # The share of the seats' room that it was fitted to.
    version: int = 1
    replaces: int | None = None  # The id of its previous version, if that was a source too.
    is_replaced: bool = False

    @property
    def english_name(self) -> str:
        return in_english(self.name)

    @property
    def text_key(self) -> str:
        return f"source:{self.id}"

    @property
    def is_cut(self) -> bool:
        """Whether the seats get less than all of it."""
        return self.shortened or self.kept_chars < self.chars

    @property
    def picture_keys(self) -> list[str]:
        return [f"picture:{self.id}:{number}" for number in range(self.pictures)]

    @property
    def has_unchecked_pictures(self) -> bool:
        """Whether it has a picture in which the credential check could not look."""
        return any(isinstance(note, NotCheckedForSecrets) for note in self.notes)

    @property
    def may_hold_secret(self) -> bool:
        return self.credential is not None or self.has_unchecked_pictures


@dataclass(frozen=True)
class Evidence(Extract):
    """What came of reading one source: its text and who may see it, or only a note on why there is none."""

    text: str = ""
    name: TextOrNotice = ""
    roundtable: str = ""
    for_members: bool = False  # It was read through a connector or allow_hosts, which a guest cannot use.
    private: bool = False  # It was read with the bot's access, so no search engine may get it unasked.
    restricted: bool = False  # Fewer people can see it than can see the roundtable.
    signed_in: bool = False  # A connector read it, so only the asker may take a prompt that holds it.
    attached: tuple[tuple[Source, "Evidence"], ...] = ()  # The files in a thread, each a source of its own.

    @classmethod
    def of(cls, found: Extract, name: str) -> Self:
        return cls(**vars(found), name=name)

    @classmethod
    def written(cls, name: str, paragraphs: Iterable[str], notes: Iterable[Notice]) -> Self:
        """What an API gave, put into paragraphs. The empty ones are left out."""
        return cls(name=name, text="\n\n".join(filter(None, paragraphs)), notes=tuple(notes))

    def noting(self, *notes: Notice) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def storable(self) -> Self:
        name = shorten(_encodable(self.name), MAX_NAME_CHARS) if isinstance(self.name, str) else self.name
        attached = tuple((source, file.storable()) for source, file in self.attached)
        return replace(self, text=_encodable(self.text), name=name, attached=attached)


def _encodable(text: str) -> str:
    """An API's JSON can hold half of a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()


class SourceFields(BaseModel):
    """The part of a roundtable's state that holds its sources."""

    sends_pictures: bool = False  # The asker agreed at the start to send the pictures inside documents.
    sources: list[Source] = []

    def append_source(self, source: Source) -> Source:
        """List a copy of it. A source's id is its place in the list."""
        self.sources.append(source.model_copy(update={"id": len(self.sources)}, deep=True))
        return self.sources[-1]

    @property
    def sources_to_read(self) -> list[Source]:
        """The sources that need a `read` job."""
        return [source for source in self.sources if source.status == "pending"]

    @property
    def current_sources(self) -> list[Source]:
        """The sources that take up room: all but those that were dropped or taken out."""
        return [each for each in self.sources if each.status != "dropped" and each.until_round is None]

    @property
    def staying_sources(self) -> list[Source]:
        """The current sources, without those whose room a new version is about to take."""
        leaving = [old for new in self.current_sources for old in self.replaced_by(new)]
        return [each for each in self.current_sources if each not in leaving]

    def replaced_by(self, new: Source) -> list[Source]:
        """The previous version of a source, and the pictures from inside it."""
        if new.replaces is None:
            return []
        return [each for each in self.sources if new.replaces in (each.id, each.pictures_of)]

    @property
    def admitted_sources(self) -> list[Source]:
        """The sources that were read and have passed every gate, including any that were taken out since."""
        return [each for each in self.sources if each.status == "read" and each.from_round is not None]

    def sources_for(self, round_number: int) -> list[Source]:
        return [
            source
            for source in self.admitted_sources
            if (source.from_round or 0) <= round_number <= (source.until_round or round_number)
        ]
