"""What the docs tell people to type, set or press exists, and what exists is in the docs."""

import re
import tomllib
from pathlib import Path

import pytest
import typer.main

from bot import config
from bot.cli.main import app
from bot.settings import Settings
from bot.table.actions import ACTIONS, Label
from bot.text.command import USAGE, parse
from scripts import reference

ROOT = Path(__file__).parent.parent
PATHS = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "benchmarks/README.md", *ROOT.glob("docs/*.md")]
PAGES = {path: path.read_text() for path in PATHS}
MANUAL = "\n".join(
    text for path, text in PAGES.items() if path.name not in ("sample-record.md", "CHANGELOG.md")
)
SOURCE = "\n".join(path.read_text() for path in ROOT.glob("bot/**/*") if path.suffix in (".py", ".toml"))
CODE = [
    *re.findall(r"(?<!`)`([^`\n]+)`", MANUAL),
    *"\n".join(re.findall(r"^```\w*\n(.*?)^```", MANUAL, re.M | re.S)).replace("\\\n", " ").splitlines(),
]
COMMANDS = typer.main.get_command(app).commands


def flags(command):
    return {flag for parameter in command.params for flag in parameter.opts if flag.startswith("--")}


def subclasses(base):
    return [each for child in base.__subclasses__() for each in (child, *subclasses(child))]


def test_every_command_and_flag_in_the_docs_exists():
    used = [
        found.groups() for code in CODE if (found := re.search(r"(?:^|= ?\S+ )roundtable ([a-z]+)(.*)", code))
    ]
    assert {name for name, _ in used} == set(COMMANDS)
    for name, rest in used:
        known = flags(COMMANDS[name]) | set(re.findall(r"--\w+", USAGE) if name == "ask" else ()) | {"--help"}
        assert set(re.findall(r"--[a-z-]+", re.sub(r'"[^"]*"', "", rest.partition(" -- ")[0]))) <= known


def test_every_flag_and_slash_option_is_in_the_docs():
    for flag in {*re.findall(r"--\w+", USAGE)}.union(*map(flags, COMMANDS.values())):
        assert flag in MANUAL


def test_every_slash_command_in_the_docs_parses():
    typed = [code.removeprefix("/roundtable") for code in CODE if code.startswith("/roundtable ")]
    assert typed and all(parse(text).question or parse(text).subcommand for text in typed)


def test_every_make_target_in_the_docs_exists():
    targets = set(re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.M))
    assert {code.split()[1] for code in CODE if code.startswith("make ")} == targets


def test_every_config_example_loads():
    # One that opens with a comment is another program's file.
    examples = re.findall(r"^```toml\n(?!#)(.*?)^```", MANUAL, re.M | re.S)
    assert examples
    for example in examples:
        config.Config.model_validate(tomllib.loads(example))


def test_every_setting_is_in_the_docs_and_no_other():
    page = PAGES[ROOT / "docs/reference.md"]
    sections = subclasses(config.Section)
    keys = {key for section in sections for key in section.model_fields} - set(config.Config.model_fields)
    documented = {key.rpartition(".")[2] for key in re.findall(r"^\| `([a-z_.]+)` \|", page, re.M)}
    assert documented - set(config.Config.model_fields) == keys
    for name, field in Settings.model_fields.items():
        assert f"`{field.validation_alias or name.upper()}`" in page


def test_the_reference_is_current():
    assert PAGES[ROOT / "docs/reference.md"] == reference.page(), "Run: python -m scripts.reference"


def test_the_reference_names_every_variable_of_ours_and_no_other():
    variable = r"ROUNDTABLE_[A-Z_]+"
    assert set(re.findall(variable, reference.page())) == set(re.findall(variable, SOURCE))


def test_the_changelog_opens_with_this_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert re.findall(r"^## (.*)", PAGES[ROOT / "CHANGELOG.md"], re.M)[0] == version


def test_every_page_that_the_code_names_exists():
    naming = [ROOT / ".env.example", ROOT / "roundtable.example.toml", *ROOT.glob("scripts/**/*.py")]
    text = "\n".join([SOURCE, *(path.read_text() for path in naming)])
    named = re.findall(r"(?<![\w/])docs/[\w-]+\.md", text)
    assert named and [name for name in named if not (ROOT / name).exists()] == []


def test_every_button_and_metric_in_the_docs_exists():
    usage = PAGES[ROOT / "docs/usage.md"] + PAGES[ROOT / "docs/privacy.md"]
    for label in re.findall(r"\*\*([A-Z][a-z ]+)\*\*", usage):
        assert f'"{label}"' in SOURCE
    documented = {
        name.removesuffix("_total")
        for name in re.findall(r"`(roundtable_\w+)`", PAGES[ROOT / "docs/operations.md"])
    }
    assert documented == set(re.findall(r'(?:Counter|Gauge|Histogram)\(\s*"(\w+)"', SOURCE))


def test_every_button_with_a_fixed_label_is_in_the_docs():
    words = " ".join(MANUAL.split())
    labels = [action.label.text for action in ACTIONS.values() if isinstance(action.label, Label)]
    assert labels and [label for label in labels if f"**{label}**" not in words] == []


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)\)", PAGES[ROOT / "README.md"]))
    assert linked == {path.name for path in ROOT.glob("docs/*.md")}


@pytest.mark.parametrize("page", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"`[^`\n]+`", "", PAGES[page])
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = (page.parent / target).resolve() if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}
