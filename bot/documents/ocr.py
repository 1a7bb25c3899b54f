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
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

from bot.documents.layout import page_text
from bot.documents.phrases import Run, place_for

if TYPE_CHECKING:
    from PIL.Image import Image

MARK = "text recognised by machine, which may hold errors"
LANGUAGES_VARIABLE = "ROUNDTABLE_OCR_LANGUAGES"
ENVIRONMENT = ("PATH", "LD_LIBRARY_PATH", "TESSDATA_PREFIX", LANGUAGES_VARIABLE)  # What it needs of ours.
TIME_LIMIT_S = 40  # For each run of Tesseract, which takes a few seconds on an idle machine.
MAX_PIXELS = 9_000_000  # An A4 page at 300 dots to the inch.
_SMALL_PIXELS = 2_000_000  # A screenshot's type is too small for Tesseract, so such a picture is doubled.
_DOUBTFUL_CONFIDENCE = 55
_LEGIBLE_CONFIDENCE = 75  # Read in the wrong language, nearly every line stays below this.
_MAX_ILLEGIBLE_SHARE = 0.25
_UNSPACED = re.compile(r"[\u3001-\u30ff\u4e00-\u9fff\uff01-\uff1f]")
_FAINT = 40  # In shades of grey, out of 255.
_AS_A_PAGE, _AS_LINES, _AS_SCATTERED_WORDS = "3", "6", "11"  # Tesseract's page segmentation modes.
_ONE_THREAD = {"OMP_THREAD_LIMIT": "1"}  # More threads make Tesseract slower on a busy machine.
# What Tesseract calls its data for each language.
_DATA_NAMES = {
    "ar": "ara", "bg": "bul", "bn": "ben", "ca": "cat", "cs": "ces", "da": "dan", "de": "deu", "el": "ell",
    "en": "eng", "es": "spa", "et": "est", "fa": "fas", "fi": "fin", "fr": "fra", "he": "heb", "hi": "hin",
    "hr": "hrv", "hu": "hun", "id": "ind", "it": "ita", "ja": "jpn", "ko": "kor", "lt": "lit", "lv": "lav",
    "nl": "nld", "no": "nor", "pl": "pol", "pt": "por", "pt_BR": "por", "ro": "ron", "ru": "rus", "sk": "slk",
    "sl": "slv", "sr": "srp", "sv": "swe", "ta": "tam", "th": "tha", "tr": "tur", "uk": "ukr", "ur": "urd",
    "vi": "vie", "zh_Hans": "chi_sim", "zh_Hant": "chi_tra",
}  # fmt: skip

# Called before each run. The child process sets it, to ask its parent for more time.
before_each_run: Callable[[], None] = lambda: None  # noqa: E731


class RecognitionFailed(Exception):
    """Tesseract is missing, or it ended with an error."""

    def __init__(self, complaint: str = "", *, installed: bool) -> None:
        super().__init__(complaint)
        self.installed = installed


@dataclass(frozen=True)
class Recognised:
    """The words in a picture. Their places are in pixels, with y negative below the top edge."""

    runs: list[Run]
    illegible: list[Run]  # The words of the lines that Tesseract could only guess at.
    boxes: list[tuple[int, int, int, int]]  # Each word's box, as Pillow gives one.
    confidence: float  # The mean over the words, up to 100.

    @property
    def text(self) -> str:
        """With tables as rows, and without the spaces that Tesseract puts into Chinese and Japanese."""
        return re.sub(f"(?<={_UNSPACED.pattern}) (?={_UNSPACED.pattern})", "", page_text(self.runs))

    @property
    def is_poor(self) -> bool:
        guessed, all_words = (sum(len(run.text) for run in runs) for runs in (self.illegible, self.runs))
        return guessed > _MAX_ILLEGIBLE_SHARE * all_words


def languages(question_language: str = "") -> str:
    """The configured languages, after that of the question if Tesseract has its data."""
    configured, wanted = os.environ.get(LANGUAGES_VARIABLE) or "eng", _DATA_NAMES.get(question_language)
    is_added = wanted and wanted not in configured.split("+") and wanted in _installed()
    return f"{wanted}+{configured}" if is_added else configured


