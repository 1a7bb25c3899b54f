"""A loopback server that speaks the model providers' wire formats, and fails on demand."""

from bot.sandbox.providers.script import Reply, Request
from bot.sandbox.providers.server import ProviderStandIn

__all__ = ["ProviderStandIn", "Reply", "Request"]
