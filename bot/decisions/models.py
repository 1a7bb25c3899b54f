"""What the team itself records: decisions and outcomes."""

import re
from datetime import date, datetime
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel

from bot.core.value import Value
from bot.table.models import Person
from bot.text.words import words_in

AdrStatus = Literal["accepted", "proposed", "rejected", "deprecated", "superseded", "unknown"]

# What an ADR's status means, in English and in each language that has a catalogue.
# The patterns are for folded text, which has no capitals, accents or punctuation.
_WORDS: dict[AdrStatus, str] = {
    "accepted": (
        r"\b(accepted|approved|adopted|decided|agreed|active|final|((partially|partly) )?implemented"
        r"|akzeptiert|angenommen|genehmigt|beschlossen|entschieden|umgesetzt"
        r"|(accepte|approuve|adopte|valide|decide)e?|(aceptad|aprobad|adoptad|aceit|aprovad|adotad)[oa])\b"
        r"|已?(承認|採用|採択|決定|受理|接受|通过|批准|采纳|采用)"
    ),
    "proposed": (
        r"\b(proposed|proposal|draft|pending|open|wip|review|discussion|vorgeschlagen|vorschlag|entwurf|offen"
        r"|proposee?|proposition|brouillon|propuest[oa]|borrador|pendiente|propost[oa]|rascunho|pendente)\b"
        r"|提案|下書|検討|提议|草稿|草案"
    ),
    "rejected": (
        r"\b(rejected|declined|abandoned|withdrawn|cancell?ed|abgelehnt|verworfen|zuruckgezogen"
        r"|(rejete|refuse|abandonne)e?|(rechazad|descartad|rejeitad|recusad)[oa])\b"
        r"|却下|否決|棄却|不採用|拒绝|否决|驳回"
    ),
    "deprecated": (
        r"\b(deprecated|obsoleted?|retired|reverted|reversed|revoked|rolled back|veraltet|uberholt|aufgehoben"
        r"|(deprecie|annule|revoque)e?|caduc|caduque"
        r"|(obsolet|deprecad|depreciad|descontinuad|revertid|revocad|revogad)[oa])\b|非推奨|廃止|弃用|废弃|废止"
    ),
    "superseded": (
        r"\b(super[sc]eded|replaced|ersetzt|abgelost|remplacee?|(reemplazad|sustituid|substituid|superad)[oa])\b"
        r"|置換|置 き 換|取代|替代"
    ),
}
_SUCCESSOR = re.compile(rf"(?:{_WORDS['superseded']}) (by|durch|von|par|por|pel[oa])\b")
# What follows these words is the title of another ADR, which says nothing about this one.
_REFERENCE = re.compile(r"\b(super[sc]edes|replaces|amends|amended by|extends|see|ersetzt adr|remplace l)\b")
_DOUBT = re.compile(
    r"\b(not|never|no|if|unless|until|but|later|then|nicht|aber|spater|inzwischen|non|pas|ne|mais|puis"
    r"|pero|luego|despues|nao|mas|depois)\b|[未待非](?!推奨)|不(?!採用)|依頼|申請"
)
# Japanese and Chinese put "not", "pending" or "called off" after the word, so only these endings may follow it.
_PLAINLY_ACCEPTED = re.compile(
    rf"(?:{_WORDS['accepted']})"
    r"((?<=[a-z])|(済( み)?| された| されました| する| しました)?(?! ?[\u3040-\u30ff\u4e00-\u9fff]))"
)
_IN_PART = re.compile(
    rf"\b(partly|partially|teilweise|partiellement|parcialmente) (?:{_WORDS['superseded']})"
)
# What is struck out or left unticked does not count, nor do ticks, emoji codes and the units in a date.
_NOT_SAID = re.compile(
    r"~~.*?~~|<(s|del|strike)>.*?</\1>|(\[ \]|☐)[^\[☐☑☒✅]*|\[[xX]\]|:[a-z_]+:|(?<=\d)\s?[年月日]"
)


def status_of(text: str) -> AdrStatus:
    """In any doubt it is unknown. It is accepted only if it opens by saying so, and says nothing else."""
    words = _words(text)
    own_words = _SUCCESSOR.split(_REFERENCE.split(words)[0])[0]
    named = statuses_in(own_words)
    if _DOUBT.search(own_words) or _IN_PART.search(words):
        return "unknown"
    if _SUCCESSOR.search(words):
        return "superseded" if len(named) < 2 else "unknown"
    if named == {"accepted"}:
        return "accepted" if _PLAINLY_ACCEPTED.match(words) and "?" not in text else "unknown"
    if named in ({"accepted", "deprecated"}, {"accepted", "superseded"}):
        named.remove("accepted")
    return named.pop() if len(named) == 1 else "unknown"


def statuses_in(text: str) -> set[AdrStatus]:
    """Every status that a text names. A template names several."""
    words = _words(text).replace("不採用", "却下")  # The word for "rejected" holds the one for "adopted".
    return {status for status, pattern in _WORDS.items() if re.search(pattern, words)}


def names_successor(text: str) -> bool:
    """Whether a text opens like "Superseded by" or "This decision is superseded by"."""
    return bool(
        _SUCCESSOR.match(
            re.sub(r"^(\w+ )?this (adr|decision|record)( \w+){1,2}? (?=super|repl)", "", _words(text))
        )
    )


def _words(text: str) -> str:
    return " ".join(word for word in words_in(_NOT_SAID.sub(" ", text)) if not word.isdigit())


class Rating(StrEnum):
    """How a decision turned out, compared with what the team expected."""

    BETTER = "better"
    AS_EXPECTED = "expected"
    WORSE = "worse"


class JudgedVerdict(Value):
    """A person's judgement, in hindsight, of one participant's verdict."""

    label: str
    family: str
    role: str | None = None
    held_up: bool


