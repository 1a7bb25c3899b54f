"""Confluence Cloud and Data Center."""

import httpx
import pytest

from bot.sources.connectors.confluence import page_address
from tests.support.services.confluence import CLOUD_TOKEN, DATA_CENTER_TOKEN, SITE, Comment, Page

BODY = """<p>Notice is <span style="text-decoration: line-through;">90</span> 30&nbsp;days for 10<sup>6</sup> jobs,
says <ac:link><ri:user ri:account-id="id-ann" /></ac:link> on <time datetime="2026-03-01" />.</p>
<p><a href="https://example.com/terms">Terms</a> and <ac:link><ri:page ri:content-title="Pricing" />
<ac:plain-text-link-body><![CDATA[our prices]]></ac:plain-text-link-body></ac:link>.</p>
<table><tbody><tr><th>Vendor</th><th>Plan</th><th>SSO</th></tr>
<tr><td rowspan="2">Acme</td><td>Free</td><td><ac:emoticon ac:name="cross" /></td></tr>
<tr><td>Pro</td><td><ac:emoticon ac:name="tick" /></td></tr></tbody></table>
<ac:task-list><ac:task><ac:task-id>1</ac:task-id><ac:task-status>complete</ac:task-status>
<ac:task-body>Audit</ac:task-body></ac:task><ac:task><ac:task-status>incomplete</ac:task-status>
<ac:task-body>Sign</ac:task-body></ac:task></ac:task-list>
<ac:structured-macro ac:name="warning"><ac:rich-text-body><p>Do not renew.</p></ac:rich-text-body></ac:structured-macro>
<ac:structured-macro ac:name="status"><ac:parameter ac:name="title">DRAFT</ac:parameter></ac:structured-macro>
<ac:structured-macro ac:name="code"><ac:plain-text-body><![CDATA[if a < b: print("&nbsp;")]]></ac:plain-text-body>
</ac:structured-macro>
<ac:structured-macro ac:name="excerpt"><ac:parameter ac:name="hidden">true</ac:parameter>
<ac:rich-text-body><p>Our limit is 55,000.</p></ac:rich-text-body></ac:structured-macro>
<ac:structured-macro ac:name="include"><ac:parameter ac:name=""><ac:link>
<ri:page ri:space-key="HR" ri:content-title="Salaries" /></ac:link></ac:parameter></ac:structured-macro>
<ac:image><ri:attachment ri:filename="load.png" /></ac:image>"""


@pytest.fixture(params=["cloud", "data center"])
def site(request, bot, confluence):
    """A connector to one edition, and the start of that site's links."""
    confluence.pages[98329] = Page("Single sign-on", "<p>The plan.</p>")
    if request.param == "cloud":
        return bot(CLOUD_TOKEN, kind="confluence", allow=["ENG"], api_base=confluence.url), SITE
    base = f"{confluence.url}/confluence"
    return bot(DATA_CENTER_TOKEN, kind="confluence", allow=["ENG"], api_base=base), base


async def test_a_page_keeps_its_meaning_and_says_what_is_missing(bot, confluence):
    confluence.pages[1] = Page("Renewal", BODY)
    cloud = bot(CLOUD_TOKEN, kind="confluence", allow=["ENG"], api_base=f"{confluence.url}/wiki")
    reading = await cloud.read(f"{SITE}/spaces/ENG/pages/1/Renewal")

    assert reading.name == "Renewal" and reading.private
    for expected in (
        "Notice is ~~90~~ 30 days for 10^6 jobs, says @Ann on 2026-03-01.",
        "[Terms](https://example.com/terms) and our prices (link to: Pricing).",
        "| Acme | Free | ✗ |\n| Acme | Pro | ✓ |",
        "- ☑ Audit\n- ☐ Sign",
        "Warning:\n\nDo not renew.",
        "[DRAFT]",
        '```\nif a < b: print("&nbsp;")\n```',
        "[include Salaries, not read]",
        "[image: load.png]",
    ):
        assert expected in reading.text
    assert "55,000" not in reading.text
    assert {note.kind for note in reading.notes} == {
        "source.not_sent",
        "connector.embeds_not_read",
        "source.hidden_text",
    }


async def test_comments_come_with_their_authors_replies_and_pages(site, confluence):
    connector, base = site
    reply = Comment("c9", "id-ann", "<p>It is now.</p>")
    confluence.pages[98329].comments = [
        Comment("c8", "id-bob", "<p>Is it signed?</p>", selection="plan", resolved=True, replies=[reply]),
        *(Comment(f"c{number}", "id-bob", f"<p>Point {number}.</p>") for number in range(5)),
    ]
    text = (await connector.read(f"{base}/spaces/ENG/pages/98329")).text
    assert "### Bob (2026-03-01 09:00 UTC), on “plan” (resolved)" in text
    assert (
        text.index("Is it signed?")
        < text.index("Ann (2026-03-01 09:00 UTC), replying")
        < text.index("It is now.")
    )
    assert text.count("Point ") == 5


