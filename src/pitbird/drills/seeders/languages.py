"""What every class of defect needs to know of a language. A class keeps what only it needs in its own module."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath


@dataclass(frozen=True, slots=True, eq=False)
class Language:
    functions: tuple[str, ...]
    bindings: tuple[str, ...]
    """Kinds of node that give a name its value."""
    literals: tuple[str, ...]
    """Kinds of string and number."""
    call: str
    both: str
    negation: str
    conditional: str


PYTHON = Language(
    functions=("function_definition",),
    bindings=("assignment",),
    literals=("string", "integer", "float"),
    call="call",
    both="and",
    negation="not ",
    conditional="if {condition}:\n{step}{body}",
)
TYPESCRIPT = Language(
    functions=("function_declaration", "method_definition", "arrow_function", "function_expression"),
    bindings=("variable_declarator",),
    literals=("string", "number"),
    call="call_expression",
    both="&&",
    negation="!",
    conditional="if ({condition}) {{\n{step}{body}\n}}",
)
GO = Language(
    functions=("function_declaration", "method_declaration", "func_literal"),
    bindings=("const_spec", "var_spec", "short_var_declaration"),
    literals=("interpreted_string_literal", "raw_string_literal", "int_literal", "float_literal", "rune_literal"),
    call="call_expression",
    both="&&",
    negation="!",
    conditional="if {condition} {{\n{step}{body}\n}}",
)

# The TSX grammar reads JavaScript too, so one set of node kinds serves both.
GRAMMARS = {
    ".py": (PYTHON, "python"),
    ".go": (GO, "go"),
    **dict.fromkeys((".ts", ".mts", ".cts"), (TYPESCRIPT, "typescript")),
    **dict.fromkeys((".tsx", ".js", ".jsx", ".mjs", ".cjs"), (TYPESCRIPT, "tsx")),
}

_TEST_FOLDERS = {"test", "tests", "__tests__", "__mocks__", "__snapshots__", "testdata"}
_TEST_FILE = re.compile(r"(test_.*|.*_test|tests?|conftest)\.py|.*_test\.go|(.*[._-])?(test|spec)\.[cm]?[jt]sx?")


def is_test(path: str) -> bool:
    """Whether a file belongs to the tests' half of a change, as their fixtures do."""
    *folders, name = PurePosixPath(path).parts
    return bool(_TEST_FILE.fullmatch(name) or _TEST_FOLDERS.intersection(folders))
