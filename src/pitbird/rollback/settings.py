"""A guard's `rollback:` section."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PlainSerializer, PlainValidator, model_validator

from pitbird.egress.fields import Headers, HttpUrl
from pitbird.fields import Bare, Model, PositiveDuration, Text, has_reference
from pitbird.rollback import values

_PLATFORMS = ("vercel", "fly", "netlify", "render", "heroku", "helm", "kubernetes")
_WORDS = ("auto", "freeze", *_PLATFORMS)
_PRINTED_ONLY = ("git", "railway", "github_actions")


@dataclass(frozen=True, slots=True)
class Script:
    """A user's shell command. It is not a `str`, so `References.fill` never splices a value into it.

    The shell expands `${NAME}` itself: pass the values of `names_in(script.text)` in its environment.
    """

    text: str


def _script(value: Any) -> Script:
    if isinstance(value, Script):
        return value
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ValueError("expected a shell command")
    # To a shell, the manifest's escape would be its process id and a brace.
    return Script(value.replace("$${", "${"))


def _matching(pattern: str, allowed: str) -> AfterValidator:
    def check(value: str) -> str:
        if not has_reference(value) and not re.fullmatch(pattern, value):
            raise ValueError(f"must start with a letter or digit, and hold only letters, digits and {allowed}")
        return value

    return AfterValidator(check)


ShellCommand = Annotated[
    Script,
    PlainValidator(_script, json_schema_input_type=str),
    PlainSerializer(lambda script: script.text, return_type=str),
]
Name = Annotated[str, _matching(values.NAME, "_ . -")]
Context = Annotated[str, _matching(values.ADDRESS, "_ . : / @ + -")]


class VercelIds(Model):
    project: Name | None = None
    """The project's id. By default VERCEL_PROJECT_ID, or the one in .vercel/project.json."""
    scope: Name | None = None
    """The id or slug of the team that owns the project."""


class FlyIds(Model):
    app: Name | None = None
    """The app's name. By default FLY_APP, or the one in fly.toml."""


class NetlifyIds(Model):
    site: Name | None = None
    """The site's id. By default NETLIFY_SITE_ID, or the one in .netlify/state.json."""


class RenderIds(Model):
    service: Name | None = None
    """The service's id, which starts with `srv-`. By default that of the one web service in render.yaml."""


class HerokuIds(Model):
    app: Name | None = None
    """The app's name. By default the one in the `heroku` git remote."""


class _InCluster(Model):
    namespace: Name | None = None
    """The namespace. By default the one where it was found, or else the context's."""
    context: Context | None = None
    """The kubeconfig context. By default the one that is current when the guard starts."""


class HelmIds(_InCluster):
    release: Name | None = None
    """The release's name. By default the one release of the chart in Chart.yaml."""


class KubernetesIds(_InCluster):
    deployment: Name | None = None
    """The Deployment's name. By default the one Deployment in the project's manifests."""


class RollbackWebhook(Model):
    url: HttpUrl
    """Where the request to roll back is posted."""
    headers: Headers = Field(default_factory=dict)
    """Headers to send with it."""
    secret: Text | None = None
    """The key that signs it, as Standard Webhooks specifies."""


class Rollback(Model):
    """Exactly one way to roll back. As plain text: `auto`, `freeze`, a platform's name or a shell command."""

    auto: Literal[True] | None = None
    """Use the platform that the project's files show."""
    freeze: Literal[True] | None = None
    """Never roll back: page and stop. For a release with a one-way migration."""
    command: ShellCommand | None = None
    """A shell command. It gets the bad release in PITBIRD_RELEASE, and the one to restore in PITBIRD_ROLLBACK_TO."""
    webhook: RollbackWebhook | None = None
    """Ask another system to roll back."""
    vercel: VercelIds | None = None
    """Roll back with `vercel rollback`."""
    fly: FlyIds | None = None
    """Deploy the earlier image with `fly deploy`."""
    netlify: NetlifyIds | None = None
    """Publish the earlier deploy with `netlify api restoreSiteDeploy`."""
    render: RenderIds | None = None
    """Deploy the earlier commit with `render deploys create`."""
    heroku: HerokuIds | None = None
    """Roll back with `heroku releases:rollback`."""
    helm: HelmIds | None = None
    """Roll back with `helm rollback`."""
    kubernetes: KubernetesIds | None = None
    """Roll back a Deployment with `kubectl rollout undo`."""
    live: ShellCommand | None = None
    """With `command`, `webhook` or `freeze`: a shell command that prints the id of the live release."""
    timeout: PositiveDuration = 300
    """How long the rollback may take before it is stopped and counts as failed."""

    @property
    def kind(self) -> str:
        """The name of the field that was chosen."""
        return self.only_one_of("command", "webhook", *_WORDS)

    @model_validator(mode="before")
    @classmethod
    def _spelled_out(cls, value: Any) -> Any:
        if isinstance(value, str):
            return _from_text(value)
        if isinstance(value, dict):
            return {key: item.value if _is_switch(key, item) else item for key, item in value.items()}
        return value

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.kind not in ("command", "webhook", "freeze") and self.live:
            raise ValueError(f"`live` does not go with {self.kind}, which reads the live release itself")
        return self


def _is_switch(key: object, item: object) -> bool:
    return key in ("auto", "freeze") and isinstance(item, Bare)


def _from_text(text: str) -> dict[str, Any]:
    word = text.strip().lower()
    if word in _WORDS:
        return {word: {} if word in _PLATFORMS else True}
    if word in _PRINTED_ONLY:
        raise ValueError(f"a guard never runs a {word} rollback, as it cannot read what is live; give a command")
    # Taken for a command, any of these would fail only when the rollback is needed.
    if isinstance(text, Bare) or word in ("no", "none", "off", "webhook", "command"):
        raise ValueError(f"expected auto, freeze, a platform or a shell command, got {word!r}")
    if word.isalpha() and (nearest := get_close_matches(word, _WORDS, n=1, cutoff=0.75)):
        raise ValueError(f"got {word!r}; did you mean {nearest[0]!r}?")
    return {"command": text}
