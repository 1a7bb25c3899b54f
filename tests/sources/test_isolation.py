"""The child processes that run the parsers."""

import asyncio
import subprocess
import sys
from contextlib import aclosing

import pytest

from bot.documents.model import MAX_BYTES, Unreadable
from bot.sources.reader import MAX_CHILDREN, Reader
from tests.support.documents import pdf, report


@pytest.fixture
def children(monkeypatch):
    """Every real child that the reader starts, with its environment and how many ran beside it."""
    started, start = [], asyncio.create_subprocess_exec

    async def watched(*command, **options):
        child = await start(*command, **options)
        child.env, child.beside = options["env"], sum(other.returncode is None for other in started)
        started.append(child)
        return child

    monkeypatch.setattr(asyncio, "create_subprocess_exec", watched)
    return started


async def test_small_text_and_oversized_files_start_no_process(reader, children):
    await reader.read_file("notes.md", b"# Notes")
    with pytest.raises(Unreadable, match="more than 20 MB"):
        await reader.read_file("big.txt", bytes(MAX_BYTES + 1))

    assert children == []


async def test_large_text_comes_back_whole_from_a_child_that_has_no_keys(reader, children, monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "the-bot's-token")
    text = "Grüße\n" * 200_000

    assert (await reader.read_file("log.txt", text.encode())).text == text
    assert [set(child.env) - {"PATH", "TESSDATA_PREFIX"} for child in children] == [{"PYTHONPATH"}]


async def test_a_child_is_killed_at_the_time_limit(children):
    async with aclosing(Reader([], time_limit_s=0.3)) as reader:
        with pytest.raises(Unreadable, match=r"more than 0\.3 seconds"):
            await reader.read_file("slow.html", b"<html>" + b"<p>a" * 1_000_000)

    assert [child.returncode for child in children] == [-9]


async def test_a_child_is_killed_when_its_reading_is_cancelled(reader, children):
    task = asyncio.create_task(reader.read_file("long.pdf", report(50)))
    while not children:  # noqa: ASYNC110
        await asyncio.sleep(0.005)
    task.cancel()
    await asyncio.wait([task])

    assert children[0].returncode == -9


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the memory limit.")
async def test_a_file_that_swells_in_memory_is_refused(reader):
    # Ten million lists of one item each take 88 bytes apiece, which alone is more than the limit.
    nested = ",".join(["[" * 100 + "]" * 100] * 99_000)
    notebook = '{"nbformat": 4, "cells": [], "metadata": {"items": [' + nested + "]}}"

    with pytest.raises(Unreadable, match="too much memory"):
        await reader.read_file("swelling.ipynb", notebook.encode())


async def test_only_a_few_children_run_at_once(reader, children):
    files = [pdf(f"Plan {number}") for number in range(MAX_CHILDREN + 2)]

    readings = await asyncio.gather(*(reader.read_file("plan.pdf", data) for data in files))

    assert [reading.text[-1] for reading in readings] == [str(number) for number in range(len(files))]
    assert max(child.beside for child in children) < MAX_CHILDREN


async def test_waiting_behind_slow_files_does_not_use_up_a_source_s_time():
    slow = b"<html>" + b"<p>a" * 2_000_000
    async with aclosing(Reader([], time_limit_s=2)) as reader:
        ahead = [reader.read_file("slow.html", slow) for _ in range(MAX_CHILDREN)]
        last = reader.read_file("quick.html", b"<p>Hello")
        *refusals, reading = await asyncio.gather(*ahead, last, return_exceptions=True)

    assert {str(refusal) for refusal in refusals} == {"It took more than 2 seconds to read."}
    assert reading.text == "Hello"


def test_importing_the_reader_loads_no_parser_and_no_http_client():
    code = "import sys, bot.sources.reader; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not {
        "httpx",
        "pypdfium2",
        "PIL",
        "openpyxl",
        "lxml",
    } & set(loaded)
