"""Removes the hidden reasoning that some models write into their answer, and characters that are not text."""

import re
from collections.abc import Iterator

_NAMES = "think|thinking|thought|reasoning|seed:think"
_TAG = rf"<(?P<slash>/?)(?:{_NAMES})>|\[(?P<bracket>/?)(?-i:THINK)\]|◁(?P<arrow>/?)think▷"
_ANY_TAG = re.compile(_TAG, re.IGNORECASE)
_TAG_OR_CODE = re.compile(rf"{_TAG}|(?P<fence>^[ \t>]*(?:`{{3,}}(?=[^`\n]*$)|~{{3,}}))|`+", re.I | re.M)
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
MAX_INLINE_CODE_CHARS = 500


def strip_reasoning(text: str) -> str:
    """The answer alone. Either tag may be missing, and a tag in code or in quotation marks is only a word."""
    text = clean_text(text)
    kept: list[str] = []
    position = 0
    while tag := next(_tags_outside_code(text, position), None):
        before, after = text[position : tag.start()], tag.end()
        if _closes(tag):
            if position and not _starts_line(text, tag):  # The reasoning has ended: this is a mention.
                kept.append(text[position:after])
            else:  # The chat template wrote the opening tag, so all before this is reasoning.
                kept.clear()
            position = after
            continue
        # Reasoning is not careful markdown, so a stray backtick in it must not hide its end.
        end = next((each for each in _ANY_TAG.finditer(text, after) if _ends_reasoning(text, each)), None)
        if end is None:
            # Reasoning that was cut off starts a line. In mid-sentence, the answer is talking about the tag.
            cut_off = _starts_line(text, tag) or not before.strip()
            return _trimmed("".join([*kept, before if cut_off else text[position:]]))
        kept.append(before)
        position = end.end()
    return _trimmed("".join([*kept, text[position:]]))


def clean_text(text: str) -> str:
    """Text that can be stored and shown: no lone surrogates, no NULs, no terminal escapes."""
    return _CONTROLS.sub("", text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _tags_outside_code(text: str, position: int) -> Iterator[re.Match[str]]:
    while found := _TAG_OR_CODE.search(text, position):
        position = found.end()
        if found["fence"]:
            fence = found["fence"].lstrip(" \t>")
            closing = re.compile(rf"\n[ \t>]*{fence}{fence[0]}*[ \t\r]*$", re.M).search(text, position)
            position = closing.end() if closing else position
        elif found[0].startswith("`"):
            line = text[position : position + MAX_INLINE_CODE_CHARS].partition("\n")[0]
            closing = re.search(rf"(?<!`){found[0]}(?!`)", line)
            position += closing.end() if closing else 0
        elif not _is_quoted(text, found):
            yield found


def _closes(tag: re.Match[str]) -> bool:
    return bool(tag["slash"] or tag["bracket"] or tag["arrow"])


def _ends_reasoning(text: str, tag: re.Match[str]) -> bool:
    return _closes(tag) and not _is_quoted(text, tag)


def _is_quoted(text: str, tag: re.Match[str]) -> bool:
    around = text[tag.start() - 1 : tag.start()] + text[tag.end() : tag.end() + 1]
    return around in ("``", '""', "''", "“”")


def _starts_line(text: str, tag: re.Match[str]) -> bool:
    return not text[text.rfind("\n", 0, tag.start()) + 1 : tag.start()].strip()


def _trimmed(text: str) -> str:
    """Without blank edges, but with the indent of an opening block of code."""
    text = text.rstrip()
    first_line = text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]
    return first_line if first_line.startswith(("    ", "\t")) else first_line.lstrip()
