"""Builders of sample pictures, scans, and PDF pages that are drawn instruction by instruction."""

import base64
import io
import zlib

from PIL import Image, ImageDraw, ImageFont


def picture(*lines, size=(900, 300), background="white", ink="black"):
    """A picture of some lines of text. A line is a string, or a list of cells."""
    image = Image.new("RGBA" if background is None else "RGB", size, background)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(34)
    for row, line in enumerate(lines):
        for column, cell in enumerate([line] if isinstance(line, str) else line):
            draw.text((40 + 280 * column, 40 + 60 * row), cell, ink, font)
    return image


def saved(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def opened(data_url):
    return Image.open(io.BytesIO(base64.b64decode(data_url.partition(",")[2])))


def scan(*images):
    """A PDF whose pages are only these pictures."""
    return saved(images[0], "PDF", save_all=True, append_images=images[1:], resolution=200)


def guessing_tesseract(installed):
    """The shell script of a Tesseract that is sure of its words only if it is asked to read Russian."""
    return f"""
        case "$*" in
            --list-langs) printf 'eng\\n{installed}\\n'; exit;;
            *"--psm 0"* | *"--psm 11"*) exit;;
            *"-l rus+eng"*) word='95 договор';;
            *) word='30 gorosop';;
        esac
        echo block_num par_num line_num left top width height conf text | tr ' ' '\\t'
        for n in $(seq 20); do echo 1 1 $n 10 ${{n}}00 200 40 $word | tr ' ' '\\t'; done
    """


def text(x, y, words, size=12, font="Text", style=""):
    """The instructions that draw some words. `style` is more instructions, such as a colour."""
    return f"q BT {style} /{font} {size} Tf {x} {y} Td <{words.encode('cp1252').hex()}> Tj ET Q "


def row(y, *cells, left=72, step=110):
    return "".join(text(left + step * column, y, cell) for column, cell in enumerate(cells) if cell)


def line(x1, y1, x2, y2):
    return f"{x1} {y1} m {x2} {y2} l S "


def place_picture(x, y, width, height):
    return f"q {width} 0 0 {height} {x} {y} cm /Picture Do Q "


def drawn_pdf(*pages, annotations=(), image=None, rotate=0, meanings=None):
    """A PDF with a page for each string of instructions. The annotations, in PDF syntax, go on every page.

    The font "Mapped" draws the usual letters, but claims that they stand for the text in `meanings`.
    """
    image = (image or Image.new("L", (1, 1), 128)).convert("L")
    fonts = {
        "Text": "Helvetica /Encoding /WinAnsiEncoding",
        "Mapped": f"Helvetica-Bold /Encoding /WinAnsiEncoding /ToUnicode {6 + len(annotations)} 0 R",
        "Dingbats": "ZapfDingbats",
        "Wingdings": "Wingdings /FirstChar 254 /LastChar 254 /Widths [890] /Encoding /WinAnsiEncoding",
    }
    objects = [
        "",  # The catalogue and the list of pages are filled in below.
        "",
        "<< /Type /OCG /Name (Draft) >>",
        _stream(
            image.tobytes(),
            f"/Subtype /Image /Width {image.width} /Height {image.height} /ColorSpace /DeviceGray /BitsPerComponent 8",
        ),
        _stream(b"", "/Subtype /Form /BBox [0 0 1 1]"),  # Object 5, an appearance for a field's states.
        *(f"<< /Type /Annot {annotation} >>" for annotation in annotations),
        _stream(_unicode_map(meanings or {})),
    ]
    listed = {f"{number} 0 R": each for number, each in enumerate(annotations, 6)}
    resources = (
        "/XObject << /Picture 4 0 R >> /Properties << /Off 3 0 R >> /ExtGState << /Clear << /ca 0 >> >> /Font << "
        + " ".join(
            f"/{name} << /Type /Font /Subtype /Type1 /BaseFont /{base} >>" for name, base in fonts.items()
        )
        + " >>"
    )
    kids = []
    for instructions in pages:
        objects.append(_stream(instructions.encode()))
        objects.append(
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Rotate {rotate} /Contents {len(objects)} 0 R "
            f"/Resources << {resources} >> /Annots [{' '.join(listed)}] >>"
        )
        kids.append(f"{len(objects)} 0 R")
    fields = " ".join(reference for reference, each in listed.items() if "/Widget" in each)
    form = f"/AcroForm << /Fields [{fields}] >>" if fields else ""
    objects[0] = (
        f"<< /Type /Catalog /Pages 2 0 R {form} /OCProperties << /OCGs [3 0 R] /D << /OFF [3 0 R] >> >> >>"
    )
    objects[1] = f"<< /Type /Pages /Count {len(kids)} /Kids [{' '.join(kids)}] >>"

    body, offsets = "%PDF-1.5\n", []
    for number, content in enumerate(objects, 1):
        offsets.append(f"{len(body):010} 00000 n \n")
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    index = f"xref\n0 {size}\n0000000000 65535 f \n{''.join(offsets)}"
    return f"{body}{index}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n".encode(
        "latin-1"
    )


def _unicode_map(meanings):
    pairs = " ".join(
        f"<{ord(drawn):02x}> <{meant.encode('utf-16-be').hex()}>" for drawn, meant in meanings.items()
    )
    return f"begincmap {len(meanings)} beginbfchar {pairs} endbfchar endcmap".encode()


def _stream(data, entries=""):
    packed = zlib.compress(data).decode("latin-1")
    return f"<< {entries} /Filter /FlateDecode /Length {len(packed)} >>\nstream\n{packed}\nendstream"
