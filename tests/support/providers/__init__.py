"""A loopback server that speaks the model providers' wire formats, and fails on demand."""

from tests.support.providers.script import Reply, Request
from tests.support.providers.server import ProviderStandIn

__all__ = ["ProviderStandIn", "Reply", "Request"]
