import re
from pathlib import Path

import pytest

from pitbird.schema.manifest import load_manifest
from scripts import write_reference
from tests.support.checking import write_manifest

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
MANIFESTS = {
    f"{page.stem}-{number}": block
    for page in PAGES
    for number, block in enumerate(re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL))
    if re.search(r"^(monitors|tests|notifications):", block, re.MULTILINE)
}


def test_the_reference_page_is_current():
    assert write_reference.PAGE.read_text() == write_reference.page(), "Run `make docs`."


def test_the_example_manifest_is_valid():
    assert load_manifest(ROOT / "examples/pitbird.yaml").guards["production"]


@pytest.mark.parametrize("name", MANIFESTS)
def test_a_manifest_in_the_docs_is_valid(name):
    assert load_manifest(write_manifest(MANIFESTS[name])).model_fields_set


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_that_exist(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
