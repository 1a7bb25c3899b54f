"""What people have said, as the responders of a round are given it."""

from dataclasses import dataclass

from bot.core.domain.events import RoundStarted
from bot.core.domain.models import Round
from bot.core.domain.public_view import PromptView
from bot.core.domain.state import RoundtableState
from bot.core.prompts import blinding
from bot.core.prompts.fitting import cut_to_fit

Part = tuple[str, str]  # A title, and the text under it.


@dataclass(frozen=True)
class CarriedWords:
    parts: list[Part]
    cut_by: tuple[str, ...]  # The people whose words lost their middle, to fit the window.


def interjection(table: RoundtableState, of: Round) -> Part:
    """A person's words under a title that names their author, and the letters of any seats that they name."""
    title = f"Request from {of.by.name if of.by else 'the team'} in round {of.number}"
    return _with_keys(table, title, of.disclosed), of.words


def carried_words(view: PromptView, of: Round, free_bytes: int | None) -> CarriedWords:
    """The words of earlier rounds and the team's replies that this round carries, in at most `free_bytes` bytes."""
    table = view.table
    said: list[tuple[str, str, str]] = []
    for earlier in (table.rounds[number - 1] for number in of.recalls):
        author = (earlier.by or table.asker).name
        title = _with_keys(table, f"Earlier words from {author} in round {earlier.number}", earlier.disclosed)
        said.append((author, title, earlier.words))
    for number, reply in enumerate(view.round_replies if of.replies else (), 1):
        title = f"Team reply {number} from {reply.author}"
        said.append(
            (reply.author, _with_keys(table, title, blinding.named_in(table, reply.text)), reply.text)
        )
    texts = {key: text for key, (_, _, text) in enumerate(said)}
    if free_bytes is not None:
        texts = cut_to_fit(texts, free_bytes - sum(len(title.encode()) for _, title, _ in said))
    cut_by = (author for key, (author, _, text) in enumerate(said) if texts[key] != text)
    parts = [(title, texts[key]) for key, (_, title, _) in enumerate(said)]
    return CarriedWords(parts, tuple(dict.fromkeys(cut_by)))


def later_date(table: RoundtableState, of: Round) -> list[Part]:
    """The date of a round that began on a later day. The packet keeps its own, so that it can stay cached."""
    starts = (each.at for each in table.events if isinstance(each, RoundStarted) and each.round == of.number)
    day = next(starts, table.created_at).date()
    if day == table.created_at.date():
        return []
    return [("Date", f"Today is {day} (UTC). The date in the constraints is that of the question.")]


def _with_keys(table: RoundtableState, title: str, labels: list[str]) -> str:
    keys = [f"{label} is Seat {table.participant(label).letter}" for label in labels]
    return f"{title} ({'; '.join(keys)})" if keys else title
