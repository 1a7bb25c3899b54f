"""A client called Pipeline, which may ask in #eng. Every result that it reads is checked against the schema."""

import json
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
from jsonschema import Draft202012Validator
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.team import QUESTION

DOCS = Path(__file__).parents[2] / "docs"
SCHEMA = json.loads((DOCS / "result.schema.json").read_text())
TOKEN = "pipeline-token"
SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
UNREADABLE = {"name": "core.bin", "content": "AAECAwQFBgcA/wAA", "encoding": "base64"}


def checked(body, shape="Result"):
    Draft202012Validator(SCHEMA | {"$ref": f"#/$defs/{shape}"}).validate(body)
    return body


def refusal(response):
    error = response.json()["error"]
    return response.status_code, error["code"], error["field"]


def bearing(token):
    return httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=90, trust_env=False)


class Program:
    def __init__(self, team):
        self.team = team
        self.http = bearing(TOKEN)
        team.environ["PIPELINE_TOKEN"] = TOKEN

    async def __aenter__(self):
        return self

    async def __aexit__(self, *error):
        await self.http.aclose()

    async def serve(self, client=None, **sections):
        """Start the app. `client` changes Pipeline's own settings."""
        usual = {"name": "Pipeline", "token_env": "PIPELINE_TOKEN", "channels": [self.team.channel.id]}
        service = await self.team.start(clients=[usual | (client or {})], **sections)
        self.address = service.address
        self.http.base_url = f"{self.address}/api/v1"

    async def post(self, key=None, **fields):
        body = {"question": QUESTION, "channel": self.team.channel.id} | fields
        return await self.http.post("roundtables", json=body, headers={"Idempotency-Key": key} if key else {})

    async def start(self, **fields):
        response = await self.post(**fields)
        assert response.status_code == 201, response.text
        return checked(response.json())["id"]

    async def get(self, table_id, **query):
        response = await self.http.get(f"roundtables/{table_id}", params=query)
        assert response.status_code == 200, response.text
        return checked(response.json())

    async def done(self, table_id):
        return await self.get(table_id, wait=50, until_done=True)

    @asynccontextmanager
    async def mcp(self, token=TOKEN):
        async with (
            bearing(token) as http,
            Client(streamable_http_client(f"{self.address}/mcp", http_client=http)) as client,
        ):
            yield client
