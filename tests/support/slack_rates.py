"""Slack's published rate limits, for one workspace."""

import math
from collections import defaultdict, deque

from bot.sandbox.slack.api import SlackError

POST_BURST = 10
POSTS_PER_SECOND = 1
WORKSPACE_POSTS_A_MINUTE = 600  # Slack says only "several hundred".
CALLS_A_MINUTE = {
    "auth.teams.list": 20,
    "chat.postEphemeral": 100,
    "chat.update": 50,
    "chat.delete": 50,
    "conversations.join": 50,
    "conversations.info": 50,
    "conversations.list": 20,
    "conversations.members": 100,
    "conversations.history": 50,
    "conversations.replies": 50,
    "users.list": 20,
    "users.info": 100,
    "users.conversations": 50,
    "views.open": 100,
    "views.push": 100,
    "views.update": 100,
    "views.publish": 100,
    "files.getUploadURLExternal": 100,
    "files.completeUploadExternal": 100,
    "files.info": 100,
    "slackLists.items.list": 20,
    "usergroups.list": 20,
    "files.delete": 50,
}


class RateLimited(SlackError):
    def __init__(self, retry_after: int) -> None:
        super().__init__("ratelimited")
        self.retry_after = retry_after


class Rates:
    """Counts the app's calls, and refuses those that pass a limit."""

    def __init__(self) -> None:
        self._recent: defaultdict[str, deque[float]] = defaultdict(deque)
        # For each channel: how many posts it may still take, and when that was so.
        self._allowance: dict[str, tuple[float, float]] = {}

    def admit(self, method: str, args: dict, now: float) -> None:
        if method == "chat.postMessage":
            self._admit_post(str(args.get("channel")), now)
        elif method in CALLS_A_MINUTE:
            self._count(method, CALLS_A_MINUTE[method], now)

    def _admit_post(self, channel: str, now: float) -> None:
        left, then = self._allowance.get(channel, (POST_BURST, now))
        left = min(POST_BURST, left + (now - then) * POSTS_PER_SECOND)
        if left < 1:
            raise RateLimited(math.ceil((1 - left) / POSTS_PER_SECOND))
        self._count("chat.postMessage", WORKSPACE_POSTS_A_MINUTE, now)
        self._allowance[channel] = left - 1, now

    def _count(self, method: str, per_minute: int, now: float) -> None:
        recent = self._recent[method]
        while recent and recent[0] <= now - 60:
            recent.popleft()
        if len(recent) >= per_minute:
            raise RateLimited(math.ceil(recent[0] + 60 - now))
        recent.append(now)
