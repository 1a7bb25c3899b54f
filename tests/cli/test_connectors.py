from tests.support.services.notion import TOKEN, Notion


async def test_ask_reads_through_a_connector_although_it_has_no_channel(shell, providers):
    async with Notion() as notion:
        page = notion.add_page("Renewal", "The price is ~~90~~ 30.")
        shell.configure(
            f'[[sources.connectors]]\nkind = "notion"\ntoken_env = "NOTION_TOKEN"\n'
            f'channels = ["C0123456"]\napi_base = "{notion.url}"\n'
        )
        shell.environ["NOTION_TOKEN"] = TOKEN
        result = await shell.run("ask", "--auto", f"Do we renew? {notion.url}/Renewal-{page}")

    assert result.status == 0 and "comments inside the text are not read" in result.out + result.err
    assert "The price is ~~90~~ 30." in providers.requests[0].user