class Outcome(Value):
    """How a decision turned out."""

    by: Person
    at: datetime
    text: str
    rating: Rating | None = None  # Format 1 did not ask for one.
    verdicts: tuple[JudgedVerdict, ...] = ()  # Empty if the person chose not to judge them.


class RecordedResult(Value):
    """What a promised test showed."""

    by: Person
    at: datetime
    text: str


class Progress(BaseModel):
    """When one promised test is due, and what has come of it."""

    due_on: date | None = None
    due_at: datetime | None = None  # The due day's morning, in the tester's time zone.
    reminded: bool = False
    result: RecordedResult | None = None


class DecisionLink(BaseModel):
    """How one decision refers to another of its channel. `related.renew_links` keeps its words up to date."""

    id: str  # The other roundtable's.
    title: str
    day: str  # As YYYY-MM-DD, or empty for an ADR without a date.
    where: str = ""  # Its permalink, or the name of the file that it was imported from.


class ImportedFile(Value):
    """The ADR that a decision was imported from."""

    name: str  # Its path within the imported folder.
    status: str = ""  # As the file words it.
    dated: bool = True  # If not, the decision bears the time of the import, which is never shown as its date.
    path_digest: str  # These three let a later import recognise the file.
    digest: str
    path: str = ""  # Where it lay on the machine that imported it. Format 2 kept only the digest of that.

    @property
    def standing(self) -> AdrStatus:
        return status_of(self.status)


class AcceptedRisk(Value):
    """A blocking objection that was open when the team decided, as the person who recorded that saw it."""

    number: int  # Duplicates share it, each with its own raiser's words.
    text: str
    raised_by: tuple[str, ...]  # As they are shown: a seat with its @, and a person by name.


class Agenda(Value):
    """What is put before the person who records a decision. It can change while they write, so the form keeps it."""

    options: tuple[str, ...] = ()
    risks: tuple[AcceptedRisk, ...] = ()


class Decision(BaseModel):
    """One version of a team's decision. Each amendment is a new version."""

    by: Person
    at: datetime
    option: str = ""  # The option that the team chose, if it chose one of those on offer.
    details: str = ""  # What it typed beside that option.
    what: str  # The whole decision, as it is shown: the option with its details, or else what was typed.
    is_correction: bool = False  # It rewords the version before it, and decides nothing else.
    why: str = ""
    reversal: str = ""  # What would make the team reverse it.
    accepted_risks: list[AcceptedRisk] = []
    dissenters: list[Person] = []
    dissent: str = ""
    owner: Person
    tests: list[str] = []
    test_progress: dict[str, Progress] = {}  # By the test's words. A test need not have an entry.
    tester: Person | None = None
    revisit_on: date | None = None
    revisit_at: datetime | None = None  # The revisit day's morning, in the owner's time zone.
    reminded: bool = False  # The present owner has been asked how it turned out.
    revisited: bool = False  # An outcome has been recorded since the revisit date was set.
    outcome: Outcome | None = None
    earlier_outcomes: list[Outcome] = []  # Those that a correction replaced, oldest first.
    supersedes: DecisionLink | None = None
    superseded_by: DecisionLink | None = None  # It is saved together with the later decision.

    @property
    def typed(self) -> str:
        return self.details if self.option else self.what

    @property
    def outcomes(self) -> list[Outcome]:
        return [*self.earlier_outcomes, self.outcome] if self.outcome else []

    @property
    def awaits_revisit(self) -> bool:
        return self.revisit_at is not None and not self.revisited and not self.superseded_by

    @property
    def is_outcome_due(self) -> bool:
        return self.reminded and self.awaits_revisit

    @property
    def test_runner(self) -> Person:
        return self.tester or self.owner

    @property
    def promised_tests(self) -> dict[str, Progress]:
        return {test: self.test_progress.get(test) or Progress() for test in self.tests}

    @property
    def due_dates(self) -> dict[str, date | None]:
        return {test: progress.due_on for test, progress in self.promised_tests.items()}

    @property
    def open_tests(self) -> dict[str, Progress]:
        """The promised tests that have no result yet."""
        return {test: progress for test, progress in self.promised_tests.items() if not progress.result}

    @property
    def awaited_tests(self) -> dict[str, Progress]:
        """The open tests that someone is reminded of. A superseded decision awaits none."""
        return {} if self.superseded_by else self.open_tests

    @property
    def next_due_at(self) -> datetime | None:
        """The earliest date of a revisit or a test that has not been dealt with."""
        moments = [each.due_at for each in self.awaited_tests.values()]
        return min(filter(None, [*moments, self.revisit_at if self.awaits_revisit else None]), default=None)

    def decides_the_same(self, previous: "Decision") -> bool:
        """Whether this version changes only the wording or details such as a date, and so shares an outcome."""
        return self.is_correction or self.what.split() == previous.what.split()


class DecisionFields(BaseModel):
    """The part of a roundtable's state that holds the team's decision."""

    decisions: list[Decision] = []
    imported: ImportedFile | None = None  # It is an ADR's decision, with no seats, thread or record.
    needs_superseding: bool = False  # An earlier release had yet to mark the decision that it supersedes.
    seeks_related: bool = False  # It needs a `related` job.
    related: list[str] = []  # The ids of earlier roundtables whose decisions are close to the question.

    @property
    def decision(self) -> Decision | None:
        return self.decisions[-1] if self.decisions else None

    @property
    def decided_on(self) -> str:
        """The day of the decision, as YYYY-MM-DD. Empty if there is none, or its ADR gave no date."""
        is_dated = self.imported is None or self.imported.dated
        return self.decision.at.date().isoformat() if self.decision and is_dated else ""
