"""`roundtable.toml`: the seats, the Host, the sources and the team's limits."""

from bot.config.loading import load_config
from bot.config.sections import (
    MAX_LABEL_CHARS,
    ArchiveConfig,
    ChannelConfig,
    ClientConfig,
    Config,
    ConnectorConfig,
    HostConfig,
    Limits,
    ModelConfig,
    Prices,
    SeatConfig,
    Section,
    ServerConfig,
)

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
