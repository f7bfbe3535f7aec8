"""The manifest as a whole."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, model_validator

from pitbird.checks.flow import FlowSteps
from pitbird.checks.types import Check
from pitbird.errors import InputError
from pitbird.fields import Id, Model, Text, short_for
from pitbird.notify.channels import Channel
from pitbird.references import Name
from pitbird.schema.document import Document
from pitbird.schema.groups import Job, Requirement, StatusPage
from pitbird.schema.guards import Guard, GuardId
from pitbird.schema.links import check_links
from pitbird.schema.maintenance import Maintenance
from pitbird.schema.monitors import Defaults, Monitor
from pitbird.schema.spelling import check_references
from pitbird.schema.tags import Tags
from pitbird.schema.validation import validate
from pitbird.schema.variables import Variable

VERSION = 1


def _check_version(version: int) -> int:
    if version != VERSION:
        raise ValueError(f"this pitbird reads version {VERSION} of the format")
    return version


class Manifest(Model):
    """`pitbird.yaml`. Each collection is a map whose keys are stable ids."""

    version: Annotated[int, AfterValidator(_check_version)] = VERSION
    """The format's version."""
    name: Text | None = None
    """Owns the resources that the manifest describes."""
    defaults: Defaults = Defaults.model_construct()
    """Values for checks that give none of their own."""
    variables: dict[Name, Annotated[Variable, short_for(Variable, "value")]] = Field(default_factory=dict)
    """Values for `${NAME}`."""
    tags: Tags = Field(default_factory=dict)
    """The names and colours of tags."""
    notifications: dict[Id, Channel] = Field(default_factory=dict)
    """Where pages and alerts go."""
    shared_steps: dict[Id, FlowSteps] = Field(default_factory=dict)
    """Browser steps that several flows use."""
    monitors: dict[Id, Monitor] = Field(default_factory=dict)
    """Checks that `pitbird check` runs."""
    maintenance: dict[Id, Maintenance] = Field(default_factory=dict)
    """Times in which a server raises no alert for some monitors."""
    tests: dict[Id, Check] = Field(default_factory=dict)
    """Checks that may change things, and so run only when selected."""
    jobs: dict[Id, Job] = Field(default_factory=dict)
    """Ordered lists of tests."""
    requirements: dict[Id, Requirement] = Field(default_factory=dict)
    """What the tests are meant to show."""
    status_pages: dict[Id, StatusPage] = Field(default_factory=dict)
    """Monitors, grouped for an audience."""
    guards: dict[GuardId, Guard] = Field(default_factory=dict)
    """What `pitbird guard ID` watches, and how it rolls back."""

    @model_validator(mode="before")
    @classmethod
    def _without_what_is_ignored(cls, data: Any) -> Any:
        """A section may be left empty, and a key that starts with `x-` is a place for YAML anchors."""
        if not isinstance(data, dict):
            return data
        return {
            key: value
            for key, value in data.items()
            if not key.startswith("x-") and key != "$schema" and not (value is None and key in cls.model_fields)
        }


def load_manifest(path: Path) -> Manifest:
    if not path.exists():
        raise InputError(f"There is no {path}. Write one with `pitbird init`, or name one with -f.", code="no_manifest")
    document = Document(path)
    if document.data is None:
        raise InputError(f"{path} is empty. `pitbird init --force` writes a starter.", code="invalid_file")
    if isinstance(document.data, dict):
        check_links(document)
        check_references(document)
    return validate(document, Manifest)
