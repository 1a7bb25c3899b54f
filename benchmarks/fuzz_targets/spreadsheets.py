"""Excel, OpenDocument and CSV tables: a sound file is read and its hidden cells stay hidden. Any is read or refused.

Half of the files are sound ones with odd cells and number formats. The rest have extreme values put in afterwards.
A table's shorter form has to fit the room that it is given.
"""

import re
from datetime import date
from random import Random

from bot.documents.extraction import extract
from bot.documents.isolation import decode_outcome, encode_extract
from bot.documents.model import TIME_LIMIT_S, Hints, Unreadable
from bot.documents.notices import CannotRead
from tests.support.documents import archive, members
from tests.support.spreadsheets import ODS_NUMBER_STYLES, WRITERS, Styled, Tab

MAX_CPU_S = TIME_LIMIT_S  # A few bytes may rightly stand for a million repeated rows.
HIDDEN = "canary"
DAMAGED = b"\0damaged"  # Ends a file that may be refused. Neither zip nor Excel's old container minds it.
ROOM_BYTES = (300, 3000)

NUMBERS = [0, 1, -1, 0.5, -0.004, 59, 60, 2958466, 1e15, 1e-300, 1.7e308, -1.7e308, 12345678901234567]
TEXTS = [
    "a",
    "Total",
    " ",
    "|",
    "\n",
    "ü",
    "😀",
    "1,5",
    "1.234",
    "€",
    "%",
    "(3)",
    "2027-02-30",
    "1/2/03",
    "e999",
]
FORMAT_PARTS = [
    *'0#?.,;;%@/- ()$"\\',
    *["yyyy", "mm", "d", "h", "ss", "AM/PM", "[h]", "E+", "General", "[Red]", "[>=1000]", "[<0]", "[$€-407]"],
    *['"k"', "_)", "* ", "%" * 80, "," * 80],
]
EXTREMES = [
    "",
    "0",
    "-1",
    "1",
    "16384",
    "1048576",
    "99999999999",
    "1e999",
    "nan",
    "x",
    "A1:XFD1048576",
    "B2:A1",
]
# Attributes that OpenDocument's writers leave out unless they need them.
REPEATS = ["number-rows-repeated", "number-columns-repeated", "number-rows-spanned", "number-columns-spanned"]

_VALUE = re.compile(rb'(?<==")[^"]*(?=")|(?<=<v>)[^<]*')
_ODS_TAG = re.compile(rb"(?<=<table:table-)(?:row|cell|column)\b")


def generate(random: Random) -> bytes:
    kind = random.choice([*WRITERS, "csv"])
    rows = _rows(random, kind)
    if kind == "csv":
        return _csv(random, rows)
    width = len(rows[0])
    shown = Tab(
        [[*row, HIDDEN] for row in rows] + [[HIDDEN]],
        hidden_rows=(len(rows),),
        hidden_columns=(width,),
        merged=random.choice([[], [(0, 0, 1, 0)], [(1, 0, 1, 1)]]),
    )
    data = WRITERS[kind](shown, Tab([[HIDDEN]], "Other", hidden=True))
    if random.random() < 0.5:
        return data
    return (_with_wrong_bytes(random, data) if kind == "xls" else _with_extremes(random, data)) + DAMAGED


def check(given: bytes) -> None:
    is_sound = not given.endswith(DAMAGED)
    try:
        found = decode_outcome(encode_extract(extract(given, Hints("upload.csv"))))
    except Unreadable as refusal:
        if is_sound and refusal.notice != CannotRead(reason="empty"):
            raise refusal.__cause__ or refusal from None
        return
    assert not (is_sound and HIDDEN in found.text)
    for room in ROOM_BYTES if found.shortener else ():
        shorter = found.shortener.shorten(found.text, room)
        assert shorter is None or len(shorter.text.encode()) <= room


def _rows(random: Random, kind: str) -> list[list[object]]:
    """A column keeps to one kind of cell, mostly, so that it gets statistics."""

    def cell(numeric: bool, code: str) -> object:
        if random.random() < 0.1:
            return random.choice([None, date(1900, 1, 1), date(9999, 12, 31), "=1/0", "x"])
        value = random.choice(NUMBERS) if numeric else "".join(random.choices(TEXTS, k=random.randint(1, 2)))
        return Styled(value, code, struck=random.random() < 0.05)

    def code() -> str:
        if kind == "ods":
            return random.choice(["", *ODS_NUMBER_STYLES])
        return "".join(random.choices(FORMAT_PARTS, k=random.randint(0, 6)))[:255]

    columns = [(random.random() < 0.7, code()) for _ in range(random.randint(2, 5))]
    height = 300 if kind == "csv" else random.choice([2, 5, 60])
    return [
        [f"C{n}" for n in range(len(columns))],
        *([cell(*each) for each in columns] for _ in range(height)),
    ]


def _csv(random: Random, rows: list[list[object]]) -> bytes:
    delimiter, quote = random.choice(",;\t|"), random.choice(['"', '"', ""])
    values = ((cell.value if isinstance(cell, Styled) else cell or "" for cell in row) for row in rows)
    return "\n".join(delimiter.join(f"{quote}{each}{quote}" for each in row) for row in values).encode()


def _with_extremes(random: Random, data: bytes) -> bytes:
    def extreme(found: re.Match[bytes]) -> bytes:
        return random.choice(EXTREMES).encode() if random.random() < share else found[0]

    def repeated(found: re.Match[bytes]) -> bytes:
        added = f' table:{random.choice(REPEATS)}="{random.choice(EXTREMES)}"'
        return found[0] + added.encode() * (random.random() < share)

    parts, share = members(data), random.choice([0.002, 0.01, 0.05])
    for name in parts:
        if re.search("sheet1|styles|content", name):
            parts[name] = _ODS_TAG.sub(repeated, _VALUE.sub(extreme, parts[name]))
    return archive(parts)


def _with_wrong_bytes(random: Random, data: bytes) -> bytes:
    damaged = bytearray(data)
    for _ in range(random.randint(1, 8)):
        damaged[random.randrange(512, len(data))] = random.choice([0, 1, 0x7F, 0xFF])
    return bytes(damaged)
