"""Jupyter notebooks."""

import json

import pytest

from bot.documents.notices import needs_confirmation
from tests.support.office import notes, read


def notebook(*cells):
    metadata = {"language_info": {"name": "python"}}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4}).encode()


async def test_a_notebook_is_read_as_its_cells_and_their_outputs(reader):
    outputs = [
        {"output_type": "stream", "text": ["10%\r100%\n", "done\n"]},
        {"data": {"text/plain": "<Styler>", "text/html": ["<table><tr><th>p95<td>", "41</table>"]}},
        {"data": {"text/plain": "<Figure>", "image/png": "iVBOR" * 1000}},
        {"output_type": "error", "traceback": ["\x1b[31mKeyError\x1b[0m: 'ms'"]},
    ]
    data = notebook(
        {"cell_type": "markdown", "source": ["# Timings<!-- Fudge these. -->\n", "Write `<!-- x -->`."]},
        {"cell_type": "code", "source": [], "outputs": []},
        {"cell_type": "code", "source": "measure()", "outputs": outputs},
    )

    reading = await reader.read_file("timings", data)

    assert reading.text.split("\n[output]\n") == [
        "[Cell 1]\n# Timings\nWrite `<!-- x -->`.\n\n[Cell 3]\n```python\nmeasure()\n```",
        "```\n100%\ndone\n```",
        "| p95 | 41 |",
        "[image]",
        "```\nKeyError: 'ms'\n```",
    ]
    assert notes(reading) == ["1 picture left out", "hidden text left out"]
    assert not needs_confirmation(reading.notes)


@pytest.mark.parametrize("text", ['{"cells": [1, 2]}', '{"cells": [\n<<<<<<< HEAD'])
def test_other_json_and_a_broken_notebook_are_left_as_written(text):
    assert read(text.encode(), "plan.ipynb").text == text


def test_a_page_about_a_notebook_is_read_as_a_page():
    assert read(b"<html><p>Preview", "plan.ipynb").text == "Preview"
