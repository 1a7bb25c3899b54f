"""Whether the text in scans and pictures can be recognised."""

import asyncio

from PIL import Image, ImageDraw, ImageFont

from bot.doctor.finding import Finding
from bot.documents import ocr
from bot.documents.notices import INSTALL_TESSERACT

_WITHOUT_IT = "scans cannot be read, and each picture waits for the asker as unchecked for secrets"


async def tesseract() -> list[Finding]:
    """Have Tesseract read a sample. The bot runs without it, so a missing one is only a note."""
    sample = Image.new("L", (400, 100), "white")
    ImageDraw.Draw(sample).text((20, 20), "Roundtable", "black", ImageFont.load_default(40))
    try:
        await asyncio.to_thread(ocr.recognise, sample)
    except ocr.RecognitionFailed as failure:
        if not failure.installed:
            return [
                Finding("note", "Tesseract", f"It is not on PATH, so {_WITHOUT_IT}. Run {INSTALL_TESSERACT}.")
            ]
        mend = f"Install its data for each language in {ocr.LANGUAGES_VARIABLE} ({ocr.languages()})."
        return [Finding("FAIL", "Tesseract", f"It failed, so {_WITHOUT_IT}. {mend} It said: {failure}")]
    return [Finding("ok", "Tesseract", f"recognises text in {ocr.languages()}")]
