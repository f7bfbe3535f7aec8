"""Drafts requirements from a document. It saves none: a person chooses among them."""

import asyncio
import unicodedata
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from pitbird.accounts.scope import Scope
from pitbird.assistance import reading
from pitbird.assistance.service import access_of, ask
from pitbird.db.database import Tx
from pitbird.db.views import View
from pitbird.installation.parts import Installation
from pitbird.llm.tasks import Task
from pitbird.projects.tables import resources
from pitbird.units import unprintables_as_spaces

MOST_DRAFTS = 40

_SHORTEST_QUOTE = 10
_INSTRUCTIONS = f"""\
List the requirements that the document states: things that must work, and that a test could check. Give each once, \
and at most {MOST_DRAFTS}. Each has `quote`, the document's sentence that states it, copied word for word; `name`, \
one short sentence; and `description`, what must be true, in full. Add nothing that the document does not say."""
# A model straightens quotes and dashes, and leaves out Markdown's emphasis. A PDF breaks lines anywhere.
_TYPOGRAPHY = str.maketrans("‘’“”–—‑", "''\"\"---", "*_`\u00ad")


class _Proposed(BaseModel):
    model_config = ConfigDict(defer_build=True, str_strip_whitespace=True, title="Requirement")

    quote: Annotated[str, Field(max_length=1000)]
    name: Annotated[str, Field(min_length=1, max_length=200)]
    description: Annotated[str, Field(max_length=1000)]


class Proposals(BaseModel):
    model_config = ConfigDict(defer_build=True)

    requirements: Annotated[list[_Proposed], Field(max_length=MOST_DRAFTS)]


class RequirementDraft(View):
    name: str
    description: str
    quote: str
    """It stands in the document, apart from case, spacing and typography."""
    exists: bool
    """The project has a requirement of this name."""
    definition: dict[str, str]
    """To save it, post this to /api/requirements."""


class RequirementDrafts(View):
    model: str
    drafts: list[RequirementDraft]
    dropped: int
    """How many more the model gave, with a quote that is not in the document."""
    may_be_more: bool
    """The model gave as many as it may."""


async def draft(installation: Installation, scope: Scope, content: bytes, model: str | None) -> RequirementDrafts:
    scope.require("requirement:create")
    scope.require("model:use")
    model = access_of(installation.settings).choose(model)
    text = await reading.read(installation, scope, content)
    task = Task("requirements", _INSTRUCTIONS, {"document": text}, Proposals)
    proposed = (await ask(installation, scope, task, model=model)).requirements
    source = await asyncio.to_thread(_comparable, text)
    quoted = [one for one in proposed if len(quote := _comparable(one.quote)) >= _SHORTEST_QUOTE and quote in source]
    by_name = {_one_line(one.name): one for one in quoted}
    taken = await installation.db.read(_taken, scope, list(by_name))
    return RequirementDrafts(
        model=model,
        drafts=[_shown(name, one, name in taken) for name, one in by_name.items()],
        dropped=len(proposed) - len(quoted),
        may_be_more=len(proposed) == MOST_DRAFTS,
    )


def _comparable(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY)).casefold().split())


def _one_line(text: str) -> str:
    return " ".join(unprintables_as_spaces(text).split())


def _taken(tx: Tx, scope: Scope, names: list[str]) -> set[str]:
    active = (resources.c.kind == "requirement", resources.c.archived_at.is_(None), resources.c.name.in_(names))
    return {name for (name,) in tx.all(scope.select(resources, resources.c.name).where(*active))}


def _shown(name: str, proposed: _Proposed, exists: bool) -> RequirementDraft:
    description, quote = _one_line(proposed.description), _one_line(proposed.quote)
    definition = {"name": name, "description": f"{description}\n\nSource: “{quote}”".lstrip()}
    return RequirementDraft(name=name, description=description, quote=quote, exists=exists, definition=definition)
