"""Text on its way into and out of Slack. Pure functions: nothing here calls Slack."""

from bot.slack.views.text.encoding import clip, decode, escape, fallback, inline
from bot.slack.views.text.pieces import Piece, split
from bot.slack.views.text.rich import literal
from bot.slack.views.text.typed import labelled_block, typed_block, typed_blocks

__all__ = [
    "Piece",
    "clip",
    "decode",
    "escape",
    "fallback",
    "inline",
    "labelled_block",
    "literal",
    "split",
    "typed_block",
    "typed_blocks",
]