def missing_package(question_language: str) -> str:
    """The Debian package with the data for the question's language, if Tesseract lacks that."""
    wanted = _DATA_NAMES.get(question_language)
    return f"tesseract-ocr-{wanted.replace('_', '-')}" if wanted and wanted not in _installed() else ""


@cache
def _installed() -> list[str]:
    return _run("--list-langs").splitlines()


def recognise(image: "Image", language: str = "") -> Recognised:
    grey = _resized(image.convert("L"))
    result = _read(grey, language, _AS_A_PAGE)
    if result.runs and result.confidence < _DOUBTFUL_CONFIDENCE and (degrees := _rotation(grey)):
        turned = grey.rotate(-degrees, expand=True)
        if (again := _read(turned, language, _AS_A_PAGE)).confidence > result.confidence:
            grey, result = turned, again
    # Tesseract places Chinese and Japanese words too loosely for them to be painted over.
    if not any(_UNSPACED.search(run.text) for run in result.runs):
        is_poor = result.is_poor
        for word in _missed_words(grey, language, result):
            result.runs.insert(place_for(result.runs, word.box)[0], word)
            if is_poor:
                result.illegible.append(word)
    return result


def recognise_lines(image: "Image", language: str) -> Recognised:
    """For upright lines on a blank page. The picture is neither scaled nor turned."""
    return _read(image, language, _AS_LINES)


def _missed_words(image: "Image", language: str, found: Recognised) -> list[Run]:
    """Reading a page gives the right order, but skips words that stand alone, as in a sparse table.

    So the words that were found are painted over, and what is left is read again.
    """
    rest, shades = image.copy(), image.histogram()
    ground = shades.index(max(shades))
    for box in found.boxes:
        rest.paste(ground, box)
    # With the words gone, Tesseract would take the faint noise of a JPEG for text.
    rest = rest.point(lambda shade: ground if abs(shade - ground) < _FAINT else shade)
    words = _read(rest, language, _AS_SCATTERED_WORDS, _DOUBTFUL_CONFIDENCE).runs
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


def _read(image: "Image", language: str, mode: str, min_confidence: float = -1) -> Recognised:
    output = _tesseract(image, "-l", languages(language), "--psm", mode, "-c", "tessedit_create_tsv=1")
    rows = csv.DictReader(io.StringIO(output), delimiter="\t", quoting=csv.QUOTE_NONE)
    words = [row for row in rows if (row["text"] or "").strip() and float(row["conf"]) >= min_confidence]
    runs, illegible = [], []
    for _line, group in groupby(words, lambda word: (word["block_num"], word["par_num"], word["line_num"])):
        line = list(group)
        # All words of a line get one baseline and size, or a comma would pass for lowered text.
        baseline = -statistics.median_low(int(word["top"]) + int(word["height"]) for word in line)
        size = 1.3 * max(1, statistics.median_high(int(word["height"]) for word in line))
        for word in line:
            left = int(word["left"])
            runs.append(Run(f"{word['text']} ", left, left + int(word["width"]), baseline, size, exact=False))
        if statistics.fmean(float(word["conf"]) for word in line) < _LEGIBLE_CONFIDENCE:
            illegible += runs[-len(line) :]
    places = ([int(word[name]) for name in ("left", "top", "width", "height")] for word in words)
    boxes = [(left - 2, top - 2, left + width + 2, top + height + 2) for left, top, width, height in places]
    return Recognised(
        runs, illegible, boxes, statistics.fmean(float(word["conf"]) for word in words) if words else 0
    )


def _rotation(image: "Image") -> int:
    """How many degrees clockwise a page has to be turned to stand upright."""
    try:
        found = re.search(r"Rotate: (\d+)", _tesseract(image, "--psm", "0"))
    except RecognitionFailed:  # There is too little text to tell.
        return 0
    return int(found[1]) if found else 0


def _tesseract(image: "Image", *options: str) -> str:
    # Tesseract gets only pixels that we encoded. Given anything else, it would read it as a list of paths.
    pixels = io.BytesIO()
    image.save(pixels, "PPM")
    return _run("stdin", "stdout", "--dpi", "300", *options, pixels=pixels.getvalue())


def _run(*arguments: str, pixels: bytes = b"") -> str:
    if not (program := shutil.which("tesseract")):
        raise RecognitionFailed(installed=False)
    before_each_run()
    try:
        done = subprocess.run(
            [program, *arguments],
            input=pixels,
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
