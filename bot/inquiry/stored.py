"""How the Host's answers are stored beside the state."""

from bot.inquiry.models import InquiryAnswer
from bot.store.formats import StoredType
from bot.store.to_format_3 import Json, source_name
from bot.table.public_view import PublicRoundtable


def _to_format_3(stored: Json) -> None:
    stored["sources_unread"] = [source_name(name) for name in stored["sources_unread"]]
    for finding in stored["findings"]:
        if (excerpt := finding["excerpt"]) and not excerpt["typed"]:
            excerpt["origin"] = source_name(excerpt["origin"])


INQUIRY_ANSWER = StoredType(InquiryAnswer, {3: _to_format_3})


def long_texts(table: PublicRoundtable) -> dict[str, StoredType[InquiryAnswer]]:
    return {inquiry.text_key: INQUIRY_ANSWER for inquiry in table.inquiries}
