import asyncio
from unittest.mock import Mock

import pytest

from pitbird.errors import UnavailableError
from pitbird.projects import resources
from pitbird.statuspages import cache, documents, snapshots
from pitbird.statuspages.cache import PageCache
from pitbird.statuspages.kind import STATUS_PAGE


def spy_on(monkeypatch, module, name):
    monkeypatch.setattr(module, name, spy := Mock(wraps=getattr(module, name)))
    return spy


def new_page(shop, name):
    shop.save(name, STATUS_PAGE, components={"Web": []})
    return shop.do(resources.get, shop.scope, "status_page", name).key


async def visit(pages, key):
    return await (await pages.edition(key)).document("", "")


async def test_a_stampede_reads_and_renders_once_even_if_the_first_visitor_leaves(shop, installation, monkeypatch):
    reads, renders = spy_on(monkeypatch, snapshots, "take"), spy_on(monkeypatch, documents, "render")
    pages, key = PageCache(installation), new_page(shop, "a")
    first, *others = (asyncio.create_task(visit(pages, key)) for _ in range(200))
    await asyncio.sleep(0)
    first.cancel()
    assert len({document.etag for document in await asyncio.gather(*others)}) == 1
    assert (reads.call_count, renders.call_count) == (1, 1)


async def test_the_page_that_was_asked_for_longest_ago_makes_room(shop, installation, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 220_000)
    monkeypatch.setattr(cache, "FRESH_FOR_S", 600)
    reads, pages = spy_on(monkeypatch, snapshots, "take"), PageCache(installation)
    a, b, c = (new_page(shop, name) for name in "abc")
    for key in (a, b, a, c, a, b):
        await visit(pages, key)
    assert [call.args[2] for call in reads.call_args_list] == [a, b, c, b]


async def test_an_old_page_is_not_shown_while_the_database_fails(shop, installation, monkeypatch):
    monkeypatch.setattr(cache, "FRESH_FOR_S", -1)
    reads, pages, key = spy_on(monkeypatch, snapshots, "take"), PageCache(installation), new_page(shop, "a")
    before = await visit(pages, key)
    reads.side_effect = UnavailableError("The database is locked.")
    with pytest.raises(UnavailableError):
        await visit(pages, key)
    reads.side_effect = None
    assert await visit(pages, key) is before
