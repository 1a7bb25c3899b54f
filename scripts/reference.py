"""Write docs/reference.md from the commands' help, the settings' docstrings and the list of providers."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import typer.main
from pydantic.fields import FieldInfo
from typer.core import TyperOption

from bot import config
from bot.cli.main import app
from bot.seats.catalog import providers
from bot.settings import Settings

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"

# These are read where they are needed, and not through `Settings`.
OTHER_VARIABLES = {
    "ROUNDTABLE_METRICS_TOKEN": "The bearer token for `/metrics`.",
    "ROUNDTABLE_OCR_LANGUAGES": "Tesseract's languages, such as `eng+deu`.",
    "ROUNDTABLE_SEAT_TOKEN": "A guest seat's token, for `roundtable participant`.",
    "HTTPS_PROXY, HTTP_PROXY, NO_PROXY": "A proxy for model calls and Slack. Links are fetched without it.",
    "SSL_CERT_FILE": "Your own certificate authorities, for model calls and links.",
}
SECTIONS = {
    "`[[seats]]` and `[host]`": config.ModelConfig,
    "Only `[[seats]]`": config.SeatConfig,
    "Only `[host]`": config.HostConfig,
    "`prices` of a seat or the Host": config.Prices,
    "`[limits]`": config.Limits,
    "`[table]`": config.TableConfig,
    "`[channels.NAME]` or `[channels.ID]`": config.ChannelConfig,
    "`[sources]`": config.SourcesConfig,
    "`[[sources.connectors]]`": config.ConnectorConfig,
    "`[[clients]]`": config.ClientConfig,
    "`[archive]`": config.ArchiveConfig,
    "`[storage]`": config.StorageConfig,
    "`[server]`": config.ServerConfig,
}


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    heading, *body = (f"| {' | '.join(row)} |" for row in (headings, *rows))
    return "\n".join([heading, "|---" * len(headings) + "|", *body])


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def one_line(text: str) -> str:
    return " ".join(text.split())


def commands() -> Iterator[str]:
    for name, command in typer.main.get_command(app).commands.items():
        arguments = [each.metavar for each in command.params if not isinstance(each, TyperOption)]
        yield f"### `{' '.join(['roundtable', name, *arguments])}`"
        yield one_line(command.help.partition("\b")[0])  # The slash command's flags follow that mark.
        if options := [option_row(each) for each in command.params if isinstance(each, TyperOption)]:
            yield table(("Option", "Meaning"), options)


def option_row(option: TyperOption) -> tuple[str, str]:
    flags = code(f"{flag} {option.metavar or ''}".strip() for flag in (*option.opts, *option.secondary_opts))
    if option.required:
        return flags, f"{option.help} Required."
    return flags, f"{option.help} Default: `{option.default}`." if option.default else option.help


def field_row(name: str, field: FieldInfo) -> tuple[str, str]:
    assert field.description, f"{name} needs a docstring"
    meaning = one_line(field.description)
    if field.is_required():
        return f"`{name}`", f"{meaning} Required."
    if isinstance(field.default, str | int | float) and field.default != "":
        return f"`{name}`", f"{meaning} Default: `{json.dumps(field.default)}`."
    return f"`{name}`", meaning


def variables() -> str:
    settings = [field_row(field.validation_alias, field) for field in Settings.model_fields.values()]
    others = [(code(names.split(", ")), meaning) for names, meaning in OTHER_VARIABLES.items()]
    return table(("Variable", "Meaning"), [*settings, *others])


def provider_keys() -> str:
    rows = [
        (code(each.keys), code(each.bases), code(each.defaults))
        for each in providers().values()
        if each.defaults
    ]
    return table(("Key", "Another address", "Default models"), rows)


def config_keys() -> Iterator[str]:
    for heading, section in SECTIONS.items():
        inherited = section.__base__.model_fields
        rows = [field_row(key, field) for key, field in section.model_fields.items() if key not in inherited]
        yield f"### {heading}"
        yield table(("Key", "Meaning"), rows)


def page() -> str:
    parts = [
        "# Reference",
        "<!-- Generated from the code by `python -m scripts.reference`. -->",
        "## Commands",
        "Each takes `--help`, and `roundtable --version` prints the version. "
        "`roundtable ask` also takes the [options of `/roundtable`](usage.md#asking).",
        *commands(),
        "## Environment",
        "Set these in the environment, or in [`.env`](setup.md#where-settings-are-read).",
        variables(),
        "## Provider keys",
        "Each family's [default seat](models.md#choosing-seats) comes from the first row that offers it and has a key.",
        provider_keys(),
        "## The config file",
        "Every part of `roundtable.toml` is optional. Start from [the example](../roundtable.example.toml).",
        *config_keys(),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
