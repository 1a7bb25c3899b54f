"""Finding the marked messages in the source, with what a translator must know about each.

Babel's own extractor misses calls inside f-strings on Python 3.11, and cannot tell a title from a sentence.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from babel.messages.catalog import Catalog

ROOT = Path(__file__).parents[2]
COMMENT_TAG = "# Translators:"
_MARKERS = ("_", "N_", "ngettext", "Plural", "pgettext")
_MARKER_CALL = re.compile(r"\b(?:_|N_|[np]gettext|Plural)\(")

_BUTTON = "A button: aim for 30 characters. At most 75 characters."
_OPTION = "An option in a form. At most 75 characters."
# Slack's limits, by the function that takes the message and the argument in which it stands.
_LIMITS = {
    ("modal", 0): "A window's title. At most 24 characters.",
    ("modal", "submit"): "A form's submit button. At most 24 characters.",
    ("button", 0): _BUTTON,
    ("Label", 0): _BUTTON,
    ("plain_text", 0): "At most 75 characters.",
    ("_header", 0): "At most 75 characters.",
    ("_menu", 1): "At most 75 characters.",
    ("one_of", 2): _OPTION,
    ("some_of", 2): _OPTION,
    ("radio", 2): _OPTION,
}
_CONFIRMED_BUTTON = "Also the button that confirms it. At most 30 characters."


def extract() -> Catalog:
    """The template: every marked message in `bot`."""
    template = Catalog(project="Roundtable")
    for path in sorted((ROOT / "bot").rglob("*.py")):
        source = path.read_text(encoding="utf-8")
        if "bot.core.i18n" not in source or not _MARKER_CALL.search(source):
            continue
        lines = source.split("\n")
        for call, limit in _marked_calls(ast.parse(source), ""):
            texts = [
                each.value
                for each in call.args
                if isinstance(each, ast.Constant) and isinstance(each.value, str)
            ]
            if not texts:
                continue  # It translates a constant that `N_` has marked elsewhere.
            template.add(
                (texts[0], texts[1]) if _name(call) in ("ngettext", "Plural") else texts[-1],
                locations=[(path.relative_to(ROOT).as_posix(), 0)],
                auto_comments=filter(None, [_comment_above(lines, call.lineno), limit]),
                context=texts[0] if _name(call) == "pgettext" else None,
            )
    return template


def _marked_calls(node: ast.AST, limit: str) -> Iterator[tuple[ast.Call, str]]:
    if not isinstance(node, ast.Call):
        for child in ast.iter_child_nodes(node):
            yield from _marked_calls(child, limit)
        return
    name = _name(node)
    if name in _MARKERS:
        yield node, limit
    yield from _marked_calls(node.func, limit)
    arguments = {**dict(enumerate(node.args)), **{each.arg: each.value for each in node.keywords}}
    for place, argument in arguments.items():
        if name == "Action" and place == "label" and "warning" in arguments:
            yield from ((call, _CONFIRMED_BUTTON) for call, _limit in _marked_calls(argument, ""))
        yield from _marked_calls(argument, _LIMITS.get((name, place), ""))


def _name(call: ast.Call) -> str:
    return getattr(call.func, "id", None) or getattr(call.func, "attr", "")


def _comment_above(lines: list[str], line_number: int) -> str:
    """A comment for translators holds for the rest of the statement or collection that it heads."""
    indent = len(lines[line_number - 1]) - len(lines[line_number - 1].lstrip())
    for distance, line in enumerate(reversed(lines[: line_number - 1])):
        its_indent = len(line) - len(line.lstrip())
        if line.lstrip().startswith(COMMENT_TAG) and distance == 0:
            return line.strip().removeprefix(COMMENT_TAG).strip()
        if line.strip() and its_indent < indent:  # This line opens what the message stands in.
            is_collection = line.endswith(("(", "[", "{"))
            return _comment_above(lines, line_number - 1 - distance) if is_collection else ""
        if not line.strip() or indent == 0:
            break
    return ""