@pytest.mark.parametrize(
    "path",
    [
        "/pages/viewpage.action?pageId=98329",
        "/x/GYAB",
        "/display/ENG/Single+sign-on",
        "/display/ENG",
        "/spaces/ENG",
        "/spaces/ENG/overview",
        "/spaces/OLD/overview?homepageId=98329",
    ],
)
async def test_each_form_of_link_finds_the_page(site, path):
    connector, base = site
    assert (await connector.read(base + path)).text == "# Single sign-on\n\nThe plan."


async def test_the_pages_own_space_decides_and_not_the_one_in_its_link(site, confluence):
    connector, base = site
    confluence.pages[2] = Page("Salaries", "<p>Secret.</p>", space="HR")
    assert "to allow" in await connector.refusal(f"{base}/spaces/ENG/pages/2/Salaries")


async def test_a_page_whose_comments_are_refused_is_still_read(site, confluence):
    connector, base = site
    confluence.interrupt("/inline-comments", 401)
    confluence.interrupt("/child/comment", 403)
    reading = await connector.read(f"{base}/spaces/ENG/pages/98329")
    assert "The plan." in reading.text and list(map(str, reading.notes)) == ["its comments could not be read"]


async def test_a_blog_post_is_read_but_another_sites_page_with_the_same_id_is_not(bot, confluence):
    confluence.pages[3] = Page("News", "<p>We moved.</p>", kind="blogposts")
    cloud = bot(CLOUD_TOKEN, kind="confluence", allow=["*"], api_base=confluence.url)
    assert "We moved." in (await cloud.read(f"{SITE}/spaces/ENG/blog/2026/03/01/3/News")).text
    assert "We moved." in (await cloud.read(f"{SITE}/x/Aw")).text
    assert "no such document" in await cloud.refusal("https://partner.atlassian.net/wiki/spaces/ENG/blog/3")


async def test_a_wrong_token_is_not_called_a_missing_page(bot, confluence):
    confluence.pages[1] = Page("Renewal", "<p>The plan.</p>")
    base = f"{confluence.url}/confluence"
    for site, api_base, token in ((SITE, confluence.url, CLOUD_TOKEN), (base, base, DATA_CENTER_TOKEN)):
        right, wrong = (
            bot(each, kind="confluence", allow=["*"], api_base=api_base) for each in (token, token + "x")
        )
        assert "did not recognise the connector's token" in await wrong.refusal(f"{site}/spaces/ENG/pages/1")
        assert "no such document" in await right.refusal(f"{site}/spaces/ENG/pages/2")


async def test_a_missing_scope_is_not_called_a_wrong_token(bot, confluence):
    confluence.pages[1] = Page("Renewal", "<p>The plan.</p>")
    cloud = bot(CLOUD_TOKEN, kind="confluence", allow=["*"], api_base=confluence.url)
    confluence.lacks_scope = ("/spaces/0", "/user/current")
    refusal = await cloud.refusal(f"{SITE}/spaces/ENG/pages/1")
    assert "lacks a scope" in refusal and refusal.endswith("It said: Unauthorized; scope does not match")
    assert "no such document" in await cloud.refusal(f"{SITE}/spaces/ENG/pages/2")


async def test_people_whose_names_are_refused_are_still_told_apart(bot, confluence):
    mention = '<ac:link><ri:user ri:account-id="id-{}" /></ac:link>'.format
    body = f"<p>{mention('ann')} objects; {mention('bob')} agrees.</p>"
    confluence.pages[1] = Page("Renewal", body, comments=[Comment("c1", "id-bob", "<p>Yes.</p>")])
    confluence.lacks_scope = ("/users-bulk",)
    cloud = bot(CLOUD_TOKEN, kind="confluence", allow=["*"], api_base=confluence.url)
    text = (await cloud.read(f"{SITE}/spaces/ENG/pages/1")).text
    assert "@Person 2 objects; @Person 1 agrees." in text and "### Person 1 (" in text


@pytest.mark.parametrize("allowed", ["ENG", "PLATFORM"])
async def test_a_renamed_space_is_allowed_under_either_key(bot, confluence, allowed):
    confluence.pages[1], confluence.aliases["ENG"] = Page("Renewal", "<p>The plan.</p>"), "PLATFORM"
    cloud = bot(CLOUD_TOKEN, kind="confluence", allow=[allowed], api_base=confluence.url)
    for path in ("spaces/PLATFORM/pages/1", "display/ENG/Renewal"):
        assert "The plan." in (await cloud.read(f"{SITE}/{path}")).text


async def test_a_share_link_that_names_no_page_asks_for_the_full_address(bot, confluence):
    cloud = bot(CLOUD_TOKEN, kind="confluence", allow=["*"], api_base=confluence.url)
    assert "copy its full address" in await cloud.refusal("https://acme.atlassian.net/l/cp/a1B2c3D4")


async def test_a_link_with_no_connector_says_which_would_read_it(bot):
    assert 'kind = "confluence"' in await bot().refusal(f"{SITE}/spaces/ENG/pages/1/Renewal")
    assert 'kind = "confluence"' in await bot().refusal(
        "https://wiki.acme.example/pages/viewpage.action?pageId=1"
    )


def test_a_number_too_long_to_be_an_id_names_no_page():
    assert page_address(httpx.URL(f"{SITE}/pages/viewpage.action?pageId={'9' * 5000}")) is None
