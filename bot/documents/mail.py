"""Emails (.eml): who wrote to whom, the message as a mail program shows it, and its attachments."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from bot.core.notices import Notice
from bot.documents.file import File, decode
from bot.documents.model import Extract, Hints, Omissions, Unreadable
from bot.documents.notices import AttachmentUnread, InAttachment, InEmailBody

if TYPE_CHECKING:
    from email.message import Message

MAX_ATTACHMENTS = 20

_SHOWN_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_SIGNATURES = {"application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature"}


def read_mail(file: File, read_attachment: Callable[[bytes, Hints], Extract]) -> Extract:
    mail = _Mail(read_attachment)
    data = file.data.removeprefix(b"\xef\xbb\xbf")
    if b"\x00" in data[:100]:  # An editor saved it as UTF-16.
        data = file.decode().text.encode()
    text = "\n\n".join(filter(None, mail.message(_parse(data))))
    return Extract(text, (*mail.notes, *mail.omissions.notes()))


class _Mail:
    """Writes one email, and gathers the notes on it. None of them makes the asker confirm."""

    def __init__(self, read_attachment: Callable[[bytes, Hints], Extract]) -> None:
        self._read_attachment = read_attachment
        self.omissions = Omissions()
        self.notes: list[Notice] = []
        self._attachments = 0

    def message(self, message: "Message") -> Iterator[str]:
        yield "\n".join(f"{name}: {value}" for name in _SHOWN_HEADERS if (value := _header(message, name)))
        yield from self._part(message)

    def _part(self, part: "Message") -> Iterator[str]:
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
        elif kind.startswith("image/"):
            # A picture in the body has been counted there.
            self.omissions.parts["picture"] += (
                part.get_content_disposition() == "attachment" or not part["Content-ID"]
            )
        elif kind in {"text/plain", "text/html"} and not part.get_filename():
            yield self._body(part)
        elif kind not in _SIGNATURES:
            yield self._attachment(part)

    def _body(self, part: "Message") -> str:
        decoded = decode(_content(part), part.get_content_charset(""))
        self.notes += [InEmailBody(note=note) for note in decoded.notes]
        if part.get_content_subtype() == "plain":
            return decoded.text.strip()
        from bot.documents.web_page import read_fragment

        return read_fragment(decoded.text, self.omissions)

    def _attachment(self, part: "Message") -> str:
        self._attachments += 1
        if self._attachments > MAX_ATTACHMENTS:
            self.omissions.parts["attached file"] += 1
            return ""
        name = " ".join((part.get_filename() or part.get_content_type()).split())[:100]
        try:
            found = self._read_attachment(
                _content(part), Hints(name, part.get_content_type(), part.get_content_charset(""))
            )
        except Unreadable as error:
            self.notes.append(AttachmentUnread(name=name, cause=error.notice))
            return f"[Attached file, not read: {name}]"
        if found.pictures:  # Its sender did not label it as a picture. Like the others, it is only counted.
            self.omissions.parts["picture"] += 1
            return ""
        self.notes += [InAttachment(name=name, note=note) for note in found.notes]
        return f"[Attached file: {name}]\n{found.text.strip()}\n[End of {name}]"


def _parse(data: bytes) -> "Message":
    from email import message_from_bytes, policy
    from email.headerregistry import BaseHeader, HeaderRegistry

    structured, unstructured = HeaderRegistry(), HeaderRegistry(use_default_map=False)

    def header(name: str, value: str) -> BaseHeader:
        try:
            return structured(name, value)
        except (ValueError, IndexError, AttributeError, TypeError):  # Python fails on some malformed headers.
            return unstructured(name, value)

    return message_from_bytes(data, policy=policy.default.clone(header_factory=header))


def _header(message: "Message", name: str) -> str:
    return " ".join(str(message.get(name, "")).split())


def _content(part: "Message") -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""
