"""The Redis client for a real server: it sends together what is asked together, and does not wait for ever."""

import asyncio
from typing import Any, NamedTuple

from redis import exceptions
from redis.asyncio import ConnectionPool, Redis

ANSWER_S = 4  # The queue's pool has no timeout. With this one, a Redis that hangs is one that is down.


class _Asked(NamedTuple):
    args: tuple[Any, ...]
    options: dict[str, Any]
    reply: asyncio.Future[Any]


class BatchingRedis(Redis):
    """The commands of one turn of the event loop share a round trip, so a burst needs no burst of connections."""

    def __init__(self, pool: ConnectionPool) -> None:
        super().__init__(connection_pool=pool)
        self._encode = pool.get_encoder().encode  # type: ignore[no-untyped-call]
        self._asked: list[_Asked] = []
        self._sending: set[asyncio.Task[None]] = set()

    async def execute_command(self, *args: Any, **options: Any) -> Any:
        args = args[0], *map(self._encode, args[1:])  # Here, or one bad argument would fail its whole batch.
        if not self._asked:
            self._sending.add(task := asyncio.create_task(self._send()))
            task.add_done_callback(self._sending.discard)
        self._asked.append(asked := _Asked(args, options, asyncio.get_running_loop().create_future()))
        return await asked.reply

    async def _send(self) -> None:
        batch, self._asked = self._asked, []
        for asked, result in zip(batch, await self._results(batch), strict=True):
            if asked.reply.cancelled():
                continue
            if isinstance(result, Exception):
                asked.reply.set_exception(result)
            else:
                asked.reply.set_result(result)

    async def _results(self, batch: list[_Asked]) -> list[Any]:
        pipeline = self.pipeline(transaction=False)
        for asked in batch:
            pipeline.execute_command(*asked.args, **asked.options)
        try:
            async with asyncio.timeout(ANSWER_S):
                return await pipeline.execute(raise_on_error=False)
        except TimeoutError:
            return [exceptions.TimeoutError(f"Redis did not answer within {ANSWER_S} s.")] * len(batch)
        except Exception as error:
            return [error] * len(batch)
