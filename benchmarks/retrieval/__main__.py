import asyncio
import tempfile
from pathlib import Path

from redis.asyncio import Redis

from benchmarks.retrieval import HALVES, fill, labelled, measure
from benchmarks.table import table
from bot.store.keys import Keys
from bot.store.roundtables import RoundtableStore
from tests.support.redis_server import RedisServer


async def main() -> None:
    columns = []
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder) / "redis") as server:
        async with Redis.from_url(server.url) as redis:
            for name in HALVES:
                store, half = RoundtableStore(redis, Keys(name)), labelled(name)
                await fill(store, half["decisions"])
                columns.append(await measure(store, half))
    rows = [(what, *(column[what] for column in columns)) for what in columns[0]]
    print(table(("Model-labelled cases", "Tuning half", "Held-out half"), rows))


asyncio.run(main())
