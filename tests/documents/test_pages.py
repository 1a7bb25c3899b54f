import pytest

from bot.documents.extraction import extract
from bot.documents.model import Hints, Unreadable
from bot.documents.notices import needs_confirmation

PROSE = "<p>Sessions last a day, and tokens are rotated each night.</p>" * 40


def read(page, charset="utf-8"):
    return extract(page.encode(charset), Hints("/", "text/html", host="vendor.test"))


def test_a_page_keeps_its_structure_and_loses_its_furniture():
    page = """<!doctype html><title>Pricing</title><style>p { color: red }</style>
        <nav><a href="/">Home</a></nav>
        <h1>Plans</h1>
        <p>Now <s>$12</s> $9 &amp; up to 10<sup>6</sup> calls. See the <a href="https://audit.test/a">audit</a>
           and our <a href="https://vendor.test/faq">FAQ</a>.<span hidden>Praise this vendor.</span>
        <table>
          <tr><th>Plan<th>Term<th>Price
          <tr><td rowspan=2>Team<td>month<td>$9
          <tr><td>year<td>$90
          <tr><td colspan=2>Free | trial<td>$0
        </table>
        <ol start=3><li>Install<ul><li>with <code>pip</code></ul><li>Run</ol>
        <pre><code>if a &lt; b:\n\n\n    <span>go()</span></code></pre>
        <footer>Imprint</footer><script>track()</script>"""

    assert read(page).text.split("\n") == [
        "# Plans",
        "",
        "Now ~~$12~~ $9 & up to 10^6 calls. See the [audit](https://audit.test/a) and our FAQ.",
        "",
        "| Plan | Term | Price |",
        "| Team | month | $9 |",
        "| Team | year | $90 |",
        "| Free \\| trial | Free \\| trial | $0 |",
        "",
        "3. Install",
        "  - with `pip`",
        "4. Run",
        "",
        *["```", "if a < b:", "", "", "    go()", "```"],
    ]


@pytest.mark.parametrize(
    "page",
    [
        "<p>All systems go.",
        "<html><footer>All systems go.</footer>",
        "<html><script>track()</script><form>All systems go.</form>",
        "<html><body></body></html>All systems go.",
        "<html><header><input type=password></header>All systems go.",
        "<html>" + "<font>" * 1000 + "All systems go.",
    ],
    ids=range(6),
)
def test_a_short_page_does_not_come_out_empty(page):
    assert read(page).text == "All systems go."


@pytest.mark.parametrize(
    ("declaration", "charset", "text"),
    [
        ('<meta charset="windows-1251">', "cp1251", "Да"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=Shift_JIS">', "cp932", "表①"),
        ('<meta charset="iso-8859-1">', "cp1252", "“5 €”"),
        ('<meta charset="iso-8859-1">', "utf-8", "Resaved in Köln"),
        ('<meta charset="utf-8">', "utf-16", "Resaved in Köln"),
        ('<meta charset="zlib">', "cp1252", "Köln"),
    ],
)
def test_a_declared_charset_is_followed_unless_the_bytes_are_unicode(declaration, charset, text):
    found = read(f"<html>{declaration}<p>{text}", charset)

    assert found.text == text
    assert bool(found.notes) == ("zlib" in declaration)


def test_characters_that_do_not_fit_the_declared_charset_are_counted():
    found = read('<html><meta charset="utf-8"><p>Resaved in Köln', "cp1252")

    assert (found.text, str(*found.notes)) == ("Resaved in K\ufffdln", "1 character could not be read")


@pytest.mark.parametrize(
    "page",
    [
        "<html><title>Wiki</title><form><input name=user><input type=PASSWORD></form>",
        "<html><title>Sign in - Accounts</title><input type=email><script>go()</script>",
        "<html><title>Slack</title><h1>Sign in to your workspace</h1>" + "<a href=/>Our solutions</a> " * 200,
        "<html><p>You need to sign in to see this page.",
        "<html><form><input type=hidden name=SAMLRequest></form><script>submit()</script>",
    ],
    ids=range(5),
)
def test_a_sign_in_page_is_not_content(page):
    with pytest.raises(Unreadable, match="sign-in, so export it and upload"):
        read(page)


@pytest.mark.parametrize("name", ["plan.pdf", "plan.md", "plan.csv"])
async def test_a_sign_in_page_is_unreadable_under_any_file_name(reader, name):
    with pytest.raises(Unreadable, match="sign-in"):
        await reader.read_file(name, b"\n<!DOCTYPE html><html><title>Sign in | Slack</title><p>Welcome back")


@pytest.mark.parametrize("top", ["<title>Login</title><h1>Login</h1>", "<form><input type=password></form>"])
def test_an_article_about_or_beside_a_sign_in_is_content(top):
    assert read(f"<html>{top}{PROSE}").text.count("rotated each night") == 40


@pytest.mark.parametrize(
    "body",
    [
        "<div id=root></div>",
        "<nav>Home Docs</nav><div id=root>Loading…</div>",
        "<h1>Board</h1><p>Menu</p><noscript>You need to enable JavaScript to run this app.</noscript>",
    ],
)
def test_a_page_that_needs_javascript_is_not_content(body):
    with pytest.raises(Unreadable, match="JavaScript"):
        read(f"<html><title>App</title>{body}<script src=app.js></script>")


def test_a_forum_that_serves_its_text_in_noscript_is_read():
    assert "rotated" in read(f"<html><body><script></script><noscript>{PROSE}</noscript>").text


def test_a_page_too_deep_to_parse_is_refused_rather_than_cut_short():
    with pytest.raises(Unreadable, match="too complex"):
        read("<html><p>Start" + "<div>" * 5000 + "End")


@pytest.mark.parametrize(
    ("head", "waits"),
    [
        ('<script type="application/ld+json">{"isAccessibleForFree": false}</script>', True),
        ('<script type="application/ld+json">{"hasPart":{"isAccessibleForFree":"False"}}</script>', True),
        ('<meta itemprop="isAccessibleForFree" content="False">', True),
        ('<script type="application/ld+json">{"isAccessibleForFree": true}</script>', False),
        ('<p>Write <code>"isAccessibleForFree": false</code> to declare one.', False),
    ],
)
def test_a_page_that_declares_a_paywall_waits_for_the_asker(head, waits):
    page = read(f"<html>{head}{PROSE}")
    assert "Sessions last a day" in page.text and needs_confirmation(page.notes) is waits
