"""Text on its way into and out of Slack. Pure functions: nothing here calls Slack."""

from bot.slack.text.encoding import clip, decode, escape, fallback, inline, mentioned_ids
from bot.slack.text.pieces import Piece, split
from bot.slack.text.rich import literal

__all__ = ["Piece", "clip", "decode", "escape", "fallback", "inline", "literal", "mentioned_ids", "split"]
