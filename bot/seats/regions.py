"""Finding the region in which a key works, before any question is sent to one."""

import asyncio
from contextlib import suppress
from dataclasses import replace

import aiohttp
import httpx

from bot.core.domain.model_call import Cause, Failure
from bot.core.notices import model_calls
from bot.seats.catalog import Endpoint, provider_named
from bot.seats.exchange import Exchange, Network, Oversized

TIMEOUT_S = 5  # For each region.


class Regions:
    """Asks each region for its list of models, which is free, and remembers the one that accepts a key."""

    def __init__(self) -> None:
        self._address_by_key: dict[str, str] = {}

    async def locate(self, endpoint: Endpoint, network: Network) -> Endpoint | Failure:
        """The endpoint with its region's address. One that needs no search is returned as it is."""
        known, key = provider_named(endpoint.provider), endpoint.key
        if endpoint.base or not known.regions or not key:
            return endpoint
        if key in self._address_by_key:
            return replace(endpoint, base=self._address_by_key[key])
        cause = Cause.BAD_KEY
        for address in known.regions:
            status = await _status_of_model_list(address, key, network)
            if status == 200:
                self._address_by_key[key] = address
                return replace(endpoint, base=address)
            if status not in (401, 403):
                cause = Cause.UNREACHABLE
        detail = model_calls.RegionNotFound(
            key_variable=endpoint.key_variable or "", base_variable=known.bases[0]
        )
        return Failure(cause=cause, detail=detail)


async def _status_of_model_list(address: str, key: str, network: Network) -> int | None:
    request = httpx.Request("GET", f"{address}/models", headers={"Authorization": f"Bearer {key}"})
    exchange = Exchange(network)
    with suppress(aiohttp.ClientError, OSError, Oversized):  # A TimeoutError is an OSError.
        async with asyncio.timeout(TIMEOUT_S):
            await network.send(request, exchange)
    return exchange.status
