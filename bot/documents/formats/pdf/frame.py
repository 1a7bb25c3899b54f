"""A page turned so that its text runs from left to right, whichever way the file stores it."""

from typing import TYPE_CHECKING

import pypdfium2 as pdfium

from bot.documents.layout.runs import Box

if TYPE_CHECKING:
    from PIL.Image import Image


class Frame:
    """Converts a page's own coordinates to upright ones, and draws parts of the upright page."""

    def __init__(self, page: pdfium.PdfPage, quarter_turns: int | None) -> None:
        """`quarter_turns` is how far the text is turned counterclockwise. None trusts the page's own setting."""
        shown = page.get_rotation() // 90
        self._page = page
        self._turns = shown if quarter_turns is None else quarter_turns
        self.turned_page = self._turns != shown
        if self.turned_page:
            page.set_rotation(90 * self._turns)
        self.bounds = self.box(*page.get_bbox())

    def point(self, x: float, y: float) -> tuple[float, float]:
        for _turn in range(self._turns):
            x, y = y, -x
        return x, y

    def box(self, left: float, bottom: float, right: float, top: float) -> Box:
        if not self._turns:
            return Box(left, bottom, right, top)
        (x1, y1), (x2, y2) = self.point(left, bottom), self.point(right, top)
        return Box(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))

    def render(self, area: Box, scale: float, max_pixels: int) -> "Image":
        """Draw an area inside the page as a person sees it, with up to `scale` pixels to a point."""
        bounds = self.bounds
        scale = min(scale, (max_pixels / max(area.area, 1)) ** 0.5)
        margins = (
            area.left - bounds.left,
            area.bottom - bounds.bottom,
            bounds.right - area.right,
            bounds.top - area.top,
        )
        image: Image = self._page.render(scale=scale, crop=margins).to_pil()
        return image
