"""The far end of `isolation`: read one source from standard input, under limits, and exit."""

import json
import resource
import sys
from contextlib import suppress

from bot.documents import ocr
from bot.documents.extraction import extract
from bot.documents.model import TIME_LIMIT_S, Hints, Unreadable
from bot.documents.notices import CannotRead
from bot.documents.wire import MORE_TIME, encode_extract, encode_refusal

MAX_MEMORY_BYTES = 768 * 1024 * 1024

_LIMITS = {
    resource.RLIMIT_AS: MAX_MEMORY_BYTES,
    resource.RLIMIT_CPU: TIME_LIMIT_S + 5,  # Ends a child whose parent died before it could do so.
    resource.RLIMIT_CORE: 0,
}


def main() -> None:
    for kind, limit in _LIMITS.items():
        with suppress(ValueError, OSError):  # macOS refuses a memory limit, and a lower one may be in force.
            resource.setrlimit(kind, (limit, limit))
    ocr.before_each_run = _ask_for_more_time
    hints = Hints(**json.loads(sys.stdin.buffer.readline()))
    sys.stdout.buffer.write(_answer(sys.stdin.buffer.read(), hints))


def _ask_for_more_time() -> None:
    sys.stdout.buffer.write(MORE_TIME)
    sys.stdout.buffer.flush()


def _answer(data: bytes, hints: Hints) -> bytes:
    try:
        return encode_extract(extract(data, hints))
    except Unreadable as error:
        return encode_refusal(error.notice)
    except MemoryError:
        pass  # The memory is free again only after this block, which keeps the parser's frames alive.
    return encode_refusal(CannotRead(reason="memory"))


if __name__ == "__main__":
    main()
