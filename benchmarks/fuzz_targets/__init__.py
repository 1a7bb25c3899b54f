"""What `benchmarks.fuzz` runs. Each module here is one target, and defines two functions:

- `generate(random)` returns one input, as text or bytes, and draws only on the `random.Random` that it is given.
- `check(given)` runs the parser, and raises if the result breaks a promise.

A module may also set `MAX_CPU_S`, the CPU time that one input may take.
"""

from collections.abc import Sequence
from random import Random


def text_of(random: Random, fragments: Sequence[str], longest: int) -> str:
    """Mostly a short mix of fragments. One in fifty repeats a few of them, which exposes quadratic time."""

    def mix(most: int) -> str:
        return "".join(random.choices(fragments, k=random.randint(1, most)))

    if random.random() > 0.02:
        return mix(30)
    runs = [mix(3) for _ in range(random.randint(1, 2))]
    return mix(4) + "".join(run * (longest // len(runs) // len(run)) for run in runs) + mix(4)
