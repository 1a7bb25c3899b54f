"""The far end of `isolation`: read one source from standard input, under limits, and exit."""

import json
import resource
import sys
import time
from contextlib import suppress

from pydantic import TypeAdapter

from bot.core.notice import Notice
from bot.documents import ocr
from bot.documents.extraction import extract
from bot.documents.model import TIME_LIMIT_S, Extract, Hints, Unreadable
from bot.documents.notices import CannotRead

MAX_MEMORY_BYTES = 768 * 1024 * 1024
MAX_WEBP_MEMORY_BYTES = 1280 * 1024 * 1024  # Its decoder holds four copies of the pixels.
MORE_TIME = b"+"  # Sent ahead of the JSON, once for each run of text recognition.
EXTRACT = TypeAdapter(Extract)


def main() -> None:
    hints = Hints(**json.loads(sys.stdin.buffer.readline()))
    data = sys.stdin.buffer.read()
    _limit(resource.RLIMIT_AS, MAX_WEBP_MEMORY_BYTES if data[8:12] == b"WEBP" else MAX_MEMORY_BYTES)
    _limit(resource.RLIMIT_CPU, TIME_LIMIT_S + 5)  # Ends a child whose parent died before it could do so.
    _limit(resource.RLIMIT_CORE, 0)
    ocr.before_each_run = _ask_for_more_time
    sys.stdout.buffer.write(_answer(data, hints))


def _limit(kind: int, limit: int) -> None:
    with suppress(ValueError, OSError):  # macOS refuses a memory limit, and a lower one may be in force.
        resource.setrlimit(kind, (limit, resource.getrlimit(kind)[1]))


def _ask_for_more_time() -> None:
    _limit(resource.RLIMIT_CPU, int(time.process_time()) + ocr.TIME_LIMIT_S + 5)  # Tesseract inherits it.
    sys.stdout.buffer.write(MORE_TIME)
    sys.stdout.buffer.flush()


def _answer(data: bytes, hints: Hints) -> bytes:
    try:
        return encode_extract(extract(data, hints).trimmed(hints.max_chars))
    except Unreadable as error:
        return _encode_refusal(error.notice)
    except MemoryError:
        pass  # The memory is free again only after this block, which keeps the parser's frames alive.
    return _encode_refusal(CannotRead(reason="memory"))


def encode_extract(found: Extract) -> bytes:
    head = EXTRACT.dump_python(found, exclude={"text", "shortener"})
    head["shortener"] = found.shortener and found.shortener.model_dump()
    return _encode(head, found.text)


def _encode_refusal(notice: Notice) -> bytes:
    return _encode({"unreadable": notice.model_dump()}, "")


def _encode(head: dict[str, object], text: str) -> bytes:
    # A damaged file can yield half of a surrogate pair, which UTF-8 cannot hold.
    return f"{json.dumps(head, ensure_ascii=False)}\n{text}".encode(errors="replace")


if __name__ == "__main__":
    main()
