"""Messages in Slack as a source: a thread, another roundtable, and what is pasted or forwarded in a mention."""

import asyncio
import re
from bisect import bisect_right
from collections import deque
from dataclasses import dataclass, replace
from urllib.parse import parse_qs, urlsplit

from bot.core.formatting import shorten
from bot.core.notice import Notice
from bot.decisions.notices import CompactForm, DecisionGone
from bot.decisions.prompts import compact_form
from bot.documents.model import Extract, Shortener, Unreadable
from bot.documents.notices import CannotRead, NotSent
from bot.slack.client import threads
from bot.slack.client.api import Installation, Json, SlackApi
from bot.slack.client.directory import PATIENT_NAME_WAIT_S
from bot.slack.client.message_content import MessageContent, is_forwarded, unix_time
from bot.slack.delivery.thread_sync import root_link
from bot.slack.evidence.access import Access, asking_slack
from bot.slack.evidence.files import SlackFiles, file_id, upload_source, without_known_files
from bot.sources import notices
from bot.sources.models import MAX_SOURCES, Evidence, Source
from bot.store.roundtables import RoundtableStore
from bot.table.public_view import PublicRoundtable

START_SHARE = 1 / 3  # Of the room. The rest is for the newest messages, where a discussion ends up.
MIN_MESSAGE_SHARE = 1 / 5  # One message is cut no shorter than this, so that a pasted log crowds out little.

_MESSAGE_PATH = re.compile(r"/archives/([A-Z0-9]+)/p(\d+)(\d{6})/?")
_OLDEST, _NEWEST = 0, -1  # The two ends of a list of messages.
_BETWEEN = "\n\n"
_GAP = "[Messages left out here: {count}]"
_CUT = "\n[The rest of this message is left out.]"
_BYTES_FOR_GAPS = 2 * len(_BETWEEN + _GAP)

NAME_CHARS = 80
FIRST_MESSAGES = 200
NEWEST_MESSAGES = 1800
MAX_FILES = 10  # Half of a roundtable's sources, which leaves room to add more.


class Transcript(Shortener):
    """A thread's messages, by their places in it."""

    messages: dict[int, str]

    @property
    def text(self) -> str:
        """The messages in order, with a mark where some are missing."""
        pieces, expected = [], 0
        for place, message in sorted(self.messages.items()):
            if place > expected:
                pieces.append(_GAP.format(count=place - expected))
            pieces.append(message)
            expected = place + 1
        return _BETWEEN.join(pieces)

    def shorten(self, text: str, max_bytes: int) -> Extract | None:
        free_bytes = max_bytes - _BYTES_FOR_GAPS
        if free_bytes * MIN_MESSAGE_SHARE <= 2 * len(_CUT):
            return None
        whole = {place: message.encode(errors="replace") for place, message in self.messages.items()}
        longest = _longest_allowed([len(message) for message in whole.values()], free_bytes)
        sizes = {place: min(len(message), longest) + len(_BETWEEN) for place, message in whole.items()}
        kept = _start_and_newest(sizes, free_bytes)
        shortened = Transcript(messages={place: _cut(whole[place], longest) for place in kept})
        notes: list[Notice] = []
        if len(kept) < len(whole):
            notes.append(notices.MiddleLeftOut(count=max(whole) + 1 - len(kept)))
        if cut := sum(len(whole[place]) > longest for place in kept):
            notes.append(notices.LongMessagesCut(count=cut))
        return Extract(shortened.text, tuple(notes))


def _longest_allowed(sizes: list[int], free_bytes: int) -> int:
    """The greatest length for one message at which all of them fit, if that is not too short."""

    def total(longest: int) -> int:
        return sum(min(size, longest) + len(_BETWEEN) for size in sizes)

    fitting = bisect_right(range(free_bytes), free_bytes, key=total) - 1
    return max(fitting, int(free_bytes * MIN_MESSAGE_SHARE))


def _start_and_newest(sizes: dict[int, int], free_bytes: int) -> list[int]:
    """The places of the messages that fit. Room that the newest cannot use goes back to the start."""
    waiting = deque(sizes)
    kept = [waiting.popleft()]
    used = sizes[kept[0]]
    for end, limit in ((_OLDEST, free_bytes * START_SHARE), (_NEWEST, free_bytes), (_OLDEST, free_bytes)):
        while waiting and used + sizes[waiting[end]] <= limit:
            kept.append(waiting[end])
            used += sizes[waiting[end]]
            del waiting[end]
    return kept


def _cut(message: bytes, longest: int) -> str:
    if len(message) <= longest:
        return message.decode()
    return message[: longest - len(_CUT)].decode(errors="ignore") + _CUT


@dataclass(frozen=True)
class MessageAddress:
    channel: str
    ts: str
    thread_ts: str  # The same as `ts` for a message that is not a reply.


def message_address(url: str) -> MessageAddress | None:
    parts = urlsplit(url)
    if not (found := _MESSAGE_PATH.fullmatch(parts.path)):
        return None
    ts = f"{found[2]}.{found[3]}"
    return MessageAddress(found[1], ts, parse_qs(parts.query).get("thread_ts", [ts])[0])


def as_slack_source(link: Source, installation: Installation) -> Source:
    """A link to a thread or a file in Slack becomes a source of that kind. Any other link stays as it is."""
    try:
        parts = urlsplit(link.location)
    except ValueError:
        return link
    if parts.netloc != urlsplit(installation.url).netloc and not f".{parts.hostname}".endswith(".slack.com"):
        return link
    if message_address(link.location):
        return link.model_copy(update={"kind": "thread", "name": notices.GenericName(of="thread")})
    if file_id(link.location):
        return link.model_copy(update={"kind": "slack_file", "name": notices.GenericName(of="slack_file")})
    return link


