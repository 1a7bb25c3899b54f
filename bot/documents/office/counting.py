"""The number of a list item, as its list spells it."""

MAX_SPELLED = 4000  # Letters and Roman numerals grow with the number, so larger ones are written in digits.

_ROMAN = {1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl"} | {
    10: "x", 9: "ix", 5: "v", 4: "iv", 1: "i",
}  # fmt: skip


def spell(number: int, first: str) -> str:
    """Spell a number in the style whose first item is `first`: "a", "A", "i", "I", or else digits."""
    if first not in {"a", "A", "i", "I"} or not 0 < number < MAX_SPELLED:
        return str(number)
    if first in "aA":
        laps, letter = divmod(number - 1, 26)
        return chr(ord(first) + letter) * (laps + 1)
    spelled = ""
    for value, numeral in _ROMAN.items():
        times, number = divmod(number, value)
        spelled += numeral * times
    return spelled.upper() if first == "I" else spelled
