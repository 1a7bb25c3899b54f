"""What finished work does to a roundtable. Jobs may run twice, so a result that is no longer awaited is ignored."""

from bot.core.notice import Notice
from bot.documents.model import Shortened
from bot.sources import rules as pictures
from bot.sources.models import Evidence
from bot.sources.notices import NoRoomLeft, PicturesIn
from bot.synthesis.models import Synthesis
from bot.synthesis.verdicts import announced_verdict
from bot.table.events import AnswerShown, BriefSettled
from bot.table.model_call import Answer, Failure
from bot.table.models import Gate, Replies, Reply, Status, TopicBrief, Turn
from bot.table.notices import HostBrief, NoBrief, NoSynthesis
from bot.table.roundtable import REPLIES_KEY, Roundtable
from bot.text.credentials import find_credential, redact

FIRST_SOURCES_SHARE = 0.85  # The rest is kept for sources that are added later.
FILES_SHARE = 0.25
MAX_TITLE_CHARS = 120


def awaits(table: Roundtable, turn_id: int, attempt: int) -> bool:
    turn = table.turns[turn_id]
    return not table.deleted and turn.status is Status.PENDING and turn.attempt == attempt


def finish_turn(table: Roundtable, turn_id: int, attempt: int, result: Answer | Failure) -> None:
    turn = table.turns[turn_id]
    if not awaits(table, turn_id, attempt):
        return
    turn.cost_usd = result.cost_usd
    if isinstance(result, Failure):
        turn.fail(result)
    else:
        accept(table, turn, result)


def accept(table: Roundtable, turn: Turn, answer: Answer) -> None:
    store_answer(table, turn, answer)
    if not table.sealed:
        table.add_event(AnswerShown(at=table.now, turn=turn.id))


def store_answer(table: Roundtable, turn: Turn, answer: Answer) -> None:
    turn.status, turn.failure, turn.seconds = Status.OK, None, answer.seconds
    turn.verdict = announced_verdict(answer.text, truncated=answer.truncated)
    table.save_text(turn.text_key, answer)


def finish_reading(table: Roundtable, found: dict[int, Evidence], capacity_bytes: int) -> None:
    """Store what was read, with the longest sources shortened or cut until all of them fit.

    Room is counted in UTF-8 bytes, which follow tokens across alphabets far better than characters do.
    """
    free_bytes = max(capacity_bytes - sum(source.kept_bytes for source in table.sources), 0)
    if not table.rounds:
        free_bytes = int(free_bytes * FIRST_SOURCES_SHARE)
    attached = _add_attached(table, found)
    # A thread's files get the room that is left. They take some from the others only if those are cut anyway.
    for_files = min(_size(attached), int(free_bytes * FILES_SHARE)) if _size(found) > free_bytes else 0
    left = _store_within(table, found, free_bytes - for_files)
    _store_within(table, attached, left + for_files)


def _size(found: dict[int, Evidence]) -> int:
    return sum(len(evidence.text.encode()) for evidence in found.values())


def _store_within(table: Roundtable, found: dict[int, Evidence], free_bytes: int) -> int:
    """Share the room evenly among these sources, and return what is left of it."""
    waiting = [source for source in table.sources_to_read if source.id in found]
    waiting.sort(key=lambda source: len(found[source.id].text.encode()))
    for position, source in enumerate(waiting):
        evidence = found[source.id]
        if obstacle := pictures.obstacle(table, source, evidence.pictures, evidence.notes):
            evidence = Evidence(name=evidence.name, notes=(obstacle,), restricted=evidence.restricted)
        share = free_bytes // (len(waiting) - position)
        shorter = _shorter_form(evidence, share)
        whole = shorter or evidence
        kept = whole.text.encode()[:share].decode(errors="ignore")
        source.kept_bytes = len(kept.encode())
        free_bytes -= source.kept_bytes
        source.name, source.notes = (
            evidence.name or source.name,
            [*evidence.notes, *(shorter.notes if shorter else ())],
        )
        source.restricted, source.holds_pictures = evidence.restricted, evidence.holds_pictures
        if source.pictures_of is not None:
            source.name = PicturesIn(document=table.sources[source.pictures_of].name)
        if not kept:
            source.status = "dropped"
            if evidence.text:
                source.notes = [NoRoomLeft()]
            source.location = redact(source.location)
            if (redacted := redact(source.english_name)) != source.english_name:
                source.name = redacted
            continue
        source.status, source.kept_chars = "read", len(kept)
        source.chars = len(shorter.text) if shorter else evidence.untrimmed_chars or len(evidence.text)
        source.shortened = shorter is not None
        source.private, source.signed_in = evidence.private, evidence.signed_in
        # A table's statistics quote cells apart from their header, so the start of the whole is checked too.
        checked = [source.english_name, source.location, kept, evidence.text[:share] if shorter else ""]
        if evidence.pictures:  # A picture shows even the words that were cut from its text.
            checked.append(evidence.text)
        source.credential = find_credential("\n\n".join(checked))
        source.title = "" if source.credential else _title_of(kept)
        table.save_text(source.text_key, kept)
        pictures.keep(table, source, evidence.pictures)
    if table.sends_pictures:
        pictures.add_sources_for_documents(table, [source for source in waiting if source.holds_pictures])
    return free_bytes


