"""Prompts from text files, which each feature keeps in `templates/` and which are the same for all families."""

import hashlib
from functools import cache
from importlib.resources import files
from string import Template


def prompt(name: str, /, **values: str) -> str:
    return Template(template(name)).substitute(values)


def mark_for(*texts: str) -> str:
    """A delimiter that none of these texts can hold, since it is their own hash."""
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:12]


def enclosed(title: str, text: str, mark: str) -> str:
    return f"=== {' '.join(title.split())} [{mark}] ===\n{text}\n=== end [{mark}] ==="


@cache
def template(name: str) -> str:
    """A text by its feature and its name, such as "synthesis/host"."""
    feature, _, stem = name.partition("/")
    return files("bot").joinpath(f"{feature}/templates/{stem}.txt").read_text(encoding="utf-8").strip()
