"""Gemini cites pages through redirects of Google's that expire. The record needs the pages' own addresses."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

import aiohttp
from yarl import URL

from bot.core.domain.model_call import Citation
from bot.seats.catalog import Endpoint
from bot.seats.exchange import Network
from bot.seats.search import unique_citations, web_address

GOOGLES_ORIGIN = URL("https://vertexaisearch.cloud.google.com")
REDIRECT_PATH = "/grounding-api-redirect/"
TIMEOUT_S = 10
MAX_REQUESTS = 100


async def with_lasting_links(
    citations: Sequence[Citation], endpoint: Endpoint, network: Network
) -> tuple[Citation, ...]:
    """Replace each redirect with where it leads. One that cannot be resolved is kept, and marked."""
    redirects = [each.url for each in citations if _is_redirect(each.url, endpoint)]
    targets = await asyncio.gather(*(_target(url, network) for url in redirects[:MAX_REQUESTS]))
    resolved = dict.fromkeys(redirects) | dict(zip(redirects, targets, strict=False))
    return unique_citations(
        Citation(url=resolved[each.url] or each.url, title=each.title, temporary=not resolved[each.url])
        if each.url in resolved
        else each
        for each in citations
    )


def _is_redirect(url: str, endpoint: Endpoint) -> bool:
    """A reply must not choose where the bot connects: only Google's host and the seat's own api_base count."""
    try:
        parsed = URL(url)
        origins = (GOOGLES_ORIGIN, URL(endpoint.base).origin()) if endpoint.base else (GOOGLES_ORIGIN,)
        return parsed.origin() in origins and parsed.user is None and parsed.path.startswith(REDIRECT_PATH)
    except ValueError:
        return False


async def _target(url: str, network: Network) -> str | None:
    with suppress(aiohttp.ClientError, OSError):  # A TimeoutError is an OSError.
        async with asyncio.timeout(TIMEOUT_S):
            return web_address(await network.redirect_target(URL(url)))
    return None
