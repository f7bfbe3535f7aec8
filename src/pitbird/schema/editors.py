"""The manifest's JSON Schema, for editors and for the reference page."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from pitbird.fields import Written
from pitbird.schema.manifest import Manifest


class _AsWritten(GenerateJsonSchema):
    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """A text field takes a bare number or boolean, and keeps its spelling."""
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        described = super().default_schema(schema)
        if described.get("default") is None or isinstance(described["default"], (dict, list)):
            described.pop("default", None)
        return described

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        """A default is shown as it would be written: `30m`, since a manifest may not say `1800`."""
        described = super().model_schema(schema)
        for name, field in schema["cls"].model_fields.items():
            shown = described["properties"][field.alias or name]
            for mark in field.metadata:
                if isinstance(mark, Written) and isinstance(field.default, (int, float)):
                    shown["default"] = mark.spell(field.default)
        return described

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema() -> dict[str, Any]:
    schema = Manifest.model_json_schema(schema_generator=_AsWritten)
    return {"$schema": _AsWritten.schema_dialect, **schema, "patternProperties": {r"^(x-|\$schema$)": {}}}
