"""The JSON Schema of a result. `python -m bot.api.result.schema` prints it, for `docs/result.schema.json`."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from bot.api.result.roundtable import FoundDecisions, FoundRoundtables, Result


class _WithoutFieldTitles(GenerateJsonSchema):
    """A field's title would only repeat its name."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema() -> dict[str, Any]:
    """It describes a `Result`. The answers to searches are among its definitions."""
    _, schema = models_json_schema(
        [(shape, "serialization") for shape in (Result, FoundDecisions, FoundRoundtables)],
        schema_generator=_WithoutFieldTitles,
    )
    return {"$schema": GenerateJsonSchema.schema_dialect, "$ref": "#/$defs/Result", **schema}


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=2))
