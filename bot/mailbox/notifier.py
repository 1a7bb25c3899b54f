"""Waking the guests that wait at this replica, through one Redis subscription."""

import asyncio
from collections import defaultdict
from contextlib import aclosing, suppress

from redis.asyncio import Redis
from redis.exceptions import RedisError

LISTEN_S = 30
RESUBSCRIBE_S = 0.25


class Notifier:
    def __init__(self, redis: Redis, channel: str) -> None:
        self.closed = False
        self._redis = redis
        self._channel = channel
        self._signals: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)

    def next_signal(self, seat: str) -> asyncio.Event:
        """Take this before looking in the inbox, so that a turn which arrives in between is not missed."""
        return self._signals[seat.lower()]

    def close(self) -> None:
        self.closed = True
        self._signal(*self._signals)

    async def listen(self) -> None:
        while not self.closed:
            with suppress(RedisError, OSError):
                await self._subscribe()
            await asyncio.sleep(RESUBSCRIBE_S)

    async def _subscribe(self) -> None:
        async with aclosing(self._redis.pubsub()) as subscription:
            await subscription.subscribe(self._channel)
            while not self.closed:
                message = await subscription.get_message(timeout=LISTEN_S)
                if message and message["type"] == "message":
                    self._signal(message["data"].decode())
                elif message:  # Subscribed, perhaps again: anything may have been missed before.
                    self._signal(*self._signals)

    def _signal(self, *seats: str) -> None:
        for seat in seats:
            if ring := self._signals.pop(seat, None):
                ring.set()
