"""Reading a short answer on the event loop never hands the interpreter to a thread that parses a long one."""

import gc
import sys
import threading
import time

from bot.synthesis.verdicts import announced_verdict
from bot.text.quotes import locate
from bot.text.words import words_in


def read(answer):
    return (
        announced_verdict(f"Verdict: {answer}".replace(". ", ".\n")).text,
        locate("Größe zählt hier", answer),
        len(words_in(answer)),
    )


def test_a_short_answer_is_read_without_giving_way_to_another_thread():
    turns, done = [], threading.Event()

    def take_turns():
        while not done.is_set():
            turns.append(None)
            time.sleep(0)

    read("Größe zählt hier.")  # Anything that is loaded on first use is loaded now.
    other, interval = threading.Thread(target=take_turns), sys.getswitchinterval()
    sys.setswitchinterval(1000)  # The other thread now runs only if this one gives way by itself.
    gc.disable()  # Closing a file or socket of an earlier test would give way.
    try:
        other.start()
        before = len(turns)
        found = read("Größe zählt hier. " * 1000)
        after = len(turns)
    finally:
        gc.enable()
        sys.setswitchinterval(interval)
        done.set()
        other.join()
    assert found == ("Größe zählt hier.", (0, 16), 3000)
    assert after == before
