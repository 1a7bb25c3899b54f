"""The config file as a whole, and its smaller sections."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from bot.config.base import Section, Text, names_channel, shown
from bot.config.clients import ClientConfig
from bot.config.connectors import ChannelId, ConnectorConfig
from bot.config.seats import Label, ModelConfig, SeatConfig
from bot.settings import expand_home


def _host_name(host: str) -> str:
    if "/" in host or " " in host:
        raise ValueError('must be a host name alone, such as "wiki.example.com"')
    return host.lower()


def _path_text(path: object) -> object:
    if not str(path).strip():
        raise ValueError("must not be empty")
    if not str(path).isprintable():  # TOML reads the start of "C:\records" as a carriage return.
        raise ValueError("has backslashes, so it belongs in single quotation marks")
    return path


class HostConfig(ModelConfig):
    # None lets the Host read the sources that its provider has already had as a seat. The field is left out of
    # dumps, because the roster makes a plain `ModelConfig` from one.
    reads_sources: bool | None = Field(default=None, exclude=True)


class Limits(Section):
    seat_timeout_s: float = Field(default=300, gt=0, strict=True)
    per_user_per_hour: int = Field(default=20, ge=0, strict=True)  # 0 turns the limit off.
    daily_usd: float = Field(default=25, ge=0, strict=True)  # 0 turns the limit off.
    allow_external_users: bool = False


class SourcesConfig(Section):
    allow_hosts: tuple[Annotated[Text, AfterValidator(_host_name)], ...] = ()
    connectors: tuple[ConnectorConfig, ...] = ()


class TableConfig(Section):
    steering: Literal["anyone", "asker"] = "anyone"
    prepare_synthesis: bool = True
    confirm_synthesis: bool = True
    expert_field: Text | None = None


class ChannelConfig(Section):
    seats: tuple[Label, ...] = ()  # The channel's default seats. If it is empty, the roster's are used.
    allowed_seats: tuple[Label, ...] = ()  # Empty means all.
    host: Label | None = None  # The seat whose model hosts here.
    search_approved: bool = False

    def allows(self, label: str) -> bool:
        return not self.allowed_seats or label.casefold() in map(str.casefold, self.allowed_seats)

    @model_validator(mode="after")
    def _defaults_are_allowed(self) -> Self:
        for label in self.seats:
            if not self.allows(label):
                raise ValueError(f"seats names {shown(label)}, which is not in allowed_seats")
        return self


class ArchiveConfig(Section):
    repo: Annotated[Path, BeforeValidator(_path_text), AfterValidator(expand_home)] | None = None
    private_channels: tuple[ChannelId, ...] = ()  # Those that are archived although they are private.


class StorageConfig(Section):
    retention_days: int | None = Field(default=None, gt=0, strict=True)


class ServerConfig(Section):
    bind: Text | None = None
    allowed_hosts: tuple[Annotated[Text, AfterValidator(_host_name)], ...] = ()


class Config(Section):
    """The whole config file, validated. Every section is optional."""

    host: HostConfig | None = None
    seats: tuple[SeatConfig, ...] = ()
    clients: tuple[ClientConfig, ...] = ()
    limits: Limits = Limits()
    sources: SourcesConfig = SourcesConfig()
    table: TableConfig = TableConfig()
    channels: dict[str, ChannelConfig] = Field(default={})
    archive: ArchiveConfig = ArchiveConfig()
    storage: StorageConfig = StorageConfig()
    server: ServerConfig = ServerConfig()

    @property
    def token_variables(self) -> list[str]:
        """The variables that hold the bearer tokens of guests and clients."""
        guests = [seat.token_env for seat in self.seats if seat.token_env]
        return [*guests, *(client.token_env for client in self.clients)]

    def channel(self, id: str, name: str | None = None) -> ChannelConfig:
        """A channel's settings. Its id wins over its name, which anyone may be able to change."""
        named = (settings for key, settings in self.channels.items() if names_channel(key, id, name))
        return self.channels.get(id) or next(named, ChannelConfig())

    def channel_problems(self, seats: Sequence[SeatConfig]) -> Iterator[str]:
        """Where `[channels]` names a seat that is not among these, or a Host with no model to call."""
        routes = {seat.label.casefold(): seat.route for seat in seats}
        for key, channel in self.channels.items():
            for label in (*channel.seats, *channel.allowed_seats, *([channel.host] if channel.host else [])):
                if label.casefold() not in routes:
                    yield f"channels.{key} names {shown(label)}, which is no seat's label"
            if channel.host and routes.get(channel.host.casefold(), "api") != "api":
                yield f'channels.{key}.host must be a seat with route = "api"'

    @model_validator(mode="after")
    def _seats_are_distinct_and_known(self) -> Self:
        for number, seat in enumerate(self.seats, 1):
            for earlier in self.seats[: number - 1]:
                if earlier.label.casefold() == seat.label.casefold():
                    raise ValueError(f"seats[{number}].label: two seats are labelled {shown(seat.label)}")
                if seat.token_env and earlier.token_env == seat.token_env:
                    raise ValueError(f"seats[{number}].token_env: each guest needs a token of its own")
        if self.seats and (problem := next(self.channel_problems(self.seats), None)):
            raise ValueError(problem)
        return self

    @model_validator(mode="after")
    def _clients_are_distinct(self) -> Self:
        for number, client in enumerate(self.clients, 1):
            earlier = self.clients[: number - 1]
            if any(each.name.casefold() == client.name.casefold() for each in earlier):
                raise ValueError(f"clients[{number}].name: two clients are named {shown(client.name)}")
            taken = [*(each.token_env for each in earlier), *(seat.token_env for seat in self.seats)]
            if client.token_env in taken:
                raise ValueError(
                    f"clients[{number}].token_env: each client and guest needs a token of its own"
                )
        return self
