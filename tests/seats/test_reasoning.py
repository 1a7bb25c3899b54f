import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.seats.reasoning import strip_reasoning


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


FORMATS = [
    "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>",
    "<|start|>assistant<|channel|>analysis<|message|>{}<|channel|>final <|constrain|>JSON<|message|>{}",
    "<reasoning>{}</reasoning><reasoning>And more.</reasoning>{}",
    "<reason>{}</reason>\n{}",
    "<|channel>thought\n{}<channel|>{}",
    "<mm:think>{}</mm:think>{}",
    "<longcat_think>{}</longcat_think>{}",
    "<think>\n{}\n</think>\n<answer>\n{}\n</answer>",
    "<think>{}</think><response>{}</response>",
    "<|START_THINKING|>{}<|END_THINKING|><|START_RESPONSE|>{}<|END_RESPONSE|>",
    "<|begin_of_thought|>{}<|end_of_thought|>\n\n<|begin_of_solution|>\n\n{}\n\n<|end_of_solution|>",
    "<|open|>think<|sep|>{}<|close|>think<|sep|><|open|>response<|sep|>{}<|close|>response<|sep|>",
    "<|inner_prefix|>{}<|inner_suffix|>{}",
    "<|think|>{}<|end|><|begin|>assistant<|content|>{}",
    '<details type="reasoning" done="true">\n<summary>Thought</summary>\n> {}\n</details>\n{}',
]
WITHOUT_AN_OPENING_TAG = [
    "analysis{}assistantfinal{}",
    "{}<|end|><|start|>assistant<|channel|>final<|message|>{}",
    "thought\n{}<channel|>{}",
    "Thinking...\n{}\n...done thinking.\n\n{}",
    "Here is my thought process:\n{}\nHere is my response:\n{}",
    "Here are my reasoning steps:\n{}\n[BEGIN FINAL RESPONSE]\n{}\n[END FINAL RESPONSE]<|end|>",
]


@pytest.mark.parametrize("form", FORMATS + WITHOUT_AN_OPENING_TAG)
def test_the_marks_of_open_models_and_gateways_are_known(form):
    assert strip_reasoning(form.format("SQLite might do. No, wait.", "Use Postgres.")) == "Use Postgres."


@pytest.mark.parametrize("form", FORMATS)
def test_reasoning_that_was_cut_short_is_no_answer(form):
    assert strip_reasoning(form.partition("{}")[0] + "SQLite might") == ""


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
        "Send this:\n<reason>expired</reason>\nand log it.",
        "<answer>42</answer>",
        "analysis of the logs shows no fault.",
        "Here is my thought process: Postgres is already running.",
        "Split at `<|channel|>final<|message|>`, and drop `<|return|>`",
        "    indented code\n\nThen prose.",
    ],
)
def test_an_answer_about_the_tag_is_left_alone(answer):
    assert strip_reasoning(answer) == answer


@given(st.text("ab `~\n"), st.text("cd `~\n"))
def test_whatever_the_reasoning_holds_none_of_it_is_shown(reasoning, answer):
    assert strip_reasoning(f"<think>{reasoning}.</think>Yes{answer}") == f"Yes{answer}".rstrip()
