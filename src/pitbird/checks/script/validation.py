"""What can be told of a script without running it. It catches mistakes: the sandbox is what confines a script."""

import ast
import warnings

from pitbird.checks.script.oversights import is_a_test, oversights_in
from pitbird.errors import InputError

LONGEST_SOURCE = 100_000


def validate_script(source: str) -> None:
    """Raises InputError, which names the line."""
    if len(source) > LONGEST_SOURCE:
        raise _invalid(f"a script takes up to {LONGEST_SOURCE:,} characters")
    tree = parsed(source)
    nodes = list(ast.walk(tree))
    if not any(map(is_a_test, nodes)):
        raise _invalid("there is no test: name a function test_..., as in `def test_home(page):`")
    for node in nodes:
        if isinstance(node, ast.AsyncFunctionDef) and is_a_test(node):
            raise _invalid(f"line {node.lineno}: a test cannot be async; use Playwright's sync API")
        if isinstance(node, ast.ImportFrom) and node.module == "playwright.async_api":
            raise _invalid(f"line {node.lineno}: Playwright's async API is not offered; use playwright.sync_api")
    if oversight := min(oversights_in(tree), default=None):
        raise _invalid("line {}: {}".format(*oversight))


def parsed(source: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.removeprefix("\ufeff"))
    except SyntaxError as error:
        raise _invalid(f"line {error.lineno or 1}: {error.msg}") from None
    except ValueError:
        raise _invalid("a script is UTF-8 text with no NUL character") from None
    except (RecursionError, MemoryError):
        raise _invalid("the script is nested too deeply") from None


def _invalid(message: str) -> InputError:
    return InputError(message, code="invalid_script")
