"""What a command reads after its settings: the config, and any keys that another project's `.env` can lend."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from bot.config import Config, load_config
from bot.seats.catalog import Provider, first_set, providers
from bot.settings import ENV_FILE, Settings, is_file, is_url, read_setup_file, read_working_env_file


def config_for(settings: Settings) -> Config:
    """A relative archive in the config folder's file lies beside it, and not in whichever project we run in."""
    config = load_config(settings.config_file)
    if settings.config_path or not config.archive.repo:
        return config
    archive = config.archive.model_copy(update={"repo": settings.config_dir / config.archive.repo})
    return config.model_copy(update={"archive": archive})


def borrow_keys(settings: Settings, config: Config) -> list[str]:
    """Put provider keys from another project's `.env` into `os.environ`. Returns the variables that were set."""
    if not _has_foreign_env_file(settings):
        return []
    values, broken_lines = read_working_env_file()
    # A model with a key of its own and no address follows the base variable, which would give that key away.
    models = [*config.seats, *filter(None, [config.host])]
    is_address_safe = not any(model.api_key_env and not model.api_base for model in models)
    borrowed: list[str] = []
    for provider in providers().values():
        if any(base in line for base in provider.bases for line in broken_lines.values()):
            continue  # The key belongs with an address that cannot be read.
        if first_set(provider.bases, values) and not is_address_safe:
            continue
        lent = _key_and_address(provider, values)
        os.environ.update(lent)
        borrowed += lent
    return borrowed


def files_read(settings: Settings, borrowed: Sequence[str] = (), *, with_config: bool = True) -> str:
    """Names each file that the settings came from, and what was taken from one that is not Roundtable's."""
    env_file = settings.config_dir / ENV_FILE
    own = [_described(env_file)] if is_file(env_file) else []
    if with_config and settings.config_file:
        own.append(_described(settings.config_file))
    missing = "settings" if with_config else ENV_FILE
    said = f"Read {' and '.join(own)}." if own else f"Found no {missing} in {settings.config_dir.absolute()}."
    if not _has_foreign_env_file(settings):
        return said
    taken = f"only {', '.join(borrowed)}" if borrowed else "nothing"
    return (
        f"{said} Took {taken} from {ENV_FILE.absolute()}; "
        "if that file is Roundtable's own, name its folder in ROUNDTABLE_CONFIG_DIR."
    )


def redis_passed_over(settings: Settings) -> str | None:
    """A warning for a deployment that took the folder for its own, and would seem to have lost its roundtables."""
    if settings.redis_url or not _has_foreign_env_file(settings):
        return None
    if "REDIS_URL" not in read_working_env_file().values:
        return None
    return (
        f"The REDIS_URL in {ENV_FILE.absolute()} is not used, so the roundtables in that Redis are not seen. "
        f"The private Redis in {settings.data_dir} is used instead."
    )


def _has_foreign_env_file(settings: Settings) -> bool:
    return is_file(ENV_FILE) and settings.config_dir.resolve() != Path.cwd()


def _key_and_address(provider: Provider, values: Mapping[str, str]) -> dict[str, str]:
    """Both or neither, and neither if the provider can already be called."""
    key, base = first_set(provider.keys, values), first_set(provider.bases, values)
    is_set_up = first_set(provider.keys if provider.needs_key else provider.keys + provider.bases, os.environ)
    if not key or is_set_up or (base and not is_url(values[base], "http", "https")):
        return {}
    # The first base variable wins over any other that the shell has.
    lent = {key: values[key]} | ({provider.bases[0]: values[base]} if base else {})
    is_usable = all(value.isascii() and value.isprintable() and "${" not in value for value in lent.values())
    return lent if is_usable else {}


def _described(path: Path) -> str:
    guess = is_file(path) and read_setup_file(path).guessed_charset  # A pipe cannot be read twice.
    return f"{path.absolute()} (its character set was guessed as {guess})" if guess else str(path.absolute())
