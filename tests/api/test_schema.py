"""The committed JSON Schema is the generated one, and version 1 only ever gains fields."""

import json
from pathlib import Path

from bot.api.result import json_schema
from bot.table.roundtable import Stage
from tests.api.program import SCHEMA

PROMISED = Path(__file__).parents[1] / "fixtures" / "result-fields-1.txt"


def type_of(field):
    if "anyOf" in field:
        return " | ".join(map(type_of, field["anyOf"]))
    if "$ref" in field:
        return field["$ref"].rpartition("/")[2]
    inner = field.get("items") or field.get("additionalProperties")
    return f"{field['type']}[{type_of(inner)}]" if inner else field.get("format", field["type"])


def fields(schema):
    return {
        f"{shape}.{name}: {type_of(field)}"
        for shape, definition in schema["$defs"].items()
        for name, field in definition["properties"].items()
        if name in definition["required"]
    }


def test_the_committed_schema_is_current():
    assert json.loads(json.dumps(json_schema())) == SCHEMA, (
        "Run: python -m bot.api.result > docs/result.schema.json"
    )


def test_fields_are_only_ever_added():
    promised, present = set(PROMISED.read_text().splitlines()), fields(json_schema())
    assert not promised - present, (
        "Programs rely on these fields, so they may be neither removed nor retyped."
    )
    assert not present - promised, f"Add these new fields to {PROMISED.name}."


def test_the_stages_keep_their_public_names():
    described = SCHEMA["$defs"]["Result"]["properties"]["stage"]["description"]
    assert all(stage.name.lower() in described for stage in Stage if stage is not Stage.DELETED)
