"""What is stored of a roundtable. To change a field, see `store/formats.py`."""

from datetime import datetime

from pydantic import BaseModel

from bot.core.domain.channel_settings import StandingContext
from bot.core.domain.draft import Draft
from bot.core.domain.events import Event
from bot.core.domain.inquiry import Inquiry
from bot.core.domain.model_call import Charge
from bot.core.domain.models import (
    Channel,
    ClientTerms,
    DeletedMessage,
    Gate,
    HostModel,
    Participant,
    Person,
    Round,
    TopicBrief,
    Turn,
)
from bot.core.domain.source import Source
from bot.core.domain.team import Decision, ImportedFile, Position
from bot.core.text.command import Options


class RoundtableFields(BaseModel):
    """These hold only statuses and references, so that they stay small. Long texts are stored beside them."""

    id: str
    created_at: datetime
    now: datetime  # The time of the latest transition.
    asker: Person
    client: ClientTerms | None = None  # Set if the asker is a program.
    channel: Channel | None = None  # None in the terminal.
    question: str
    context: str = ""
    standing_context: StandingContext | None = None  # The channel's, as it was when the asker added it.
    language: str | None = None  # What the models are told to write in. None is the question's language.
    locale: str | None = None  # The catalogue for our own words. With None, the Host translates the headings.
    fallback_language: str | None = (
        None  # The channel's, for when neither `language` nor the question settles it.
    )
    command_options: Options = Options()  # What the command took off the question's ends. A form takes none.
    stored_slug: str | None = None  # Older roundtables have none, and keep the file names that they had.
    participants: list[Participant]
    hosts: list[HostModel]  # The Host, then those who may stand in for it.

    # The terms that it was opened on.
    auto: bool = False
    sends_pictures: bool = False  # The asker agreed at the start to send the pictures inside documents.
    asker_steers: bool = False
    prepares_synthesis: bool = False
    search_unasked: bool = False  # A seat searches though neither the asker nor the channel chose it.
    seat_timeout_s: float = 300
    expert_field: str | None = None
    sealed_until: datetime | None = None

    credential: str | None = None  # The kind of secret that the asker's own words seem to hold.
    cleared: list[Gate] = []
    gate: Gate | None = None
    sources: list[Source] = []
    brief: TopicBrief | None = None
    rounds: list[Round] = []
    turns: list[Turn] = []
    drafts: list[Draft] = []
    awaited_draft: int | None = None
    inquiries: list[Inquiry] = []
    reply_count: int = 0  # Number of the team's replies when the thread was last read.
    positions: list[Position] = []
    decisions: list[Decision] = []
    events: list[Event] = []

    imported: ImportedFile | None = None  # It is an ADR's decision, with no seats, thread or record.
    seeks_related: bool = False  # It needs a `related` job.
    related: list[str] = []  # The ids of earlier roundtables whose decisions are close to the question.

    step: int = 0  # Rises whenever someone steers, which makes every older button stale.
    concluded: bool = False
    reopened: bool = False
    stopped: bool = False
    deleted: bool = False
    deleted_message: DeletedMessage | None = None
    record_edition: int = 0  # Number of times that an upload of the record was requested.
    record_covers: int = -1  # Number of events included in the record that was last uploaded.
    record_fingerprint: str | None = None  # The `progress_fingerprint` at that upload. Format 1 has none.
    archive_wanted: int = 0  # Number of commits to the git archive that were requested.
    archive_done: int = 0  # Number of those requests that have been dealt with.
    archive_skipped: int = 0  # Number of those that led to no commit, because the roundtable is private.
    archive_failing: bool = False
    charges: list[Charge] = []
