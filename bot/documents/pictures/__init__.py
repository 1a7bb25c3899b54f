"""Pictures and scans: preparing them for a model, and recognising their text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_MEGAPIXELS = 52  # A phone's 50-megapixel photo fits, and its pixels fit in the child's memory.
MAX_SCANNED_PAGES = 30


@dataclass(frozen=True)
class Embedded:
    """A picture inside a document. It is decoded only once it is known to be within the limits."""

    place: str  # Where a seat can find it in the document's text, such as "slide 3".
    load: Callable[[], "Image"]
