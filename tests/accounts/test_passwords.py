import asyncio
import unicodedata
from collections import Counter

import pytest

from pitbird.accounts import audit, passwords, signin
from pitbird.accounts.sessions import Visitor
from pitbird.errors import NotAllowedError, NotSignedInError, PitbirdError, TooManyError
from pitbird.server.storage import open_database
from tests.accounts.rig import HERE, PASSWORD

EMAIL = "zoé@example.test"
ELSEWHERE = Visitor("198.51.100.1")


@pytest.fixture(autouse=True)
async def cookie(office):
    return office.hire("zoé", "owner", password_hash=await passwords.hash_password(PASSWORD))


async def attempt(db, visitor=ELSEWHERE, password="wrong", email=EMAIL):
    try:
        await signin.sign_in(db, visitor, signin.SignIn(email=email, password=password))
    except PitbirdError as error:
        return error.code
    return "in"


async def attempts(db, visitors, **given):
    return Counter(await asyncio.gather(*(attempt(db, visitor, **given) for visitor in visitors)))


async def test_case_and_the_spelling_of_accents_do_not_matter_in_an_email_nor_accents_in_a_password(db):
    assert await attempt(db, password=PASSWORD, email=unicodedata.normalize("NFD", " ZOÉ@Example.test ")) == "in"
    stored = await passwords.hash_password("crème brûlée 12")
    assert stored.startswith("$argon2id$")
    assert await passwords.is_right(unicodedata.normalize("NFD", "crème brûlée 12"), stored)
    assert not await passwords.is_right("Crème brûlée 12", stored)


@pytest.mark.parametrize("email", [EMAIL, "nobody@example.test"])
async def test_guesses_made_at_once_are_counted_alike_for_any_email_and_across_a_restart(db, clock, tmp_path, email):
    assert await attempts(db, [ELSEWHERE] * 9, email=email) == {"wrong_password": 5, "throttled": 4}
    with open_database(tmp_path / "data", clock=clock) as restarted:
        assert await attempt(restarted, password=PASSWORD, email=email) == "throttled"


async def test_a_pause_ends_after_five_minutes_however_often_one_knocks(db, clock):
    await attempts(db, [ELSEWHERE] * 5)
    clock.now += 299
    assert await attempt(db, password=PASSWORD) == "throttled"
    clock.now += 1
    assert [await attempt(db, password=PASSWORD) for _ in range(6)] == ["in"] * 6


async def test_strangers_from_many_addresses_are_stopped_and_the_owner_is_not(db):
    browser = (await signin.sign_in(db, HERE, signin.SignIn(email=EMAIL, password=PASSWORD))).browser
    strangers = [Visitor(f"203.0.113.{n // 5}") for n in range(20)]
    assert await attempts(db, strangers) == {"wrong_password": 15, "throttled": 5}
    assert await attempt(db, ELSEWHERE, PASSWORD) == "throttled"
    assert await attempt(db, HERE, PASSWORD) == "in"
    assert await attempt(db, strangers[0]._replace(browser=browser), PASSWORD) == "in"


async def test_one_network_cannot_try_a_password_on_many_accounts(db):
    answers = [await attempt(db, Visitor(f"2001:db8::{n}"), email=f"{n}@example.test") for n in range(31)]
    assert answers == ["wrong_password"] * 30 + ["throttled"]


async def test_a_flood_of_hashes_is_refused_rather_than_queued():
    flood = [asyncio.create_task(passwords.is_right("x", None)) for _ in range(3 * passwords.MOST_WAITING)]
    await asyncio.sleep(0)
    with pytest.raises(TooManyError):
        await flood[-1]
    for task in flood:
        task.cancel()
    await asyncio.gather(*flood, return_exceptions=True)
    assert not await passwords.is_right("x", None)


async def test_a_new_password_ends_the_other_sessions(db, office, cookie):
    other = (await signin.sign_in(db, HERE, signin.SignIn(email=EMAIL, password=PASSWORD))).session
    change = signin.PasswordChange(current_password="wrong", new_password="another long one")
    with pytest.raises(NotAllowedError, match="current password"):
        await signin.change_password(db, office.scope(cookie), HERE, change)
    await signin.change_password(
        db, office.scope(cookie), HERE, change.model_copy(update={"current_password": PASSWORD})
    )
    with pytest.raises(NotSignedInError):
        office.scope(other)
    assert [await attempt(db, HERE, given) for given in (PASSWORD, "another long one")] == ["wrong_password", "in"]
    entries = office.do(cookie, audit.list_entries, audit.AuditFilters(limit=4)).items
    assert [entry.action for entry in entries] == [
        "sign_in.succeeded",
        "sign_in.failed",
        "password.changed",
        "sign_in.failed",
    ]
    assert entries[1].detail == {"email": EMAIL, "method": "password", "address": HERE.address}


async def test_after_a_new_password_only_the_browser_that_set_it_is_familiar(db, office, cookie):
    given = signin.SignIn(email=EMAIL, password=PASSWORD)
    own, thiefs = [ELSEWHERE._replace(browser=(await signin.sign_in(db, HERE, given)).browser) for _ in range(2)]
    change = signin.PasswordChange(current_password=PASSWORD, new_password="another long one")
    await signin.change_password(db, office.scope(cookie), own, change)
    await attempts(db, [ELSEWHERE] * 5)
    assert [await attempt(db, visitor, "another long one") for visitor in (thiefs, own)] == ["throttled", "in"]


async def test_a_reset_ends_sessions_and_the_pause(db, office, cookie):
    await attempts(db, [ELSEWHERE] * 5)
    await db.write(signin.reset_password, EMAIL, await passwords.hash_password("another long one"))
    with pytest.raises(NotSignedInError):
        office.scope(cookie)
    assert await attempt(db, password="another long one") == "in"
