"""Emails (.eml): who wrote to whom, the message as a mail program shows it, and its attachments.

A web archive, such as an .mht file or Confluence's "Export to Word", is a page in the same format.
"""

from collections.abc import Iterator
from email import message_from_bytes, policy
from email.headerregistry import BaseHeader, HeaderRegistry
from email.message import Message

from bot.core.notice import Notice
from bot.documents import web_page
from bot.documents.extraction import extract
from bot.documents.file import File
from bot.documents.model import Extract, Hints, Omissions, Unreadable
from bot.documents.notices import AttachmentUnread, InAttachment, InEmailBody

MAX_ATTACHMENTS = 20

_SHOWN_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_BODIES = {"text/plain", "text/html", "application/xhtml+xml"}
_SIGNATURES = {"application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature"}


def read(file: File) -> Extract:
    mail = _Mail()
    data = file.data.removeprefix(b"\xef\xbb\xbf")
    if b"\x00" in data[:100]:  # An editor saved it as UTF-16.
        data = file.decode().text.encode()
    text = "\n\n".join(filter(None, mail.message(_parse(data.lstrip()))))
    return mail.omissions.extract(text, *mail.notes)


class _Mail:
    """Writes one email, and gathers the notes on it."""

    def __init__(self) -> None:
        self.omissions = Omissions()
        self.notes: list[Notice] = []
        self._attachments = 0
        self._styles = ""

    def message(self, message: Message) -> Iterator[str]:
        page_parts = list(filter(_is_of_a_page, message.walk()))
        if message["From"] or message["To"] or not page_parts:
            values = ((name, " ".join(str(message.get(name, "")).split())) for name in _SHOWN_HEADERS)
            yield "\n".join(f"{name}: {value}" for name, value in values if value)
        sheets = (part for part in page_parts if part.get_content_type() == "text/css")
        self._styles = "".join(f"<style>{_content(part).decode(errors='replace')}</style>" for part in sheets)
        yield from self._part(message)

    def _part(self, part: Message) -> Iterator[str]:
        kind = part.get_content_type()
        children: list[Message] = part.get_payload() if part.is_multipart() else []  # type: ignore[assignment]
        if kind == "multipart/alternative":
            # The last form is the richest, and the one that a mail program shows. An invitation comes beside it.
            forms = [child for child in children if child.get_content_type() != "text/calendar"]
            children = forms[-1:] + [child for child in children if child not in forms]
        if kind == "message/rfc822" and children:
            yield "[Attached email]"
            yield from self.message(children[0])
            yield "[End of the attached email]"
        elif children:
            for child in children:
                yield from self._part(child)
        elif _is_of_a_page(part) and kind not in _BODIES:
            return  # The page uses it, and a picture has been counted there.
        elif kind.startswith("image/"):
            is_in_body = part["Content-ID"] and part.get_content_disposition() != "attachment"
            if not is_in_body:  # It would have been counted there.
                self.omissions.parts["picture"] += 1
        elif kind in _BODIES and not part.get_filename():
            yield self._body(part)
        elif kind not in _SIGNATURES:
            yield self._attachment(part)

    def _body(self, part: Message) -> str:
        file = File(_content(part), Hints("", charset=part.get_content_charset("")))
        is_plain = part.get_content_subtype() == "plain"
        decoded = file.decode() if is_plain else web_page.decode_page(file)
        self.notes += [InEmailBody(note=note) for note in decoded.notes]
        if is_plain:
            return decoded.text.strip()
        return web_page.read_fragment(self._styles + decoded.text, self.omissions)

    def _attachment(self, part: Message) -> str:
        content, kind = _content(part), part.get_content_type()
        self._attachments += 1
        if self._attachments > MAX_ATTACHMENTS:
            self.omissions.parts["attached file"] += 1
            self.omissions.chars += len(content)
            return ""
        name = " ".join((part.get_filename() or kind).split())[:100]
        try:
            found = extract(content, Hints(name, kind, part.get_content_charset("")))
        except Unreadable as error:
            self.notes.append(AttachmentUnread(name=name, cause=error.notice))
            self.omissions.chars += len(content)
            return f"[Attached file, not read: {name}]"
        if found.pictures:  # Its sender did not label it as a picture. Like the others, it is only counted.
            self.omissions.parts["picture"] += 1
            return ""
        self.notes += [InAttachment(name=name, note=note) for note in found.notes]
        self.omissions.chars += found.left_out_chars
        return f"[Attached file: {name}]\n{found.text.strip()}\n[End of {name}]"


def _parse(data: bytes) -> Message:
    structured, unstructured = HeaderRegistry(), HeaderRegistry(use_default_map=False)

    def header(name: str, value: str) -> BaseHeader:
        try:
            return structured(name, value)
        except (ValueError, IndexError, AttributeError, TypeError):  # Python fails on some malformed headers.
            return unstructured(name, value)

    return message_from_bytes(data, policy=policy.default.clone(header_factory=header))


def _is_of_a_page(part: Message) -> bool:
    """Each part of a saved page names the address that it came from."""
    return "Content-Location" in part and part.get_content_disposition() != "attachment"


def _content(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""
