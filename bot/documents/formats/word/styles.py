"""How a run of text in Word looks, once its own settings and its styles are put together."""

from dataclasses import dataclass
from xml.etree.ElementTree import Element

from bot.documents.notation import Position
from bot.documents.office.package import attribute, is_on, whole_number

# Word counts sizes and offsets in half points.
MAX_UNREADABLE_SIZE = 2
MIN_OFFSET = 6

Settings = dict[str, dict[str, str]]  # The attributes of each setting, by its tag.


@dataclass(frozen=True)
class Look:
    """What matters to the meaning in a run's appearance."""

    hidden: bool
    white: bool  # It has no shading of its own either, so it shows only if something dark lies behind it.
    struck: bool
    position: Position
    font: str


class Styles:
    """The styles of one document."""

    def __init__(self, styles: Element) -> None:
        self._styles = {style.get("styleId", ""): style for style in styles.iter("style")}
        self._defaults = _settings(styles.find("docDefaults/rPrDefault/rPr"))
        self._inherited: dict[str, Settings] = {}

    def of_paragraph(self, paragraph: Element) -> Settings:
        """The settings that a paragraph hands down to its runs."""
        style = self._of_style(attribute(paragraph, "pPr/pStyle") or "Normal")
        return self._defaults | style | _shading(paragraph)

    def look(self, run: Element, paragraph: Settings) -> Look:
        own = {setting.tag: setting.attrib for setting in run.iterfind("rPr/*")}
        settings = paragraph | self._of_style(own.get("rStyle", {}).get("val", "")) | own

        def value(tag: str, name: str = "val") -> str:
            return settings.get(tag, {}).get(name, "")

        def is_set(tag: str) -> bool:
            return tag in settings and is_on(settings[tag].get("val", "1"))

        offset, position = whole_number(value("position")), value("vertAlign")
        raised, lowered = position == "superscript" or offset >= MIN_OFFSET, position == "subscript"
        unshaded = value("shd", "fill").lower() in {"", "auto", "ffffff"} and value("shd") != "solid"
        return Look(
            hidden=is_set("vanish") or 0 < whole_number(value("sz")) <= MAX_UNREADABLE_SIZE,
            white=value("color").lower() == "ffffff" and unshaded and not value("highlight"),
            struck=is_set("strike") or is_set("dstrike"),
            position="raised" if raised else "lowered" if lowered else "normal",
            font=value("rFonts", "ascii") or value("rFonts", "hAnsi"),
        )

    def _of_style(self, style_id: str) -> Settings:
        if style_id not in self._inherited:
            self._inherited[style_id] = {}  # Ends the search if a style is based on itself.
            if (style := self._styles.get(style_id)) is not None:
                base = self._of_style(attribute(style, "basedOn"))
                self._inherited[style_id] = base | _shading(style) | _settings(style.find("rPr"))
        return self._inherited[style_id]


def _settings(properties: Element | None) -> Settings:
    return {} if properties is None else {setting.tag: setting.attrib for setting in properties}


def _shading(paragraph_or_style: Element) -> Settings:
    shading = paragraph_or_style.find("pPr/shd")
    return {} if shading is None else {"shd": shading.attrib}
