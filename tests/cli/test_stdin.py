import os
import sys

import pytest

from bot.cli import arguments as stdin
from bot.core.errors import Refusal

DIFF = "diff --git a/pay.py b/pay.py\n--- a/pay.py\n+++ b/pay.py\n@@ -1 +1 @@\n-total = 2*3\n+total = 2*3*4\n"


@pytest.fixture
def pipe(monkeypatch):
    """The writing end of standard input."""
    reading, writing = os.pipe()
    monkeypatch.setattr(stdin, "FIRST_BYTE_S", 0)
    monkeypatch.setattr(stdin, "NEXT_BYTE_S", 0)
    with os.fdopen(reading) as theirs, os.fdopen(writing, "wb", buffering=0) as ours:
        monkeypatch.setattr(sys, "stdin", theirs)
        yield ours


@pytest.mark.parametrize("options", [[], ["--file", "-"]])
async def test_piped_text_is_a_source(shell, providers, options):
    result = await shell.run("ask", "Is this safe?", *options, typed=DIFF)

    assert result.status == 0 and "standard input" in result.record
    assert providers.requests[0].user.count(DIFF.strip()) == 1


async def test_piped_text_is_checked_for_credentials(shell, providers):
    result = await shell.run(
        "ask", "Is this safe?", typed="+token = ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    )

    assert result.status == 1 and "--allow-credential" in result.err
    assert not providers.requests


def test_an_open_silent_pipe_is_passed_over_with_a_word(pipe, capsys):
    assert stdin.piped_source(was_asked_for=False) == b""
    assert "--file -" in capsys.readouterr().err


def test_half_of_a_text_does_not_pass_for_the_whole(pipe):
    pipe.write(DIFF.encode())

    with pytest.raises(Refusal, match="fell silent"):
        stdin.piped_source(was_asked_for=False)


def test_an_empty_pipe_is_no_source_unless_one_was_asked_for(pipe):
    pipe.write(b"\n")
    pipe.close()

    assert stdin.piped_source(was_asked_for=False) == b""
    with pytest.raises(Refusal, match="empty"):
        stdin.piped_source(was_asked_for=True)


def test_standard_input_as_nohup_leaves_it_is_empty(monkeypatch):
    with os.fdopen(os.open(os.devnull, os.O_WRONLY)) as unreadable:
        monkeypatch.setattr(sys, "stdin", unreadable)

        assert stdin.piped_source(was_asked_for=False) == b""


def test_a_piped_question_may_be_in_any_character_set(pipe):
    pipe.write("Café or tea?\r\n".encode("utf-16"))
    pipe.close()

    assert stdin.piped_question() == "Café or tea?"
