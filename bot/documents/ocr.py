"""Text recognition by Tesseract. It is started by the limited child process, and inherits its limits."""

import csv
import io
import os
import re
import shutil
import statistics
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

from bot.documents.layout import Run, page_text, place_for

if TYPE_CHECKING:
    from PIL.Image import Image

MARK = "text recognised by machine, which may hold errors"
LANGUAGES_VARIABLE = "ROUNDTABLE_OCR_LANGUAGES"
ENVIRONMENT = ("PATH", "LD_LIBRARY_PATH", "TESSDATA_PREFIX", LANGUAGES_VARIABLE)  # What it needs of ours.
TIME_LIMIT_S = 40  # For each run of Tesseract, which takes a few seconds on an idle machine.
MAX_PIXELS = 9_000_000  # An A4 page at 300 dots to the inch.
_SMALL_PIXELS = (
    2_000_000  # The type in a screenshot is too small for Tesseract, so such a picture is doubled.
)
_DOUBTFUL_CONFIDENCE = 55
_FAINT = 40  # In shades of grey, out of 255.
_AS_A_PAGE, _AS_SCATTERED_WORDS = "3", "11"  # Tesseract's page segmentation modes.
_ONE_THREAD = {"OMP_THREAD_LIMIT": "1"}  # More threads make Tesseract slower on a busy machine.

# Called before each run. The child process sets it, to ask its parent for more time.
before_each_run: Callable[[], None] = lambda: None  # noqa: E731


class RecognitionFailed(Exception):
    """Tesseract is missing, or it ended with an error."""

    def __init__(self, complaint: str = "", *, installed: bool) -> None:
        super().__init__(complaint)
        self.installed = installed


@dataclass(frozen=True)
class _Result:
    runs: list[Run]
    boxes: list[tuple[int, int, int, int]]  # Each word's box, in the picture's own pixels.
    confidence: float  # The mean over the words, up to 100.


def languages() -> str:
    return os.environ.get(LANGUAGES_VARIABLE) or "eng"


def recognise(image: "Image") -> str:
    """The text in a picture, with its tables as rows. It is empty if the picture has none."""
    grey = _resized(image.convert("L"))
    result = _read(grey, _AS_A_PAGE)
    if result.runs and result.confidence < _DOUBTFUL_CONFIDENCE and (degrees := _rotation(grey)):
        turned = grey.rotate(-degrees, expand=True)
        if (again := _read(turned, _AS_A_PAGE)).confidence > result.confidence:
            grey, result = turned, again
    for word in _missed_words(grey, result):
        result.runs.insert(place_for(result.runs, word.box)[0], word)
    return page_text(result.runs)


def _missed_words(image: "Image", found: _Result) -> list[Run]:
    """Reading a page gives the right order, but skips words that stand alone, as in a sparse table.

    So the words that were found are painted over, and what is left is read again.
    """
    rest, shades = image.copy(), image.histogram()
    ground = shades.index(max(shades))
    for box in found.boxes:
        rest.paste(ground, box)
    # With the words gone, Tesseract would take the faint noise of a JPEG for text.
    rest = rest.point(lambda shade: ground if abs(shade - ground) < _FAINT else shade)
    words = _read(rest, _AS_SCATTERED_WORDS, _DOUBTFUL_CONFIDENCE).runs
    taken = [run.box for run in found.runs]
    return [
        word
        for word in words
        if any(char.isalnum() for char in word.text) and not any(map(word.box.overlaps, taken))
    ]


def _resized(image: "Image") -> "Image":
    pixels = image.width * image.height
    scale = 2 if pixels < _SMALL_PIXELS else min(1, (MAX_PIXELS / pixels) ** 0.5)
    scale = min(scale, 30_000 / max(image.size))  # Tesseract refuses a longer side.
    return image.resize((max(1, int(image.width * scale)), max(1, int(image.height * scale))))


def _read(image: "Image", mode: str, min_confidence: float = -1) -> _Result:
    output = _tesseract(image, "-l", languages(), "--psm", mode, "-c", "tessedit_create_tsv=1")
    rows = csv.DictReader(io.StringIO(output), delimiter="\t", quoting=csv.QUOTE_NONE)
    words = [row for row in rows if (row["text"] or "").strip() and float(row["conf"]) >= min_confidence]
    runs = []
    for _line, group in groupby(words, lambda word: (word["block_num"], word["par_num"], word["line_num"])):
        line = list(group)
        # All words of a line get one baseline and size, or a comma would pass for lowered text.
        baseline = -statistics.median_low(int(word["top"]) + int(word["height"]) for word in line)
        size = 1.3 * max(1, statistics.median_high(int(word["height"]) for word in line))
        for word in line:
            left = int(word["left"])
            runs.append(Run(f"{word['text']} ", left, left + int(word["width"]), baseline, size, exact=False))
    places = ([int(word[name]) for name in ("left", "top", "width", "height")] for word in words)
    boxes = [(left - 2, top - 2, left + width + 2, top + height + 2) for left, top, width, height in places]
    return _Result(runs, boxes, statistics.fmean(float(word["conf"]) for word in words) if words else 0)


def _rotation(image: "Image") -> int:
    """How many degrees clockwise a page has to be turned to stand upright."""
    try:
        found = re.search(r"Rotate: (\d+)", _tesseract(image, "--psm", "0"))
    except RecognitionFailed:  # There is too little text to tell.
        return 0
    return int(found[1]) if found else 0


def _tesseract(image: "Image", *options: str) -> str:
    if not (program := shutil.which("tesseract")):
        raise RecognitionFailed(installed=False)
    before_each_run()
    # Tesseract gets only pixels that we encoded. Given anything else, it would read it as a list of paths.
    pixels = io.BytesIO()
    image.save(pixels, "PPM")
    try:
        done = subprocess.run(
            [program, "stdin", "stdout", "--dpi", "300", *options],
            input=pixels.getvalue(),
            capture_output=True,
            timeout=TIME_LIMIT_S,
            env={name: os.environ[name] for name in ENVIRONMENT if name in os.environ} | _ONE_THREAD,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RecognitionFailed(type(error).__name__, installed=True) from error
    complaint = done.stderr.decode(errors="replace")
    if done.returncode or "Failed loading language" in complaint:
        raise RecognitionFailed(" ".join(complaint.split()), installed=True)
    return done.stdout.decode(errors="replace")
