"""The options that switch the model layer on, for `serve` and for the operator's test."""

import os
import re
from typing import Any

import click

from pitbird.cli.options import DURATION, Parsed, together
from pitbird.egress.urls import parse_url
from pitbird.errors import InputError
from pitbird.extras import require_extra
from pitbird.installation.settings import parse_provider_url
from pitbird.llm.access import PROVIDERS, ModelAccess

_CREDENTIALS = ("api_key", "aws_access_key_id", "aws_secret_access_key", "aws_session_token")
_OPTIONS: dict[str, dict[str, Any]] = {
    "--model-provider": {
        "type": click.Choice(PROVIDERS),
        "help": "Switches language models on. The key comes from PITBIRD_MODEL_API_KEY.",
    },
    "--model": {"multiple": True, "help": "A model that may be used. The first is the default."},
    "--model-url": {
        "type": Parsed("url", lambda text: parse_url(text).text),
        "help": "The API of a local server, such as http://127.0.0.1:8080/v1, or of a gateway.",
    },
    "--model-region": {"help": "Bedrock's region."},
    "--model-timeout": {"type": DURATION, "default": "2m", "help": "For a model's whole task, with its retries."},
    "--model-max-input": {
        "type": click.IntRange(1000, 1_000_000),
        "default": 60_000,
        "help": "Characters of data that a model gets for one task.",
    },
    "--model-max-output": {"type": click.IntRange(100, 100_000), "default": 8192, "help": "Tokens in one reply."},
    "--model-daily-tokens": {
        "type": click.IntRange(1),
        "default": 1_000_000,
        "help": "Tokens that each project may use in a day.",
    },
}
model_options = together(
    *(
        click.option(name, envvar=f"PITBIRD_{name[2:].upper().replace('-', '_')}", **settings)
        for name, settings in _OPTIONS.items()
    )
)


def take_model_access(options: dict[str, Any]) -> ModelAccess | None:
    """Takes its options out of a command's, and the keys out of the environment, so that no child inherits them."""
    keys: dict[str, Any] = {name: os.environ.pop(f"PITBIRD_MODEL_{name.upper()}", "").strip() for name in _CREDENTIALS}
    models = tuple(name for given in options.pop("model") for name in given.replace(",", " ").split())
    given = {name.removeprefix("model_"): options.pop(name) for name in list(options) if name.startswith("model_")}
    if not given["provider"]:
        if models or given["url"] or given["region"]:
            raise InputError(f"A model needs --model-provider, which is one of {', '.join(PROVIDERS)}.")
        return None
    access = ModelAccess(models=models, **given, **keys)
    require_extra("ai", "--model-provider")
    if lack := _lack_of(access):
        raise InputError(f"--model-provider {access.provider} needs {lack}.")
    return access


def _lack_of(access: ModelAccess) -> str | None:
    if not access.models:
        return "a --model"
    if not access.timeout:
        return "a --model-timeout above zero"
    if not all(re.fullmatch("[!-~]*", credential) for credential in access.credentials()):
        return "a key without spaces, line breaks or accents"
    if access.provider == "local":
        return None if access.url else "--model-url, such as http://127.0.0.1:8080/v1"
    if access.url and not _keeps_a_key_private(access.url):
        return "an https:// --model-url; http:// is only for this machine"
    if access.provider != "bedrock":
        return None if access.api_key else "a key in PITBIRD_MODEL_API_KEY"
    if not re.fullmatch(r"[a-z]+(-[a-z0-9]+)+", access.region or ""):
        return "--model-region, such as eu-west-1"
    if access.api_key and (access.url or "").startswith("http:"):
        return "an https:// --model-url to use an API key"
    if not access.api_key and not (access.aws_access_key_id and access.aws_secret_access_key):
        return "PITBIRD_MODEL_API_KEY, or PITBIRD_MODEL_AWS_ACCESS_KEY_ID and PITBIRD_MODEL_AWS_SECRET_ACCESS_KEY"
    return None


def _keeps_a_key_private(url: str) -> bool:
    try:
        return bool(parse_provider_url(url))
    except ValueError:
        return False
