"""Building a flow's validators is a tenth of a short command's time, which a manifest without flows must not pay."""

from functools import cached_property
from typing import Any

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, TypeAdapter
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

from pitbird.fields import check_json


class Lazily:
    """In `Annotated[X, Lazily(X)]`, validates as X does, but builds nothing until there is a value."""

    def __init__(self, annotation: Any) -> None:
        self._annotation = annotation

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        adapter: TypeAdapter[Any] = TypeAdapter(self._annotation)
        adapter.rebuild()
        return adapter

    def __get_pydantic_core_schema__(self, _: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.with_info_plain_validator_function(
            self._validate,
            serialization=core_schema.plain_serializer_function_ser_schema(self._dump, info_arg=True),
        )

    def __get_pydantic_json_schema__(self, _: CoreSchema, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        return handler(self._adapter.core_schema)

    def _validate(self, value: Any, info: core_schema.ValidationInfo) -> Any:
        return self._adapter.validate_python(check_json(value), context=info.context)

    def _dump(self, value: Any, info: core_schema.SerializationInfo) -> Any:
        omitted = {name: getattr(info, name) for name in ("exclude_unset", "exclude_defaults", "exclude_none")}
        return self._adapter.dump_python(value, mode="json" if info.mode_is_json() else "python", **omitted)
