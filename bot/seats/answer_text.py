"""The text of an answer, taken from the provider's own reply where LiteLLM would garble it.

LiteLLM joins every text block of a reply with nothing between, so "I'll search for that." runs into the verdict.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import dropwhile

from bot.seats.catalog import Json
from bot.seats.exchange import Exchange, text_of_parts

MAX_NARRATION_CHARS = 300  # A longer passage before a search is a part of the answer, and is kept.


def answer_text(exchange: Exchange, paused_content: Sequence[Json]) -> str | None:
    """None means that LiteLLM's own text is right."""
    blocks = [*paused_content, *claude_blocks(exchange)]
    if any(map(_is_tool_block, blocks)):
        return _without_narration(_passages_between_tools(blocks))
    if messages := _response_messages(exchange):
        passages = [text_of_parts(each["content"]) for each in messages if each.get("phase") != "commentary"]
        searched = any(kind.endswith(("_call", "search_results")) for kind in exchange.texts("type"))
        return _without_narration(passages) if searched else "\n\n".join(passages)
    return None


def claude_blocks(exchange: Exchange) -> list[Json]:
    """The content blocks of a Messages API reply. Those of a stream are put together from its events."""
    blocks: dict[int, Json] = {}
    tool_inputs: dict[int, str] = {}
    for document in exchange.documents:
        match document:
            case {"type": "message", "content": list(content)}:
                return content
            case {"type": "content_block_start", "index": index, "content_block": block}:
                blocks[index] = dict(block)
            case {"type": "content_block_delta", "index": index, "delta": {"partial_json": piece}}:
                tool_inputs[index] = tool_inputs.get(index, "") + piece
            case {"type": "content_block_delta", "index": index, "delta": {"citation": citation}}:
                blocks[index]["citations"] = [*(blocks[index].get("citations") or ()), citation]
            case {"type": "content_block_delta", "index": index, "delta": dict(delta)}:
                for key in delta.keys() & {"text", "thinking", "signature"}:
                    blocks[index][key] = blocks[index].get(key, "") + delta[key]
            case {"type": "content_block_stop", "index": index} if tool_inputs.get(index):
                with suppress(ValueError):  # The length limit can fall in the middle of a query.
                    blocks[index]["input"] = json.loads(tool_inputs[index])
    return list(blocks.values())


def _response_messages(exchange: Exchange) -> list[Json]:
    """The messages of a Responses API reply. A stream's last event holds the whole response."""
    match exchange.documents:
        case [*_, {"output": list(items)} | {"response": {"output": list(items)}}]:
            return [item for item in items if item.get("type") == "message"]
    return []


def _is_tool_block(block: Json) -> bool:
    return str(block.get("type")).endswith(("tool_use", "tool_result"))


def _passages_between_tools(blocks: Sequence[Json]) -> list[str]:
    """Claude splits one passage into many blocks, one for each cited claim."""
    passages: list[list[Json]] = [[]]
    for block in blocks:
        if _is_tool_block(block):
            passages.append([])
        else:
            passages[-1].append(block)
    return [text_of_parts(passage) for passage in passages]


def _without_narration(passages: Sequence[str]) -> str:
    """Leave out the short remarks that come before the answer starts."""
    earlier = dropwhile(lambda passage: len(passage) <= MAX_NARRATION_CHARS, passages[:-1])
    return "\n\n".join(passage for passage in (*earlier, *passages[-1:]) if passage.strip())
