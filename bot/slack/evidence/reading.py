"""Reading any source that is in Slack."""

import asyncio
from dataclasses import replace

from bot.core.domain.results import Evidence
from bot.engine.evidence import evidence_from
from bot.slack.evidence.access import Access
from bot.slack.evidence.files import SlackFiles
from bot.slack.evidence.messages import read_beside_question, read_thread
from bot.slack.evidence.waiting import asking_slack
from bot.sources import Unreadable


async def read_slack_source(files: SlackFiles, access: Access) -> Evidence:
    """The evidence in a file, or in messages together with the files in them. Raises `Unreadable`."""
    if access.source.kind not in ("thread", "message"):
        return evidence_from(await files.read_source(access), access.here)
    async with asking_slack():
        read = read_thread if access.source.kind == "thread" else read_beside_question
        messages = await read(files.api, access)
    restricted = messages.reading.restricted
    in_files = await asyncio.gather(
        *(_read_attached(files, replace(access, source=source), restricted) for source in messages.files)
    )
    attached = tuple(zip(messages.files, in_files, strict=True))
    return replace(evidence_from(messages.reading, access.here), attached=attached)


async def _read_attached(files: SlackFiles, access: Access, restricted: bool) -> Evidence:
    """A file is as restricted as its thread. That holds for one that cannot be read too, since it has a name."""
    try:
        evidence = evidence_from(await files.read_source(access), access.here)
    except Unreadable as error:
        evidence = Evidence(notes=(error.notice,))
    return replace(evidence, restricted=restricted or evidence.restricted)
