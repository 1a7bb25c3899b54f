"""A Slack client that remembers what it sent, so that all of it can be checked and removed afterwards."""

from contextlib import suppress
from typing import Any

from slack_sdk.web.async_client import AsyncWebClient

from bot.core.formatting import count, listing
from bot.doctor.finding import Finding
from bot.slack.client import error_codes
from bot.slack.client.api import Installation, Json, Rejected, SlackApi, SlackError
from bot.slack.views.blocks import context
from bot.store.cache import Cache

PATIENCE_S = 30


def outcome(error: SlackError) -> str:
    return f"Slack says {error.code}" if isinstance(error, Rejected) else "Slack gave no clear answer"


class RecordingApi(SlackApi):
    """Keeps the blocks that were sent, the refusals, and the messages and files that still stand."""

    def __init__(self, client: AsyncWebClient, cache: Cache, installation: Installation) -> None:
        super().__init__(client, cache, installation)
        self.blocks: list[list[Json]] = []
        self.refusals: list[tuple[str, str]] = []  # Each is a method and its error code.
        self.posted: list[str] = []  # The `ts` of each message that has not been deleted.
        self._files: list[str] = []

    async def call(self, method: str, **args: Any) -> Json:
        if method in ("chat.postMessage", "chat.update") and args.get("blocks"):
            self.blocks.append(args["blocks"])
        try:
            reply = await super().call(method, **args)
        except Rejected as rejected:
            self.refusals.append((method, rejected.code))
            raise
        match method:
            case "chat.postMessage":
                self.posted.append(reply["ts"])
            case "chat.delete" if args["ts"] in self.posted:
                self.posted.remove(args["ts"])
            case "files.getUploadURLExternal":
                self._files.append(reply["file_id"])
            case "files.delete" if args["file"] in self._files:
                self._files.remove(args["file"])
        return reply

    async def clean_up(self, channel: str) -> Finding:
        """Remove what still stands, the latest first, so that no reply is left under a deleted message."""
        files = [await self._remove("files.delete", file=file) for file in list(self._files)]
        messages = {ts: await self._remove("chat.delete", channel=channel, ts=ts) for ts in self.posted[::-1]}
        kept = [ts for ts, problem in messages.items() if problem]
        for ts in kept:
            with suppress(SlackError):
                await self.call_with_retry(
                    "chat.update", within_s=PATIENCE_S, channel=channel, ts=ts, blocks=[context("Removed.")]
                )
        if not (problems := sorted(set(filter(None, [*files, *messages.values()])))):
            return Finding("ok", "Clean up", "nothing is left in the channel")
        left = f"{count(len(kept), 'message')} and {count(sum(map(bool, files)), 'file')}"
        return Finding("note", "Clean up", f"{left} are left for an admin to delete: {listing(problems)}")

    async def _remove(self, method: str, **args: Any) -> str:
        """Returns what went wrong, if anything did."""
        try:
            await self.call_with_retry(method, within_s=PATIENCE_S, **args)
        except SlackError as error:
            return "" if isinstance(error, Rejected) and error.code in error_codes.GONE else outcome(error)
        return ""
