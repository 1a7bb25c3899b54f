"""Reading any source that is in Slack."""

import asyncio
from dataclasses import replace

from bot.core.domain.source import Evidence
from bot.slack.evidence.access import Access
from bot.slack.evidence.earlier_decision import read_decision
from bot.slack.evidence.files import SlackFiles
from bot.slack.evidence.messages import read_beside_question, read_thread
from bot.slack.evidence.waiting import asking_slack
from bot.sources import Unreadable
from bot.store.roundtables import RoundtableStore


async def read_slack_source(files: SlackFiles, store: RoundtableStore, access: Access) -> Evidence:
    """The evidence in a file, or in messages together with the files in them. Raises `Unreadable`."""
    if access.source.kind == "decision":
        async with asking_slack():
            return await read_decision(files.api, store, access)
    if access.source.kind not in ("thread", "message"):
        return await files.read_source(access)
    async with asking_slack():
        if access.source.kind == "thread":
            messages = await read_thread(files.api, store, access)
        else:
            messages = await read_beside_question(files.api, access)
    restricted = messages.reading.restricted
    in_files = await asyncio.gather(
        *(_read_attached(files, replace(access, source=source), restricted) for source in messages.files)
    )
    attached = tuple(zip(messages.files, in_files, strict=True))
    return replace(messages.reading, attached=attached)


async def _read_attached(files: SlackFiles, access: Access, restricted: bool) -> Evidence:
    """A file is as restricted as its thread. That holds for one that cannot be read too, since it has a name."""
    try:
        async with files.reader.one_source():
            evidence = await files.read_source(access)
    except Unreadable as error:
        evidence = Evidence(notes=(error.notice,))
    return replace(evidence, restricted=restricted or evidence.restricted)
