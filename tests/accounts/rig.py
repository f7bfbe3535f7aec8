"""People and their browsers, against the services or against a running server."""

import re
from uuid import uuid4

import pytest

from pitbird.accounts import access, invitations, members, people, sessions
from pitbird.accounts.organisations import ensure_project
from pitbird.accounts.roles import Role
from pitbird.server.storage import open_database
from tests.support.server import Api

PASSWORD = "correct horse battery"
HERE = sessions.Visitor("192.0.2.1")


class Office:
    """Calls services as the holder of a cookie or a token would."""

    def __init__(self, db):
        self.db = db

    def hire(self, name, role, org="default", password_hash=None):
        """The new member's cookie."""
        email = f"{name}@example.test"
        with self.db.writing() as tx:
            known = people.find_person(tx, email)
            person = known and people.actor_of(known)
            person = person or people.add_person(tx, email, name, password_hash, is_vouched_for=False)
            members.admit(tx, ensure_project(tx, org).organisation, person, Role(role))
            return sessions.open_session(tx, person, HERE, "password").session

    def scope(self, secret, project=None):
        kind = "token" if secret.startswith("pit_") else "session"
        with self.db.reading() as tx:
            return access.scope_of(tx, access.Credentials(**{kind: secret}, project=project))

    def id_of(self, secret):
        return self.scope(secret).actor.id

    def do(self, secret, service, *arguments, project=None):
        scope = self.scope(secret, project)
        with self.db.writing() as tx:
            return service(tx, scope, *arguments)

    def invite(self, inviter, name, role="viewer"):
        wanted = invitations.InvitationRequest(email=f"{name}@example.test", role=role)
        return secret_of(self.do(inviter, invitations.invite, "", wanted).link)


@pytest.fixture
def office(db):
    return Office(db)


def secret_of(link):
    return link.partition("#")[2]


def setup_secrets(server):
    return re.findall(r"/setup#(\w+)", server.log)


def invite_owner(server, email):
    """What `pitbird admin invite` does for a new organisation."""
    with open_database(server.data) as database, database.writing() as tx:
        wanted = invitations.InvitationRequest(email=email, role="owner")
        return secret_of(invitations.invite(tx, ensure_project(tx, uuid4().hex), server.url, wanted).link)


@pytest.fixture
def owner(server):
    """The signed-in browser of a new organisation's owner."""
    with Api(server.url) as browser:
        browser.email = f"{uuid4().hex}@example.test"
        browser.ok(
            "POST", "/api/invitation/accept", {"secret": invite_owner(server, browser.email), "password": PASSWORD}
        )
        yield browser
