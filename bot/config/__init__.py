"""`roundtable.toml`: the seats, the Host, the sources and the team's limits."""

from bot.config.base import Section
from bot.config.clients import ClientConfig
from bot.config.connectors import ConnectorConfig
from bot.config.loading import load_config
from bot.config.seats import MAX_LABEL_CHARS, ModelConfig, Prices, SeatConfig
from bot.config.sections import ArchiveConfig, ChannelConfig, Config, HostConfig, Limits, ServerConfig

__all__ = [
    "MAX_LABEL_CHARS",
    "ArchiveConfig",
    "ChannelConfig",
    "ClientConfig",
    "Config",
    "ConnectorConfig",
    "HostConfig",
    "Limits",
    "ModelConfig",
    "Prices",
    "SeatConfig",
    "Section",
    "ServerConfig",
    "load_config",
]
