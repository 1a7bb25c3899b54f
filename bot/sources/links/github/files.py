"""A file in a GitHub repository."""

import asyncio
import base64
from urllib.parse import quote

from bot.core.notices.connectors import ServiceRefused
from bot.documents.file import decode
from bot.documents.model import MAX_BYTES, TOO_LARGE, Unreadable
from bot.sources.connectors.client import ApiClient, NotFound
from bot.sources.reading import Reading
from bot.sources.registry import Link

MAX_REF_SEGMENTS = 6

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
# GitHub shows these as code, so the seats get the code and not the page or picture that it makes.
_MARKUP_SUFFIXES = (".html", ".htm", ".xhtml", ".svg", ".vue", ".svelte", ".php", ".erb", ".jsp", ".j2")


async def download(api: ApiClient, repository: str, ref_and_path: str) -> bytes:
    """A link does not show where a branch such as `fix/login` ends and the path begins, so each way is tried."""
    segments = ref_and_path.split("/")
    for split in range(1, min(len(segments), MAX_REF_SEGMENTS + 1)):
        path = f"/repos/{repository}/contents/{quote('/'.join(segments[split:]))}"
        ref = {"ref": "/".join(segments[:split])}
        try:
            entry = (await api.request(path, ref, accept="application/vnd.github.object+json")).json()
        except NotFound:
            continue
        if entry["type"] != "file":
            raise Unreadable(ServiceRefused(service="GitHub", problem="not_a_document"))
        if entry["size"] > MAX_BYTES:
            raise Unreadable(TOO_LARGE)
        if entry["encoding"] == "base64":
            return base64.b64decode(entry["content"])
        return (await api.request(path, ref, accept="application/vnd.github.raw+json")).content  # Over 1 MB.
    raise NotFound(ServiceRefused(service="GitHub", problem="not_found"))


async def read_file(link: Link, repository: str, ref_and_path: str, data: bytes) -> Reading:
    if data.startswith(_LFS_POINTER):
        raise Unreadable(ServiceRefused(service="GitHub", problem="large_file_storage"))
    name = f"{repository}/{ref_and_path}"
    if name.lower().endswith(_MARKUP_SUFFIXES):
        decoded = await asyncio.to_thread(decode, data, "")
        return Reading.of(decoded, name)
    return await link.reader.read_file(name, data)
