"""What is built holds all that the program reads, and nothing of the checkout's clutter."""

import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]
CLUTTER = (".venv-live/lib/gguf.py", ".tools/bin/uv", ".env", "roundtable.toml")
READ_THE_DATA = """
import bot, bot.manifest, bot.text.templates, bot.sandbox.sample, bot.seats.catalog
assert bot.manifest.bot_scopes() and bot.text.templates.prompt("table/seat")
assert bot.sandbox.sample.script().question and bot.seats.catalog.providers()
print(bot.__file__)
"""


def python(*arguments, cwd):
    done = subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """As a release is made: the source archive from a used checkout, and the wheel from that archive."""
    checkout, dist = tmp_path_factory.mktemp("checkout"), tmp_path_factory.mktemp("dist")
    shutil.copytree(PROJECT / "bot", checkout / "bot", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", "manifest.yml", ".gitignore"):
        shutil.copy(PROJECT / name, checkout)
    for name in CLUTTER:
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).write_text("clutter")
    python("-m", "hatchling", "build", "-t", "sdist", "-d", dist, cwd=checkout)
    with tarfile.open(next(dist.glob("*.tar.gz"))) as archive:
        archive.extractall(dist / "source", filter="data")
    python("-m", "hatchling", "build", "-t", "wheel", "-d", dist, cwd=next((dist / "source").iterdir()))
    with zipfile.ZipFile(next(dist.glob("*.whl"))) as wheel:
        wheel.extractall(dist / "installed")
    return dist


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix() for path in found}


def test_the_source_archive_leaves_out_environments_and_secrets(dist):
    packed = files_in(next((dist / "source").iterdir()))

    assert "manifest.yml" in packed
    assert packed.isdisjoint(CLUTTER)


def test_the_wheel_holds_every_file_of_the_package_and_the_manifest(dist):
    assert files_in(dist / "installed/bot") == files_in(PROJECT / "bot") | {"manifest.yml"}


def test_the_wheel_runs_outside_the_checkout(dist):
    installed = dist / "installed"

    assert "sandbox" in python("-m", "bot", "--help", cwd=installed)
    assert Path(python("-c", READ_THE_DATA, cwd=installed).strip()).is_relative_to(installed)
