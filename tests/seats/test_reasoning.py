import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.text.reasoning import strip_reasoning


@pytest.mark.parametrize(
    ("written", "answer"),
    [
        ("<think>x</think>Yes", "Yes"),
        ("x</think>Yes", "Yes"),
        ("<think>x", ""),
        ("\n<Thinking>\nx\n</Thinking>\n\nYes\n", "Yes"),
        ("[THINK]x[/THINK]Yes", "Yes"),
        ("<think>x</think>Yes.\n<think>y</think>And no.", "Yes.\nAnd no."),
        ("<think>x</think>Yes.\n<think>But wait", "Yes."),
        ("<think>an open ``` fence\n```\nand a ` tick</think>Yes", "Yes"),
        ("an open fence\n```\nx\n</think>\nYes", "Yes"),
        ("a draft\n```\nx\n</think>\nYes\n```\ncode\n```", "Yes\n```\ncode\n```"),
        ("<think>end it with `</think>` later</think>Yes", "Yes"),
        ("<think>x</think>Strip up to </think> first.", "Strip up to </think> first."),
        ("a\x00b\ud800\x1b[2J", "ab\ufffd[2J"),
        ("\ud83d\udc18", "🐘"),
    ],
)
def test_reasoning_goes_and_the_answer_stays(written, answer):
    assert strip_reasoning(written) == answer


@pytest.mark.parametrize(
    "answer",
    [
        "Strip `<think>` and `</think>` first.",
        "Use `s.split('x</think>')` here.",
        "```xml\n<think>x</think>\n```\nLike that.",
        "~~~\n</think>\n~~~",
        "Cut short:\n```xml\n<think>x</think>",
        'It ends with "</think>", always.',
        "Qwen writes a <think> tag before it answers.",
        "Strip the <think> and </think> tags.",
        "Qwen writes <think>...</think> first.",
        "Ask for a <reasoning>why</reasoning> field.",
        "    indented code\n\nThen prose.",
    ],
)
def test_an_answer_about_the_tag_is_left_alone(answer):
    assert strip_reasoning(answer) == answer


@given(st.text("ab `~\n"), st.text("cd `~\n"))
def test_whatever_the_reasoning_holds_none_of_it_is_shown(reasoning, answer):
    assert strip_reasoning(f"<think>{reasoning}.</think>Yes{answer}") == f"Yes{answer}".rstrip()
