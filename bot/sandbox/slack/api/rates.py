"""Slack's published rate limits, for one workspace."""

import math
from collections import defaultdict, deque

from bot.sandbox.slack.errors import RateLimited

POST_BURST = 10
POSTS_PER_SECOND = 1
WORKSPACE_POSTS_A_MINUTE = 600  # Slack says only "several hundred".


class Rates:
    """Counts the app's calls, and refuses those that pass a limit."""

    def __init__(self) -> None:
        self._recent: defaultdict[str, deque[float]] = defaultdict(deque)
        # For each channel: how many posts it may still take, and when that was so.
        self._allowance: dict[str, tuple[float, float]] = {}

    def admit_post(self, channel: str, now: float) -> None:
        left, then = self._allowance.get(channel, (POST_BURST, now))
        left = min(POST_BURST, left + (now - then) * POSTS_PER_SECOND)
        if left < 1:
            raise RateLimited(math.ceil((1 - left) / POSTS_PER_SECOND))
        self.admit("chat.postMessage", WORKSPACE_POSTS_A_MINUTE, now)
        self._allowance[channel] = left - 1, now

    def admit(self, method: str, per_minute: int, now: float) -> None:
        recent = self._recent[method]
        while recent and recent[0] <= now - 60:
            recent.popleft()
        if len(recent) >= per_minute:
            raise RateLimited(math.ceil(recent[0] + 60 - now))
        recent.append(now)
