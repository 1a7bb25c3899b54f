"""A thread as a source, and what is pasted or forwarded in a mention."""

from dataclasses import dataclass

from bot.core.domain.source import MAX_SOURCES, Evidence, Source
from bot.core.formatting import count
from bot.core.notices import Notice
from bot.core.notices.slack_sources import NotInSlack, TooManyMessages
from bot.documents.notices import CannotRead, NotSent
from bot.slack.client import threads
from bot.slack.client.api import Json, SlackApi
from bot.slack.client.block_text import unix_time
from bot.slack.client.directory import PATIENT_NAME_WAIT_S
from bot.slack.client.message_content import MessageContent, is_forwarded
from bot.slack.evidence.access import Access
from bot.slack.evidence.earlier_decision import compact_reading
from bot.slack.evidence.links import message_address, upload_source, without_known_files
from bot.slack.evidence.transcript import Transcript
from bot.sources import Unreadable
from bot.store.referenced import load_public
from bot.store.roundtables import RoundtableStore

FIRST_MESSAGES = 200
NEWEST_MESSAGES = 1800
MAX_FILES = 10  # Half of a roundtable's sources, which leaves room to add more.


@dataclass(frozen=True)
class Messages:
    """What some messages say, and the files in them, which are read as sources of their own."""

    reading: Evidence
    files: list[Source]


async def read_thread(api: SlackApi, store: RoundtableStore, access: Access) -> Messages:
    """A roundtable's thread gives its compact form, since its messages name seats and hold outdated syntheses."""
    address = message_address(access.source.location)
    assert address
    origin = await access.open_channel(address.channel)
    thread = await threads.messages_in(api, address.channel, address.thread_ts)
    if not thread:
        raise Unreadable(NotInSlack(reason="message_deleted"))
    if (root_ts := thread[0].get("thread_ts", thread[0]["ts"])) != thread[0]["ts"]:
        thread = await threads.messages_in(api, address.channel, root_ts)  # The link named only a reply.
    table_id = threads.roundtable_of(thread[0]) if thread else None
    if (
        table_id
        and (earlier := await load_public(store, table_id))
        and earlier.channel
        and earlier.channel.id == origin.id
    ):
        return Messages(await compact_reading(api, store, access, earlier, origin), [])
    kept = {
        place: message
        for place, message in enumerate(thread)
        if place < FIRST_MESSAGES or place >= len(thread) - NEWEST_MESSAGES
    }
    writer = MessageContent(
        await access.directory.names_in(list(kept.values()), wait_s=PATIENT_NAME_WAIT_S), files_are_read=True
    )
    text, transcript = Transcript.of(
        {
            place: f"{writer.author(message)} ({unix_time(message['ts'])}):\n{writer.whole(message)}"
            for place, message in kept.items()
        }
    )
    files, notes = _files_in(list(kept.values()), access)
    if len(kept) < len(thread):
        notes.append(TooManyMessages(first=FIRST_MESSAGES, newest=NEWEST_MESSAGES))
    where = f"#{origin.name}" if origin.name else "a DM"
    name = f"Slack thread in {where} ({count(len(thread), 'message')})"
    reading = Evidence(
        name=name,
        text=text,
        notes=(*writer.notes, *notes),
        shortener=transcript,
        private=True,
        restricted=await access.is_restricted(origin),
    )
    return Messages(reading, files)


async def read_beside_question(api: SlackApi, access: Access) -> Messages:
    """A pasted table is as open as the question. A forwarded message may come from anywhere, so it is private."""
    address = message_address(access.source.location)
    assert address
    message = await threads.message_at(api, address.channel, address.ts)
    if message is None:
        raise Unreadable(NotInSlack(reason="message_deleted"))
    writer = MessageContent(
        await access.directory.names_in(message, wait_s=PATIENT_NAME_WAIT_S), files_are_read=True
    )
    if not (text := writer.beside_text(message)):
        raise Unreadable(CannotRead(reason="empty"))
    files, notes = _files_in([message], access)
    private = any(map(is_forwarded, message.get("attachments") or ()))
    return Messages(
        Evidence(name=access.source.name, text=text, notes=(*writer.notes, *notes), private=private), files
    )


def _files_in(messages: list[Json], access: Access) -> tuple[list[Source], list[Notice]]:
    """The newest files that there is room for. A forwarded one belongs to its first channel, and is checked there."""
    by, found = access.source.by, []
    for message in messages:
        found += [upload_source(file, by) for file in message.get("files") or ()]
        for attachment in message.get("attachments") or ():
            found += [
                upload_source(file, by).model_copy(update={"kind": "slack_file", "location": file["id"]})
                for file in attachment.get("files") or ()
            ]
    files = without_known_files(found, access.table.sources)
    free_slots = min(MAX_FILES, MAX_SOURCES - len(access.table.sources))
    left_out = len(files) - max(free_slots, 0)
    return (
        (files[left_out:], [NotSent(part="attached file", count=left_out)]) if left_out > 0 else (files, [])
    )
