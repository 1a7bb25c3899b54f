"""One sample question with scripted seats, for a sandbox that has no model."""

from bot.sandbox.sample.script import script
from bot.sandbox.sample.table import only_the_sample, scripted_models

__all__ = ["only_the_sample", "script", "scripted_models"]
