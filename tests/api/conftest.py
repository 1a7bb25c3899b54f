import pytest

from tests.api.program import Program
from tests.support.providers import ProviderStandIn
from tests.support.shell import Shell


@pytest.fixture
async def program(team):
    async with Program(team) as program:
        yield program


@pytest.fixture
async def providers():
    async with ProviderStandIn() as stand_in:
        yield stand_in


@pytest.fixture
async def shell(tmp_path, providers, warm_start):
    shell = Shell(tmp_path, providers, warm_start)
    yield shell
    await shell.close()
