"""Removes the hidden reasoning that some models write into their answer, and characters that are not text."""

import re
from collections.abc import Iterator

from bot.text.typed import trimmed

MAX_INLINE_CODE_CHARS = 500
MAX_MENTION_CHARS = 8  # What stands between the tags in "<think>...</think>" or "<think> and </think>".

_NAME = r"(?i:(?:\w{1,12}[:_|])?think(?::\w{1,20})?|thinking|thought)"  # Also `seed:think` and the like.
# The tags that open and close reasoning, wherever they stand.
_TAGS = (
    (rf"<{_NAME}>", rf"</{_NAME}>"),
    (r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    (r"◁think▷", r"◁/think▷"),  # Kimi
    (r"<\|open\|>think<\|sep\|>", r"<\|close\|>think<\|sep\|>"),  # Kimi K3
    (r"<\|channel>thought", r"<channel\|>"),  # Gemma 4
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Command
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),  # Apertus
    (r"<\|think\|>", r"<\|content\|>"),  # Solar
    (  # gpt-oss
        r"(?:<\|start\|>assistant)?<\|channel\|>(?:analysis|commentary)",
        r"<\|channel\|>final(?: ?<\|constrain\|> ?\w{1,20})?<\|message\|>",
    ),
    (r"\AHere are my reasoning steps:(?=[\s\S]*\[BEGIN FINAL)", r"\[BEGIN FINAL RESPONSE\]"),  # Apriel
)
# An answer could use these marks for its own ends, so they count only at the start of a reply.
_LEADING_REASONING = re.compile(
    r"""(?:\s*(?:
        (?i: <reason(?:ing)?> .*? (?:</reason(?:ing)?>|\Z) )  # gpt-oss on Bedrock
      | Thinking\.\.\.\n .*? \.\.\.done\ thinking\.  # `ollama run`, in a paste or as a guest's command
      | <details\ type="reasoning" .*? (?:</details>|\Z)  # Open WebUI
      | analysis .*? assistantfinal  # gpt-oss, if its server drops special tokens
      | Here(?:\ is|'s)\ my\ thought\ process: .*? Here(?:\ is|'s)\ my\ response:  # Granite 3
    ))*""",
    re.DOTALL | re.VERBOSE,
)
# What some models put around the answer itself. Both lists start with the outermost mark.
_ANSWER_STARTS = ("<|START_RESPONSE|>", "<|START_TEXT|>", "<|begin_of_solution|>", "<|open|>response<|sep|>")
_ANSWER_ENDS = (
    *("<|return|>", "<|end|>", "<|end_of_msg|>", "<|close|>message<|sep|>", "<|close|>response<|sep|>"),
    *("<|END_RESPONSE|>", "<|END_TEXT|>", "<|end_of_solution|>", "[END FINAL RESPONSE]"),
)
_ANSWER_ELEMENT = re.compile(r"<(answer|response)>(.*?)(?:</\1>)?", re.DOTALL)

_OPENING = "|".join(opening for opening, _ in _TAGS)
_CLOSING = "|".join(closing for _, closing in _TAGS)
_TAG = f"{_OPENING}|(?P<closing>{_CLOSING})"
_FENCE = r"^[ \t>]*(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})"
_ANY_TAG = re.compile(_TAG)
_ANY_FENCE = re.compile(_FENCE, re.MULTILINE)
_TAG_OR_CODE = re.compile(rf"{_TAG}|{_FENCE}|`+", re.MULTILINE)
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def strip_reasoning(text: str) -> str:
    """The answer alone."""
    text = clean_text(text)
    answer = _trimmed(_without_tagged_reasoning(_LEADING_REASONING.sub("", text, count=1)))
    has_reasoned = answer != _trimmed(text)
    if has_reasoned and (element := _ANSWER_ELEMENT.fullmatch(answer)):
        answer = element[2]
    for mark in _ANSWER_STARTS:
        answer = answer.removeprefix(mark)
    for mark in _ANSWER_ENDS:
        answer = answer.rstrip().removesuffix(mark)
    return _trimmed(answer)


def clean_text(text: str) -> str:
    """Text that can be stored and shown: no lone surrogates, no NULs, no terminal escapes."""
    return _CONTROLS.sub("", text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def clean_line(text: str, max_chars: int) -> str:
    return " ".join(clean_text(text).split())[:max_chars]


def _without_tagged_reasoning(text: str) -> str:
    """Either tag may be missing, and a tag in code or in quotation marks is only a word."""
    if not _ANY_TAG.search(text):
        return text
    position = _end_of_unopened_reasoning(text)
    kept: list[str] = []
    ends_remain = True
    scan = position
    while tag := next((each for each in _tags_outside_code(text, scan) if not _closes(each)), None):
        scan = tag.end()
        # Reasoning is not careful markdown, so a stray backtick in it must not hide its end.
        end = _next_closing_tag(text, scan) if ends_remain else None
        ends_remain = end is not None
        leads = tag.start() == position or _starts_line(text, tag)
        if not leads and (end is None or end.start() - scan <= MAX_MENTION_CHARS):
            continue  # In mid-sentence, the answer is talking about the tag.
        kept.append(text[position : tag.start()])
        position = scan = end.end() if end else len(text)
    return "".join([*kept, text[position:]])


def _end_of_unopened_reasoning(text: str) -> int:
    """Some chat templates write the opening tag themselves, so that the reply starts inside the reasoning."""
    if first := next(_tags_outside_code(text, 0), None):
        return first.end() if _closes(first) else 0
    # The reasoning may have left a fence open. Then the fences do not pair up, and the tag only seems code.
    first = _ANY_TAG.search(text)
    if first and _closes(first) and _starts_line(text, first) and len(_ANY_FENCE.findall(text)) % 2:
        return first.end()
    return 0


def _tags_outside_code(text: str, position: int) -> Iterator[re.Match[str]]:
    while found := _TAG_OR_CODE.search(text, position):
        position = found.end()
        if fence := found["fence"]:
            closing = re.compile(rf"\n[ \t>]*{fence}{fence[0]}*[ \t\r]*$", re.M).search(text, position)
            position = closing.end() if closing else len(text)
        elif found[0].startswith("`"):
            line = text[position : position + MAX_INLINE_CODE_CHARS].partition("\n")[0]
            closing = next((run for run in re.finditer("`+", line) if run[0] == found[0]), None)
            position += closing.end() if closing else 0
        elif not _is_quoted(text, found):
            yield found


def _next_closing_tag(text: str, position: int) -> re.Match[str] | None:
    tags = _ANY_TAG.finditer(text, position)
    return next((tag for tag in tags if _closes(tag) and not _is_quoted(text, tag)), None)


def _closes(tag: re.Match[str]) -> bool:
    return bool(tag["closing"])


def _is_quoted(text: str, tag: re.Match[str]) -> bool:
    around = text[tag.start() - 1 : tag.start()] + text[tag.end() : tag.end() + 1]
    return around in ("``", '""', "''", "“”")


def _starts_line(text: str, tag: re.Match[str]) -> bool:
    position = tag.start()
    while position and text[position - 1] in " \t":
        position -= 1
    return position == 0 or text[position - 1] == "\n"


def _trimmed(text: str) -> str:
    """Without blank edges, but with the indent of an opening block of code."""
    text = trimmed(text)
    return text if text.startswith(("    ", "\t")) else text.lstrip()