async def read_slack_source(files: SlackFiles, store: RoundtableStore, access: Access) -> Evidence:
    """The evidence in a file, or in messages together with the files in them. Raises `Unreadable`."""
    kind, location = access.source.kind, access.source.location
    if kind not in ("decision", "thread", "message"):
        return await files.read_source(access)
    async with asking_slack():
        if kind == "decision":  # Its channel is checked as a thread's is.
            earlier = await store.load_public(location)
            if earlier is None or earlier.channel is None:
                raise Unreadable(DecisionGone())
            await access.open_channel(earlier.channel.id)
            return await _read_earlier(files.api, store, access, earlier)
        address = message_address(location)
        assert address
        if kind == "thread":
            evidence, messages = await _read_thread(files.api, store, access, address)
        else:
            evidence, messages = await _read_beside_question(files.api, access, address)
    return await _with_files(evidence, messages, files, access)


async def _read_earlier(
    api: SlackApi, store: RoundtableStore, access: Access, earlier: PublicRoundtable
) -> Evidence:
    """An earlier roundtable, whose channel has passed `Access.open_channel`."""
    assert earlier.channel
    # A client that may read this channel alone is given each source's name, so it quotes no other channel.
    if earlier.channel.id == access.here.id:
        name = notices.EarlierName(
            decided=bool(earlier.decision), question=shorten(earlier.question, NAME_CHARS)
        )
    else:
        name = notices.EarlierName(decided=bool(earlier.decision), day=earlier.decided_on)
    return Evidence(
        name=name,
        roundtable=earlier.id,
        text=compact_form(earlier, await root_link(store, api.installation, earlier)),
        notes=() if earlier.imported else (CompactForm(),),
        private=True,
        restricted=await access.is_restricted(earlier.channel.id),
    )


async def _read_thread(
    api: SlackApi, store: RoundtableStore, access: Access, address: MessageAddress
) -> tuple[Evidence, list[Json]]:
    """A roundtable's thread gives its compact form, since its messages name seats and hold outdated syntheses."""
    origin = await access.open_channel(address.channel)
    thread = await threads.messages_in(api, address.channel, address.thread_ts)
    if thread and (root_ts := thread[0].get("thread_ts", thread[0]["ts"])) != thread[0]["ts"]:
        thread = await threads.messages_in(api, address.channel, root_ts)  # The link named only a reply.
    if not thread:
        raise Unreadable(notices.NotInSlack(reason="message_deleted"))
    table_id = threads.roundtable_of(thread[0])
    earlier = await store.load_public(table_id) if table_id else None
    if earlier and earlier.channel and earlier.channel.id == origin.id:
        return await _read_earlier(api, store, access, earlier), []
    left_out = range(FIRST_MESSAGES, len(thread) - NEWEST_MESSAGES)
    kept = {place: message for place, message in enumerate(thread) if place not in left_out}
    writer = await _writer(access, list(kept.values()))
    transcript = Transcript(
        messages={
            place: f"{writer.author(message)} ({unix_time(message['ts'])}):\n{writer.whole(message)}"
            for place, message in kept.items()
        }
    )
    too_many = [notices.TooManyMessages(first=FIRST_MESSAGES, newest=NEWEST_MESSAGES)] if left_out else []
    evidence = Evidence(
        name=notices.ThreadName(channel=origin.name, count=len(thread)),
        text=transcript.text,
        notes=(*writer.notes, *too_many),
        shortener=transcript,
        private=True,
        restricted=await access.is_restricted(origin.id),
    )
    return evidence, list(kept.values())


async def _read_beside_question(
    api: SlackApi, access: Access, address: MessageAddress
) -> tuple[Evidence, list[Json]]:
    """A pasted table is as open as the question. A forwarded message may come from anywhere, so it is private."""
    message = await threads.message_at(api, address.channel, address.ts)
    if message is None:
        raise Unreadable(notices.NotInSlack(reason="message_deleted"))
    writer = await _writer(access, [message])
    if not (text := writer.beside_text(message)):
        raise Unreadable(CannotRead(reason="empty"))
    private = any(map(is_forwarded, message.get("attachments") or ()))
    return Evidence(text=text, notes=tuple(writer.notes), private=private), [message]


async def _writer(access: Access, messages: list[Json]) -> MessageContent:
    names = await access.directory.names_in(messages, wait_s=PATIENT_NAME_WAIT_S)
    return MessageContent(names, files_are_read=True)


async def _with_files(
    evidence: Evidence, messages: list[Json], files: SlackFiles, access: Access
) -> Evidence:
    """Attach the newest files that there is room for."""
    by, found = access.source.by, []
    for message in messages:
        found += [upload_source(file, by) for file in message.get("files") or ()]
        # A forwarded file belongs to its first channel, and is checked there.
        for attachment in message.get("attachments") or ():
            found += [
                upload_source(file, by).model_copy(update={"kind": "slack_file", "location": file["id"]})
                for file in attachment.get("files") or ()
            ]
    sources = without_known_files(found, access.table.sources)
    free_slots = min(MAX_FILES, MAX_SOURCES - len(access.table.current_sources))
    if (left_out := len(sources) - max(free_slots, 0)) > 0:
        evidence = evidence.noting(NotSent(part="attached file", count=left_out))
        del sources[:left_out]

    async def read(source: Source) -> tuple[Source, Evidence]:
        """A file is as restricted as its thread. That holds for one that cannot be read too, since it has a name."""
        try:
            async with files.reader.one_source():
                file = await files.read_source(replace(access, source=source))
        except Unreadable as error:
            file = Evidence(notes=(error.notice,))
        return source, replace(file, restricted=evidence.restricted or file.restricted)

    return replace(evidence, attached=tuple(await asyncio.gather(*map(read, sources))))
