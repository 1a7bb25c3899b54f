"""Jupyter notebooks, as their cells and what those printed."""

import json
import re
from collections.abc import Iterator
from typing import Any

from bot.documents.file import File
from bot.documents.model import Extract, Omissions
from bot.documents.notation import fenced
from bot.documents.web_page import read_fragment

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_INLINE_PICTURE = re.compile(r"\(data:image/[^)\s]*\)")
_PICTURE = re.compile(r"!\[[^\]\n]{0,300}\]\(|<img\s")
_HTML_COMMENT = re.compile(r"(```.*?(?:```|\Z)|`[^`\n]*`)|<!--(.*?)(?:-->|\Z)", re.S)


def read(file: File) -> Extract:
    decoded = file.decode()
    try:
        notebook = json.loads(decoded.text)
    except ValueError:
        return decoded  # It may hold the marks of a merge conflict, which a person would see too.
    if not (isinstance(notebook, dict) and "nbformat" in notebook and "cells" in notebook):
        return decoded
    language = notebook.get("metadata", {}).get("language_info", {}).get("name", "")
    omissions = Omissions()
    cells = (
        f"[Cell {number}]\n{text}"
        for number, cell in enumerate(notebook["cells"], 1)
        if (text := "\n".join(filter(None, _cell(cell, language, omissions))))
    )
    return omissions.extract("\n\n".join(cells), *decoded.notes)


def _cell(cell: dict[str, Any], language: str, omissions: Omissions) -> Iterator[str]:
    source = "".join(cell.get("source", "")).strip("\n")
    if cell.get("cell_type") != "code":
        yield _markdown(source, omissions)
        return
    yield _fenced(source, language)
    for output in cell.get("outputs", []):
        if text := _output(output, omissions):
            yield f"[output]\n{text}"


def _markdown(source: str, omissions: Omissions) -> str:
    def without_comment(match: re.Match[str]) -> str:
        omissions.hide(match[2] or "")
        return match[1] or ""

    source = _HTML_COMMENT.sub(without_comment, source)
    omissions.parts["picture"] += len(_PICTURE.findall(source))
    return _INLINE_PICTURE.sub("()", source).strip()


def _output(output: dict[str, Any], omissions: Omissions) -> str:
    """An output comes in several forms. This takes the one that Jupyter would show."""
    if output.get("output_type") == "error":
        return _fenced("\n".join(output.get("traceback", [])) or f"{output['ename']}: {output['evalue']}")
    forms = output.get("data", {"text/plain": output.get("text", "")})
    if any("plotly" in form or "vega" in form for form in forms):
        omissions.parts["chart"] += 1
        return ""
    if "text/html" in forms and (text := read_fragment("".join(forms["text/html"]), omissions)):
        return text
    if marked_up := forms.get("text/markdown") or forms.get("text/latex"):
        return _markdown("".join(marked_up), omissions)
    if any(form.startswith("image/") for form in forms):
        omissions.parts["picture"] += 1
        return "[image]"
    if "application/json" in forms:
        return _fenced(json.dumps(forms["application/json"], ensure_ascii=False), "json")
    return _fenced("".join(forms.get("text/plain", "")))


def _fenced(code: str, language: str = "") -> str:
    # A progress bar redraws its line, and only the last drawing stays on the screen.
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in _COLOUR_CODE.sub("", code).split("\n"))
    code = "\n".join(lines).strip("\n")
    return fenced(code, language) if code.strip() else ""
