"""Every word that the models are told, as text files that are the same for all families."""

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
    return files(__name__).joinpath(f"{name}.txt").read_text(encoding="utf-8").strip()
