"""Reads pictures: a copy for the models that can see, and the recognised text for all."""

import base64
import io
import warnings
from dataclasses import replace

import pi_heif
from PIL import Image, ImageOps

from bot.core.notice import Notice
from bot.documents import notices, ocr
from bot.documents.file import File
from bot.documents.model import MAX_PICTURES, Embedded, Extract, Unreadable

MAX_MEGAPIXELS = 52  # A phone's 50-megapixel photo fits, and its pixels fit in the child's memory.

# Providers scale a larger picture down themselves. One of this size costs about 1,600 tokens.
SENT_SIDE, SENT_PIXELS = 2000, 1_200_000
SENT_BYTES = 750_000  # The most pictures that a roundtable takes stay within Claude's 32 MB for a request.
_STRAY_WORDS = 12  # Tesseract finds a few words in any photo or diagram.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "HEIF", "BMP", "TIFF")

pi_heif.register_heif_opener(decode_threads=1, thumbnails=False)  # Each thread would reserve scarce memory.


def read(file: File) -> Extract:
    image, frames = open_picture(file.data)
    found = _extract(image, "Picture", file.hints.language)
    if frames > 1:
        return replace(found, notes=(*found.notes, notices.FirstFrameOnly(frames=frames)))
    return found


def read_embedded(embedded: list[Embedded], language: str) -> Extract:
    """The pictures of a document, as a source of their own."""
    if len(embedded) > MAX_PICTURES:
        raise Unreadable(notices.TooManyPictures(limit=MAX_PICTURES))
    found: list[Extract] = []
    for picture in embedded:
        try:
            image = picture.load()
        except Unreadable:  # Such as a Windows metafile. It is counted below.
            continue
        label = ", ".join(filter(None, (f"Picture {len(found) + 1}", picture.place)))
        found.append(_extract(image, label, language))
    if not found:
        raise Unreadable(notices.NoPicturesInside())
    distinct = list(dict.fromkeys(note for each in found for note in each.notes))
    notes = [note for note in distinct if note != notices.NoTextRecognised()] or distinct
    if missing := len(embedded) - len(found):
        notes.append(notices.NotSent(part="picture", count=missing))
    pictures = tuple(url for each in found for url in each.pictures)
    return Extract("\n\n".join(each.text for each in found), tuple(notes), pictures=pictures)


def _extract(image: Image.Image, label: str, language: str) -> Extract:
    note: Notice
    try:
        found = ocr.recognise(image, language)
        recognised = found.text
        # Even a guess is kept, since the picture is sent and its text has to be checked for secrets.
        if found.is_poor and len(found.illegible) > _STRAY_WORDS:
            text = f"[{label}, whose text was recognised so poorly that it cannot be relied on]\n{recognised}"
            note = notices.PoorlyRecognised(package=ocr.missing_package(language))
        elif recognised:
            text, note = f"[{label}, {ocr.MARK}]\n{recognised}", notices.TextRecognised()
        else:
            text, note = f"[{label}, in which no text was recognised]", notices.NoTextRecognised()
    except ocr.RecognitionFailed as failure:
        text = f"[{label}, whose text could not be recognised]"
        note = notices.NotCheckedForSecrets(installed=failure.installed)
    return Extract(text, (note,), pictures=(data_url(image),))


def open_picture(data: bytes) -> tuple[Image.Image, int]:
    """The first frame, upright and on a plain background, and the number of frames."""
    too_large = Unreadable(notices.TooManyPixels(megapixels=MAX_MEGAPIXELS))
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > MAX_MEGAPIXELS * 1_000_000:
            raise too_large
        # A phone's JPEG can hold a depth map or a preview as further frames, which nobody sees.
        frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        image.draft("RGB", (3000, 3000))
        ImageOps.exif_transpose(image, in_place=True)
        return _opaque(image), frames
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        raise Unreadable(notices.DamagedPicture()) from None


def data_url(image: Image.Image) -> str:
    """The picture scaled down, and copied pixel by pixel so that no metadata comes along."""
    scale = min(1, SENT_SIDE / max(image.size), (SENT_PIXELS / (image.width * image.height)) ** 0.5)
    size = max(1, int(image.width * scale)), max(1, int(image.height * scale))
    scaled = image.resize(size, Image.Resampling.LANCZOS, reducing_gap=3)
    bare = Image.frombytes("RGB", size, scaled.tobytes())
    # PNG keeps the type in a screenshot sharp. A photo is too large that way.
    for kind, quality in (("png", 0), ("jpeg", 85), ("jpeg", 60), ("jpeg", 30)):
        encoded = io.BytesIO()
        bare.save(encoded, kind, quality=quality)
        if encoded.tell() <= SENT_BYTES:
            break
    return f"data:image/{kind};base64,{base64.b64encode(encoded.getvalue()).decode()}"


def _opaque(image: Image.Image) -> Image.Image:
    """RGB pixels. What lies under a transparent pixel is dropped, since nobody sees it."""
    if image.mode.startswith("I"):  # Converting 16-bit grey directly would make nearly all of it white.
        image = image.convert("I").point(lambda value: value / 256).convert("L")
    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
    image = image if image.mode == "RGBA" else image.convert("RGBA")
    # A diagram that was exported in dark mode has light lines, which white would swallow.
    sample = image.resize((256, 256), Image.Resampling.NEAREST)
    shades = sample.convert("L").histogram(sample.getchannel("A"))
    is_light = sum(shades[200:]) > 0.99 * sum(shades)
    background = Image.new("RGB", image.size, "black" if is_light else "white")
    background.paste(image, mask=image)
    return background
