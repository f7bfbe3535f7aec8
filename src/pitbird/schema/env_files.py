"""`.env` files. Other programs read them too, so what pitbird does not use is no mistake."""

from io import StringIO
from pathlib import Path

from pitbird.decoding import decoded
from pitbird.errors import InputError
from pitbird.schema.document import read_bytes
from pitbird.schema.syntax import TYPOGRAPHIC_OR_MEANT, is_in_typographic_quotes


def read_env_files(*paths: Path) -> tuple[dict[str, str], dict[str, str]]:
    """The values, and why each other name has none. Of two that give a name, the later counts."""
    values: dict[str, str] = {}
    unusable: dict[str, str] = {}
    for path in paths:
        for name, value, is_unquoted in _entries(path):
            if is_unquoted and is_in_typographic_quotes(value):
                # Masking would hide the quotes, and the target would be blamed for refusing the password.
                values.pop(name, None)
                unusable[name] = f"its value in {path} {TYPOGRAPHIC_OR_MEANT}"
            else:
                unusable.pop(name, None)
                values[name] = value
    return values, unusable


def _entries(path: Path) -> list[tuple[str, str, bool]]:
    if not path.exists() or path.is_dir():  # A virtual environment is often called .env.
        return []
    from dotenv.parser import parse_stream

    try:
        text = decoded(read_bytes(path))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.", code="invalid_file") from None
    if "\0" in text:
        raise InputError(f"{path} holds UTF-16, as PowerShell's >> adds it; save it as UTF-8.", code="invalid_file")
    entries = []
    # Files that were joined have a byte order mark in the middle.
    for name, value, (written, line), is_faulty in parse_stream(StringIO(text.replace("\n\ufeff", "\n"), None)):
        if is_faulty:
            line += written[: len(written) - len(written.lstrip())].count("\n")
            raise InputError(f"{path}:{line}: expected NAME=value, with any quotes closed.", code="invalid_file")
        if name and value is not None:
            entries.append((name, value, written.partition("=")[2].lstrip().startswith(value)))
    return entries
