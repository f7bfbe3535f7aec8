"""A script with its file read and its variables filled in."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from pitbird.checks.script.model import Script
from pitbird.checks.script.validation import LONGEST_SOURCE, validate_script
from pitbird.decoding import decoded
from pitbird.egress.proxy_messages import Place, place_of
from pitbird.errors import InputError
from pitbird.fields import find_file
from pitbird.references import References

_LOOKED_FOR = re.compile(r"""\b(?:getenv|environ\.get)\(\s*["'](\w{1,60})["']""")


@dataclass(frozen=True, slots=True)
class Plan:
    source: str
    variables: dict[str, str] = field(repr=False)
    places: frozenset[Place] | None
    """Where it may connect, if it names its origins."""
    mistake: str | None = None
    """Of its file. That is this check's result, and does not keep the manifest's others from running."""

    def looked_for_in_vain(self) -> list[str]:
        """These raise nothing, and a missing token may then look like the target's refusal."""
        return sorted(set(_LOOKED_FOR.findall(self.source)) - self.variables.keys())


def plan_for(script: Script, references: References) -> Plan:
    variables = {name: str(references.fill_text(f"${{{name}}}")) for name in script.variables}
    if unfit := [name for name, value in variables.items() if "\0" in value]:
        raise InputError(f"${{{unfit[0]}}} holds a NUL character, which no environment can", code="invalid_value")
    places = frozenset(map(place_of, references.fill(script).origins)) or None
    try:
        return Plan(source_of(script, references.folder).removeprefix("\ufeff"), variables, places)
    except InputError as error:
        return Plan("", variables, places, error.message)


def source_of(script: Script, folder: Path | None) -> str:
    """Raises InputError for a file that is missing, or is no valid script."""
    if script.source:
        return script.source.text
    assert script.file
    try:
        with find_file(script.file, folder).open("rb") as file:
            content = file.read(4 * LONGEST_SOURCE + 4)
        # A checkout with other line ends is the same script, and must not need its secrets granted again.
        source = decoded(content).replace("\r\n", "\n")
        validate_script(source)
    except UnicodeDecodeError:
        raise InputError(f"{script.file} is not UTF-8 text; save it as UTF-8", code="invalid_file") from None
    except (ValueError, OSError) as error:
        raise InputError(str(error), code="invalid_file") from None
    except InputError as error:
        raise InputError(f"{script.file}: {error.message}", code=error.code) from None
    return source
