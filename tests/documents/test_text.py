"""Text files as people really save them, and files that only claim to be text."""

import gzip
import random

import pytest

from bot.documents.model import Unreadable
from bot.documents.notices import needs_confirmation
from tests.support.documents import archive
from tests.support.office import notes

PRICES = "Artikel;Preis\nMüsli;4,50 €\n“Café” crème;3,20 €\n"
RUSSIAN = "Мы переносим базу данных на новый сервер в мае, и команда должна проверить резервные копии.\n"
JAPANESE = "五月にデータベースを新しいサーバーへ移行します。チームはバックアップを確認してください。\n"
OLE = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(500)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("charset", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
async def test_a_csv_reads_the_same_however_it_was_saved(reader, charset, line_end):
    reading = await reader.read_file("prices.csv", PRICES.replace("\n", line_end).encode(charset))

    assert (reading.text, notes(reading), reading.for_members) == (PRICES, [], False)


@pytest.mark.parametrize(
    ("text", "charset"),
    [
        (RUSSIAN, "cp1251"),
        (RUSSIAN, "koi8-r"),
        (JAPANESE, "shift_jis"),
        (JAPANESE, "euc-jp"),
        ("我们将在五月把数据库迁移到新的服务器，请团队检查所有的备份是否完整。", "gbk"),
        ("우리는 오월에 데이터베이스를 새로운 서버로 이전합니다. 백업을 확인해 주세요.", "euc-kr"),
        ("Μεταφέρουμε τη βάση δεδομένων σε νέο διακομιστή τον Μάιο και ελέγχουμε τα αντίγραφα.", "cp1253"),
        ("Zespół przeniesie bazę w maju, a później sprawdzi, czy kopie są pełne.", "cp1250"),
        ("Příliš mnoho změn přijde v květnu, takže ověřte zálohy.", "cp1250"),
        ("Veritabanını mayısta taşıyacağız, lütfen yedekleri doğrulayın.", "cp1254"),
        ("It’s 20 m² – “small”…", "cp1252"),
        ("Perché è così? Più tardi.", "cp1252"),
    ],
)
async def test_a_legacy_charset_is_guessed_and_the_guess_is_admitted(reader, text, charset):
    reading = await reader.read_file("notes.txt", text.encode(charset))

    assert reading.text == text
    assert "was taken to be" in notes(reading)[0]


@pytest.mark.parametrize("body", ["<price>Système;Prix</price>", "<html><p>Système;Prix</p></html>"])
async def test_the_charset_in_an_xml_declaration_needs_no_guess(reader, body):
    data = f'<?xml version="1.0" encoding="windows-1252"?>{body}'.encode("cp1252")

    reading = await reader.read_file("export", data)

    assert "Système;Prix" in reading.text and not reading.notes


@pytest.mark.parametrize("text", ["café", "£5", "José, Søren, Müller, Chloë", "naïve", PRICES])
async def test_a_few_accents_are_too_little_to_be_sure_of_so_the_asker_must_confirm(reader, text):
    assert needs_confirmation((await reader.read_file("notes.txt", text.encode("cp1252"))).notes)


@pytest.mark.parametrize("text", [RUSSIAN, PRICES])
@pytest.mark.parametrize("charset", ["utf-16-le", "utf-16-be"])
async def test_utf_16_needs_no_mark(reader, text, charset):
    assert (await reader.read_file("notes.txt", text.encode(charset))).text == text


async def test_utf_8_cut_in_mid_character_loses_only_that_character(reader):
    reading = await reader.read_file("log.txt", "Grüße aus Köln é".encode()[:-1])

    assert (reading.text, notes(reading)) == ("Grüße aus Köln \ufffd", ["1 character could not be read"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("README.md", '<p align="center">Logo</p>\n\n# Title\n\n    indented <b>code</b>\n'),
        ("Login.vue", '<template>\n  <input type="password">\n</template>\n'),
        ("sniff.py", 'def is_pdf(data):\n\treturn data.startswith(b"%PDF-1.7")\n'),
        ("data.json", '{"html": "<html><body>hi</body></html>"}'),
        ("really-text.pdf", "Plain words."),
    ],
)
async def test_code_and_markdown_arrive_untouched(reader, name, text):
    assert (await reader.read_file(name, text.encode())).text == text


UNREADABLE = {
    "empty": (b"", "empty"),
    "blank": (b"\xef\xbb\xbf \r\n", "empty"),
    "bmp": (b"BM" + bytes(60), "save it as PNG or JPEG"),
    "svg": (b'<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"/>', "save it as PNG or JPEG"),
    "gzip": (gzip.compress(b"notes"), "an archive"),
    "zip": (archive({"notes.txt": "Hello"}), "an archive"),
    "doc": (OLE, "old Office format"),
    "locked docx": (OLE + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
    "noise": (random.Random(1).randbytes(4000), "not text"),
    "zeros": (bytes(4000), "not text"),
    "small numbers": (b"\x01\x00\x02\x00\x03\x00" * 100, "not text"),
}


@pytest.mark.parametrize("kind", UNREADABLE)
async def test_what_is_not_text_is_named_whatever_the_file_is_called(reader, kind):
    data, reason = UNREADABLE[kind]
    with pytest.raises(Unreadable, match=reason):
        await reader.read_file("notes.txt", data)


async def test_japanese_in_seven_bits_is_not_taken_for_ascii(reader):
    reading = await reader.read_file("memo.txt", JAPANESE.encode("iso2022_jp"))
    assert (reading.text.strip(), notes(reading)) == (JAPANESE.strip(), [])


async def test_a_terminal_s_log_is_read_without_its_colour_codes(reader):
    log = b"\x1b[31mFAILED\x1b[0m\n\x1b[1mDone\x1b(B\x1b[m in 3 s"

    assert (await reader.read_file("build.log", log)).text == "FAILED\nDone in 3 s"
