"""Writes docs/reference.md from the manifest's models and the list of reasons. `make docs` runs it."""

from pathlib import Path

from pitbird.reasons import Reason
from pitbird.schema.editors import json_schema

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"
INTRODUCTION = """\
# Reference

Every key of the manifest, and every reason code. `make docs` writes this page from the models that validate a manifest.
A key marked * is required. [The manifest](manifest.md) and [Checks](checks.md) explain how the parts fit together.
The matchers that `expect` takes are under [Expectations](checks.md#expectations).
"""
# Their keys are listed once, and not again for each model that extends them.
BASES = ("Check", "Defaults", "Target")


def models_in(schema) -> list[str]:
    if isinstance(schema, dict):
        return [schema["$ref"].rpartition("/")[2]] if "$ref" in schema else models_in(list(schema.values()))
    return [name for item in schema for name in models_in(item)] if isinstance(schema, list) else []


def row(key: str, field: dict, required: bool) -> str:
    choices = [value for member in [field, *field.get("anyOf", [])] for value in member.get("enum", [])]
    parts = [" ".join(field.get("description", "").split())]
    if choices:
        parts.append(f"One of {', '.join(f'`{choice}`' for choice in choices)}.")
    parts += [f"See [{name}](#{name.lower()})." for name in dict.fromkeys(models_in(field)) if name != "Matchers"]
    default = field.get("default", "")
    shown = f"`{str(default).lower() if isinstance(default, bool) else default}`" if default != "" else ""
    return f"| `{key}`{' *' if required else ''} | {shown} | {' '.join(parts).replace('|', '&#124;')} |"


def section(name: str, models: dict[str, dict]) -> str:
    model = models[name]
    fields = model.get("properties", {})
    bases = [base for base in BASES if base != name and models[base]["properties"].items() <= fields.items()]
    own = {key: field for key, field in fields.items() if not any(key in models[base]["properties"] for base in bases)}
    links = " and ".join(f"[{base}](#{base.lower()})" for base in bases)
    inherited = links and f"It takes every key of {links}, and these:"
    rows = [row(key, field, key in model.get("required", ())) for key, field in own.items()]
    table = "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *rows]) if rows else ""
    return "\n\n".join(filter(None, [f"## {name}", model.get("description"), inherited, table])) + "\n"


def page() -> str:
    schema = json_schema()
    models, ordered = schema.pop("$defs") | {"Manifest": schema}, {}

    def visit(name: str) -> None:
        if name not in ordered and name != "Matchers":
            ordered[name] = models[name]
            for inner in models_in(models[name]):
                visit(inner)

    visit("Manifest")
    reasons = "".join(f"| `{reason}` | {reason.status} | {reason.meaning} |\n" for reason in Reason)
    sections = [section(name, ordered) for name in ordered]
    return "\n".join(
        [INTRODUCTION, *sections, f"## Reasons\n\n| Reason | Status | Meaning |\n|---|---|---|\n{reasons}"]
    )


if __name__ == "__main__":
    PAGE.write_text(page())
