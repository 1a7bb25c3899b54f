"""What can be checked of the image and the compose file without an engine."""

import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

from bot import web
from bot.documents.ocr import LANGUAGES_VARIABLE
from bot.service import GRACE_S

PROJECT = Path(__file__).parents[1]
DOCKERFILE = (PROJECT / "Dockerfile").read_text()


def test_the_build_context_is_exactly_what_the_image_copies():
    copied = {
        name for line in re.findall(r"^COPY (?!--from)(.+)", DOCKERFILE, re.M) for name in line.split()[:-1]
    }
    rules = [line for line in (PROJECT / ".dockerignore").read_text().splitlines() if line[0] != "#"]

    assert rules[0] == "*"
    assert {rule[1:] for rule in rules if rule[0] == "!"} == copied
    assert all((PROJECT / name).exists() for name in copied)


async def test_the_health_check_follows_healthz():
    _, *arguments = json.loads(re.search(r"^HEALTHCHECK .*?CMD (\[.*?\])$", DOCKERFILE, re.M | re.S)[1])
    answers = [True, False]

    async def redis_answers():
        return answers.pop(0)

    with web.claim_port("127.0.0.1", 0) as port:
        environ = {"PORT": str(port.getsockname()[1])}

        async def check():
            return await (
                await asyncio.create_subprocess_exec(sys.executable, *arguments, env=environ)
            ).wait()

        async with web.serving(port, [web.health_route({"redis": redis_answers})]):
            assert [await check(), await check()] == [0, 1]


def test_compose_lets_running_calls_finish_before_it_kills():
    services = yaml.safe_load((PROJECT / "compose.yml").read_text())["services"]

    for name in ("app", "worker"):
        assert int(services[name]["stop_grace_period"].removesuffix("s")) > GRACE_S + web.SHUTDOWN_S


def test_compose_gives_the_containers_the_name_under_which_they_reach_ollama():
    services = yaml.safe_load((PROJECT / "compose.yml").read_text())["services"]

    assert "host.docker.internal" in (PROJECT / ".env.example").read_text()
    for name in ("app", "worker"):
        assert "host.docker.internal:host-gateway" in services[name]["extra_hosts"]


def test_the_image_installs_the_languages_that_compose_takes_from_the_env_file():
    build = yaml.safe_load((PROJECT / "compose.yml").read_text())["services"]["app"]["build"]
    assert build["args"] == {LANGUAGES_VARIABLE: f"${{{LANGUAGES_VARIABLE}:-eng}}"}
    assert f"ARG {LANGUAGES_VARIABLE}=eng" in DOCKERFILE
    packages = re.search(r"--no-install-recommends (.*?) \\\n +&&", DOCKERFILE, re.S)[1]

    listed = subprocess.check_output(
        f"echo {packages}", shell=True, text=True, env={LANGUAGES_VARIABLE: "eng+chi_sim", "PATH": os.defpath}
    )

    assert listed.split()[-2:] == ["tesseract-ocr-eng", "tesseract-ocr-chi-sim"]


async def test_in_socket_mode_the_port_listens_where_the_image_says(team, monkeypatch):
    assert " ROUNDTABLE_BIND=0.0.0.0 " in DOCKERFILE
    monkeypatch.setenv("ROUNDTABLE_BIND", "127.0.0.2")

    service = await team.start(server={})

    assert service.address.startswith("http://127.0.0.2:")
