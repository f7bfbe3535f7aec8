"""A person's one account, which serves for all of their organisations and ends with the last."""

from sqlalchemy import select

from pitbird.accounts.scope import Actor
from pitbird.accounts.tables import users
from pitbird.db.database import AnyRow, Tx
from pitbird.db.tables import new_id


def add_person(tx: Tx, email: str, name: str | None, password_hash: str | None, *, is_vouched_for: bool) -> Actor:
    user = new_id("usr")
    values = {"id": user, "email": email, "name": name or email, "password_hash": password_hash}
    tx.execute(users.insert().values(**values, is_vouched_for=is_vouched_for, created_at=tx.now))
    return Actor("user", user, email)


def find_person(tx: Tx, email: str) -> AnyRow | None:
    return tx.first(select(users).where(users.c.email == email))


def actor_of(person: AnyRow) -> Actor:
    return Actor("user", person.id, person.email)