def _add_attached(table: Roundtable, found: dict[int, Evidence]) -> dict[int, Evidence]:
    """List the files that came with the new sources. One that is cut or unreadable is shown, and stops nothing."""
    added = {}
    for parent in table.sources_to_read:
        for source, evidence in found.get(parent.id, Evidence()).attached:
            if all(each.location != source.location for each in table.sources):
                number = len(table.sources)
                table.sources.append(
                    source.model_copy(update={"id": number, "cleared": [Gate.SOURCES]}, deep=True)
                )
                added[number] = evidence
    return added


def _shorter_form(evidence: Evidence, max_bytes: int) -> Shortened | None:
    """What a source that is too long offers in place of being cut at the end."""
    if evidence.shortener is None or len(evidence.text.encode()) <= max_bytes:
        return None
    return evidence.shortener.shorten(evidence.text, max_bytes)


def _title_of(text: str) -> str:
    """The heading or the short line that a text opens with, by which a seat may cite it."""
    line = text.lstrip()[: MAX_TITLE_CHARS + 1].partition("\n")[0]
    return line.strip("#* \r") if len(line) <= MAX_TITLE_CHARS else ""


def finish_brief(table: Roundtable, result: Notice) -> None:
    """`result` is the topic brief, or the reason why no Host could draw one."""
    if table.brief is not None:
        return
    if not isinstance(result, HostBrief):
        table.brief = TopicBrief()
        table.add_note(NoBrief(problem=result))
        return
    table.brief = TopicBrief(text=result)
    if table.auto:
        table.add_event(BriefSettled(at=table.now))


def finish_draft(
    table: Roundtable,
    draft_id: int,
    result: Synthesis | Notice,
    *,
    confirm: bool = False,
) -> None:
    """`result` is the synthesis, or the reason why no Host could write one. `confirm` gives a right of reply."""
    draft = table.drafts[draft_id]
    if draft.status is not Status.PENDING:
        return
    if isinstance(result, Synthesis):
        draft.status, draft.headline = Status.OK, result.headline
        draft.confirmation = "pending" if confirm else "off"
        draft.tests = [str(divergence.settle) for divergence in result.divergences if divergence.settle]
        table.save_text(draft.text_key, result)
        return
    draft.status, draft.problem = Status.FAILED, result
    if table.awaited_draft == draft.id:
        table.add_record_note(NoSynthesis(problem=result))
        table.request_record_upload()


def store_replies(table: Roundtable, replies: list[Reply]) -> None:
    table.save_text(REPLIES_KEY, Replies(replies=redacted(replies)))
    table.reply_count = sum(not reply.to_bot for reply in replies)


def give_replies_to_host(table: Roundtable, draft_id: int, replies: list[Reply]) -> None:
    store_replies(table, replies)
    table.drafts[draft_id].team_replies_read = table.reply_count


def redacted(replies: list[Reply]) -> list[Reply]:
    """Nobody is asked before the thread's own discussion is kept, so anything like a secret is taken out."""
    return [reply.model_copy(update={"text": redact(reply.text)}) for reply in replies]
