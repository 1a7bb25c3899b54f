"""Waking the guests that wait at this replica, through one Redis subscription."""

import asyncio
from collections import defaultdict
from contextlib import aclosing, suppress

from redis.asyncio import Redis
from redis.exceptions import RedisError

LISTEN_S = 30
RESUBSCRIBE_S = 0.25


class Notifier:
    """Sets an event for a seat whenever Redis announces that its inbox has changed."""

    def __init__(self, redis: Redis, channel: str) -> None:
        self.closed = False
        self._redis = redis
        self._channel = channel
        self._signals: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)

    def next_signal(self, seat: str) -> asyncio.Event:
        """The event for the next change. Get it before reading the inbox, so that no turn in between is missed."""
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
                elif message:  # The subscription has just started, so any seat may have missed a message.
                    self._signal(*self._signals)

    def _signal(self, *seats: str) -> None:
        for seat in seats:
            if event := self._signals.pop(seat, None):
                event.set()
