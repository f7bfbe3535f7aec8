"""Addresses and names as people type and paste them."""

import random
import unicodedata
from contextlib import suppress

import pytest

from pitbird.accounts import audit
from pitbird.accounts.names import parse_email, parse_name, parse_new_email
from pitbird.schema.status_pages import domain_of
from pitbird.statuspages.sites import slug_of

PIECES = [*"aZ9éÉßİ.-_@:,/[] \t\r\n\0\u0301\u00a0\u200b\u3002", "shop", "Example", "xn--", ".com", "@b.co", "%41"]


@pytest.mark.parametrize("pasted", ["mailto:ann@shop.example", "<ann@shop.example>", "ann@shop.example,", "a@b.co."])
def test_a_new_account_takes_no_address_with_something_around_it_and_an_old_one_still_signs_in(pasted):
    with pytest.raises(ValueError, match="nothing around it"):
        parse_new_email(pasted)
    assert parse_email(pasted) == pasted


def test_a_new_address_keeps_its_accents_and_apostrophe():
    assert parse_new_email(unicodedata.normalize("NFD", " O'Zoé+Ops@Exämple.com\r\n")) == "o'zoé+ops@exämple.com"


@pytest.mark.parametrize("parse", [parse_email, parse_new_email, parse_name, domain_of, slug_of])
def test_any_text_is_refused_or_gives_a_spelling_that_reads_as_itself(parse):
    chance, taken = random.Random(12), set()
    for _ in range(4000):
        with suppress(ValueError):
            taken.add(parse("".join(chance.choices(PIECES, k=chance.randint(0, 5)))))
    assert len(taken) > 20
    assert [text for text in taken if parse(text) != text] == []


def test_the_audit_log_finds_a_person_however_their_email_is_typed(office):
    boss = office.hire("boss", "owner")
    latest = office.do(boss, audit.list_entries, audit.AuditFilters()).items[0]
    found = office.do(boss, audit.list_entries, audit.AuditFilters(actor=f" {latest.actor_name.upper()} "))
    assert found.items[0] == latest
