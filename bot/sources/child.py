"""The far end of `isolation`: read one source from standard input, under limits, and exit."""

import json
import resource
import sys
from contextlib import suppress

from bot.sources.formats import extract
from bot.sources.reading import TIME_LIMIT_S, Hints, Unreadable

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
    hints = Hints(**json.loads(sys.stdin.buffer.readline()))
    head, text = _answer(sys.stdin.buffer.read(), hints)
    sys.stdout.buffer.write(json.dumps(head).encode() + b"\n")
    sys.stdout.buffer.write(text.encode(errors="replace"))


def _answer(data: bytes, hints: Hints) -> tuple[dict[str, str], str]:
    try:
        found = extract(data, hints)
    except Unreadable as error:
        return {"unreadable": str(error)}, ""
    except MemoryError:
        return {"unreadable": "It takes too much memory to read, so upload only the part that matters."}, ""
    return {"note": found.note, "title": found.title}, found.text


if __name__ == "__main__":
    main()
