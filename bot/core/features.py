"""The list of features, and the one way in which a shared layer finds their parts.

docs/contributing.md has the names that the layers look for.
"""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

# Each is a package in `bot`. If several have work under way, a terminal reports that of the first.
FEATURES = (
    "sources",
    "revisions",
    "inquiry",
    "synthesis",
    "objections",
    "positions",
    "decisions",
    "record",
)


@cache
def feature_parts(module: str, name: str) -> tuple[Any, ...]:
    """`bot.<feature>.<module>.<name>` of each feature that has it."""
    paths = (f"bot.{feature}.{module}" for feature in FEATURES)
    modules = (import_module(path) for path in paths if find_spec(path))
    return tuple(getattr(each, name) for each in modules if hasattr(each, name))


def feature_entries(module: str, name: str) -> dict[Any, Any]:
    """The same for a part that is a dict, with the entries of all features in one."""
    return {key: value for part in feature_parts(module, name) for key, value in part.items()}
