"""How much a `serve` process grows while it takes in large links and large requests."""

import asyncio
import json
import time

import httpx
from aiohttp import web
from aiohttp.test_utils import TestServer

from benchmarks.processes import memory_mb
from benchmarks.table import table
from benchmarks.workload import LIMITS
from tests.support.replicas import deployment

TARGET_MB = 200
TOKEN = "memory-token"
# The emoji makes Python hold such a text at four bytes for each character.
LINE = "Billing takes 900 writes a second at the end of each month 📈 and nobody has replayed that load.\n"


def text_of(size: int) -> str:
    return LINE * (size // len(LINE.encode()))


def links(site: TestServer, first: int) -> dict[str, object]:
    return {"links": [str(site.make_url(f"/{first + number}.txt")) for number in range(20)]}


async def measure(name: str, requests: list[dict[str, object]]) -> tuple[str, ...]:
    """Each measure has a process of its own, since a peak never falls."""
    async with deployment() as team:
        team.environ["CLIENT_TOKEN"] = TOKEN
        client = {"name": "Pipeline", "token_env": "CLIENT_TOKEN", "channels": [team.channel.id]}
        replica = await team.start(clients=[client], limits=LIMITS, sources={"allow_hosts": ["127.0.0.1"]})
        await replica.warm()
        headers = {"Authorization": f"Bearer {TOKEN}"}
        async with httpx.AsyncClient(headers=headers, timeout=300, trust_env=False) as http:

            async def hold(fields: dict[str, object]) -> None:
                url = f"{replica.address}/api/v1/roundtables"
                usual = {
                    "question": "Should we move billing?",
                    "channel": team.channel.id,
                    "accept_sources": True,
                }
                result = (await http.post(url, content=json.dumps(usual | fields, ensure_ascii=False))).json()
                while result["working"]:
                    result = (await http.get(f"{url}/{result['id']}?wait=50&until_done=true")).json()
                assert result["stage"] == "concluded", result["error"]
                assert all(each["status"] == "read" for each in result["sources"]), result["sources"]

            await hold({})
            before_mb, started = memory_mb(replica), time.monotonic()
            await asyncio.gather(*map(hold, requests))
        return name, f"{memory_mb(replica) - before_mb:.0f} MB", f"{time.monotonic() - started:.0f} s"


async def main() -> None:
    page, file = text_of(19_000_000).encode(), {"name": "load.txt", "content": text_of(8_000_000)}

    async def serve(request: web.Request) -> web.StreamResponse:
        response = web.StreamResponse(
            headers={"Content-Type": "text/plain", "Content-Length": str(len(page))}
        )
        await response.prepare(request)
        for start in range(0, len(page), 2**18):
            await response.write(page[start : start + 2**18])
        return response

    app = web.Application()
    app.router.add_get("/{name}", serve)
    async with TestServer(app, host="127.0.0.1") as site:
        rows = [
            await measure("Twenty links of 19 MB", [links(site, 0)]),
            await measure("Three such roundtables", [links(site, first) for first in (0, 20, 40)]),
            await measure("Ten requests of 8 MB", [{"files": [file]}] * 10),
        ]
    print(table(("At once", f"The peak grows by (target: {TARGET_MB} MB)", "Until all have ended"), rows))


if __name__ == "__main__":
    asyncio.run(main())
