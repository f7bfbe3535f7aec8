"""`${NAME}` references: filled in after parsing, when a check runs, and masked from then on."""

import re
from collections import ChainMap
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

from pydantic import Field, ValidationError

from pitbird.errors import InputError
from pitbird.fields import ALREADY_FILLED, Bare, Model
from pitbird.masking import Masker
from pitbird.pem import is_pem

NAME_PATTERN = r"[A-Za-z_]\w*"
REFERENCE = re.compile(rf"\$\$\{{|\$\{{({NAME_PATTERN})\}}")
_PART_OF_USERINFO, _USERINFO_END = re.compile(r"[^/?#@]*"), re.compile(r"[^/?#@]*@")

Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$")]
AnyModel = TypeVar("AnyModel", bound=Model)


class Filled(str):
    """A text that was one reference and nothing else. The environment has no types, so it may stand for a number."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class References:
    values: Mapping[str, str] = field(default_factory=dict)
    public: Collection[str] = ()
    """Names declared not secret. The value of any other name is masked once it has been used."""
    folder: Path | None = Path()
    """What a relative file name is relative to. None where no file may be read, as for a server's tenants."""
    masker: Masker = field(default_factory=Masker)
    waiting_for: Mapping[str, Collection[str]] = field(default_factory=dict)
    """For a variable that has no value because it is made of unset names, those names."""
    unusable: Mapping[str, str] = field(default_factory=dict)
    """For a name that is given but has no value, why."""
    looked_in: str = "in the environment, in .env or under `variables`"
    """Ends the sentence which says that a name is not set."""

    def with_saved(self, saved: dict[str, str]) -> "References":
        """For one run, in which whatever is put into `saved` comes first."""
        values = ChainMap(saved, self.values)  # type: ignore[arg-type]
        return replace(self, values=values, masker=Masker(self.masker))

    def holds_secret(self, value: Any) -> bool:
        return any(name not in self.public for name in names_in(value))

    def unset_among(self, names: Collection[str]) -> set[str]:
        return {cause for name in names if name not in self.values for cause in self.waiting_for.get(name, [name])}

    def require(self, names: Collection[str], user: str) -> None:
        if unset := self.unset_among(names):
            listed = ", ".join(f"${{{name}}}" for name in sorted(unset))
            causes = "".join(f"; {self.unusable[name]}" for name in sorted(unset) if name in self.unusable)
            raise InputError(
                f"{user} uses {listed}, which {'is' if len(unset) == 1 else 'are'} not set {self.looked_in}{causes}.",
                code="unset_reference",
            )

    def fill_text(self, text: str, *, is_url: bool = False) -> str:
        def value_of(match: re.Match[str]) -> str:
            name = match[1]
            if name is None:
                return "${"
            self.require([name], "A value")
            value = self.values[name]
            if name not in self.public:
                self.masker.add(value)
            is_data = is_url and is_url_data(text[: match.start()], text[match.end() :])
            return quote(value, safe="", errors="replace") if is_data else value

        if mistake := misspelled_reference(text):
            raise InputError(mistake, code="invalid_value")
        filled, whole = REFERENCE.sub(value_of, text), REFERENCE.fullmatch(text)
        if not whole or not whole[1]:
            return filled
        # A number that an earlier step saved stays a number.
        return Bare(filled) if isinstance(self.values[whole[1]], Bare) else Filled(filled)

    def fill(self, model: AnyModel) -> AnyModel:
        """The model with every reference filled in and validated again; the same object if it has none."""
        given = {name: getattr(model, name) for name in model.model_fields_set}
        filled = {name: self._fill_value(value, name in model.url_fields) for name, value in given.items()}
        if all(filled[name] is given[name] for name in given) and not self._names_a_forbidden_file(model):
            return model
        was_filled = ALREADY_FILLED.set(True)
        try:
            return model.model_validate(filled, by_name=True, context={"folder": self.folder})
        except ValidationError as error:
            problem = error.errors()[0]
            cause = problem["msg"].removeprefix("Value error, ")
            where = "".join(f"{part}: " for part in problem["loc"][:1])
            raise InputError(
                self.masker.mask(f"{where}{cause}, once its references are filled in"), code="invalid_value"
            ) from None
        finally:
            ALREADY_FILLED.reset(was_filled)

    def _names_a_forbidden_file(self, model: Model) -> bool:
        """The model may have been validated without `NO_FILES`."""
        if self.folder is not None:
            return False
        texts = (getattr(model, name) for name in model.pem_fields & model.model_fields_set)
        return any(text and not is_pem(text) for text in texts)

    def _fill_value(self, value: Any, is_url: bool = False) -> Any:
        if isinstance(value, str):
            return self.fill_text(value, is_url=is_url) if "${" in value else value
        if isinstance(value, Model):
            return self.fill(value)
        if not _texts_to_fill(value, []):
            return value
        if isinstance(value, dict):
            return {self._fill_value(key): self._fill_value(item) for key, item in value.items()}
        return [self._fill_value(item) for item in value]


def names_in(value: Any) -> set[str]:
    """The names that a text, a model or a collection of them refers to."""
    return {name for text in _texts_to_fill(value, []) for name in REFERENCE.findall(text) if name}


def misspelled_reference(text: str) -> str | None:
    """`${PORT:-80}` or `${TOKEN` was meant as a reference, and must not be sent as it stands."""
    mistake = "${" in text and re.search(r"\$\{(?:[^{}]{0,40}\})?", REFERENCE.sub("", text))
    if not mistake:
        return None
    cause = "a `${` has no `}`" if mistake[0] == "${" else f"{mistake[0]} is not a reference: write ${{A_NAME}}"
    return f"{cause}. A default goes under `variables`, and `$${{` is a literal `${{`"


def _texts_to_fill(value: Any, found: list[str]) -> list[str]:
    if isinstance(value, str):
        if "${" in value:
            found.append(value)
    elif isinstance(value, dict):
        for key, item in value.items():
            _texts_to_fill(key, found)
            _texts_to_fill(item, found)
    elif isinstance(value, (list, tuple)):
        for item in value:
            _texts_to_fill(item, found)
    elif isinstance(value, Model):
        for name in value.model_fields_set:
            _texts_to_fill(getattr(value, name), found)
    return found


def is_url_data(before: str, after: str) -> bool:
    """Whether a reference between these parts of a URL is escaped when it is filled in."""
    query = before.rpartition("#")[2].partition("?")[2]
    if "=" in query.rpartition("&")[2]:
        return True
    _, has_scheme, userinfo = before.rpartition("://")
    return bool(has_scheme and _PART_OF_USERINFO.fullmatch(userinfo) and _USERINFO_END.match(after))
