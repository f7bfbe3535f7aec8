import re
from pathlib import Path

import pytest

from pitbird.accounts import audit, invitations, members, organisations, sessions, tokens
from pitbird.accounts.members import ProjectRoleChange, RoleChange
from pitbird.accounts.organisations import ProjectName, ensure_project
from pitbird.accounts.pruning import prune
from pitbird.accounts.roles import PERMISSIONS
from pitbird.accounts.tables import audit_log, familiar_places
from pitbird.accounts.tables import sessions as session_table
from pitbird.accounts.tables import tokens as token_table
from pitbird.accounts.tokens import TokenRequest
from pitbird.db.paging import PageRequest
from pitbird.db.views import iso_time
from pitbird.errors import ConflictError, InputError, NotAllowedError, NotFoundError, NotSignedInError
from pitbird.installation.settings import Settings
from tests.accounts.rig import HERE, PASSWORD

DAY = 86400


@pytest.fixture
def boss(office):
    return office.hire("boss", "owner")


def mint(office, maker, role, **more):
    return office.do(maker, tokens.issue_token, TokenRequest(name="ci", role=role, **more)).token


def accept(db, secret, session=None, password=PASSWORD):
    return invitations.accept(
        db, HERE._replace(session=session), invitations.Acceptance(secret=secret, password=password)
    )


def test_the_table_in_the_docs_is_that_of_the_code():
    page = (Path(__file__).parents[2] / "docs/accounts.md").read_text()
    rows = dict(re.findall(r"^\| (viewer|editor|admin|owner) \| (.+) \|$", page, re.MULTILINE))
    named = {permission: role for role, text in rows.items() for permission in re.findall(r"`(\S+:\w+)`", text)}
    for resource, actions in PERMISSIONS.items():
        for action, least in actions.items():
            assert least == named.pop(f"{resource}:{action}", "viewer" if action == "view" else "editor"), (
                resource,
                action,
            )
    assert not named


def test_an_organisation_is_the_same_in_any_case_and_keeps_its_first_project_when_that_is_renamed(db):
    with db.writing() as tx:
        first = ensure_project(tx, "Straße")
        organisations.rename_project(tx, first, first.project, ProjectName(name="shop"))
        assert ensure_project(tx, "STRASSE") == ensure_project(tx, "straße", "SHOP") == first
        with pytest.raises(ConflictError):
            organisations.create_project(tx, first, ProjectName(name=" Shop "))


def test_nobody_grants_a_role_above_their_own_or_touches_whoever_has_one(office, boss):
    admin, owners_token = office.hire("admin", "admin"), mint(office, boss, "owner")
    office.invite(boss, "heir", "owner")
    for attempt in (
        lambda: mint(office, admin, "owner"),
        lambda: office.invite(admin, "friend", "owner"),
        lambda: office.invite(admin, "heir", "viewer"),
        lambda: office.do(admin, members.change_role, office.id_of(admin), RoleChange(role="owner")),
        lambda: office.do(admin, members.change_role, office.id_of(boss), RoleChange(role="viewer")),
        lambda: office.do(admin, members.remove_member, office.id_of(boss)),
        lambda: office.do(admin, tokens.revoke_token, office.id_of(owners_token)),
    ):
        with pytest.raises(NotAllowedError, match="above your own"):
            attempt()


def test_the_last_owner_stays_even_when_two_demote_each_other_at_once(office, boss, db):
    other = office.hire("other", "owner")
    scope_before = office.scope(other)
    office.do(boss, members.change_role, office.id_of(other), RoleChange(role="admin"))
    with pytest.raises(ConflictError, match="last owner"), db.writing() as tx:
        members.change_role(tx, scope_before, office.id_of(boss), RoleChange(role="admin"))
    with pytest.raises(ConflictError, match="last owner"):
        office.do(boss, members.remove_member, office.id_of(boss))


def test_a_viewer_may_leave_but_remove_nobody_else(office, boss):
    one, other = office.hire("one", "viewer"), office.hire("other", "viewer")
    with pytest.raises(NotAllowedError):
        office.do(one, members.remove_member, office.id_of(other))
    office.do(one, members.remove_member, office.id_of(one))
    assert [member.name for member in office.do(boss, members.list_members, PageRequest()).items] == ["boss", "other"]


def test_an_owners_token_reaches_no_other_project(office, boss):
    second = office.do(boss, organisations.create_project, ProjectName(name="second")).id
    theirs = office.do(boss, tokens.issue_token, TokenRequest(name="theirs"), project=second)
    token, viewer = mint(office, boss, "owner"), office.id_of(office.hire("viewer", "viewer"))
    assert [project.name for project in office.do(token, organisations.list_projects, PageRequest()).items] == [
        "default"
    ]
    assert second not in office.do(token, audit.list_entries, audit.AuditFilters()).model_dump_json()
    for attempt in (
        lambda: office.scope(token, second),
        lambda: office.do(token, organisations.rename_project, second, ProjectName(name="mine")),
        lambda: office.do(token, tokens.revoke_token, theirs.id),
    ):
        with pytest.raises(NotFoundError):
            attempt()
    for attempt in (
        lambda: office.invite(token, "accomplice"),
        lambda: office.do(token, members.change_role, viewer, RoleChange(role="admin")),
        lambda: office.do(token, members.remove_member, office.id_of(boss)),
        lambda: office.do(token, organisations.create_project, ProjectName(name="third")),
    ):
        with pytest.raises(NotAllowedError, match="A token is for one project"):
            attempt()


def test_what_belongs_to_another_organisation_does_not_exist(office, boss):
    rival, project = office.hire("rival", "owner", "rivals"), office.scope(boss).project
    office.invite(boss, "new")
    [invitation] = office.do(boss, invitations.list_invitations, PageRequest()).items
    for service, *arguments in (
        (members.change_role, office.id_of(boss), RoleChange(role="viewer")),
        (members.change_project_role, office.id_of(boss), ProjectRoleChange(role="admin")),
        (members.remove_member, office.id_of(boss)),
        (invitations.withdraw, invitation.id),
        (organisations.rename_project, project, ProjectName(name="mine")),
        (sessions.choose_project, sessions.ProjectChoice(project=project)),
    ):
        with pytest.raises(NotFoundError):
            office.do(rival, service, *arguments)
    with pytest.raises(NotFoundError):
        office.scope(rival, project)
    assert "boss" not in office.do(rival, audit.list_entries, audit.AuditFilters()).model_dump_json()


def test_a_role_in_one_project_gives_nothing_beyond_it(office, boss):
    second = office.do(boss, organisations.create_project, ProjectName(name="second")).id
    lead = office.hire("lead", "viewer")
    office.do(boss, members.change_project_role, office.id_of(lead), ProjectRoleChange(role="admin"))
    token = mint(office, lead, "admin")
    assert (office.scope(lead).role, office.scope(lead, second).role) == ("admin", "viewer")
    assert not office.scope(lead).may("member:invite")
    with pytest.raises(NotFoundError):
        office.do(lead, organisations.rename_project, second, ProjectName(name="mine"))
    office.do(boss, members.change_project_role, office.id_of(lead), ProjectRoleChange(role=None))
    assert office.scope(token).role == "viewer"


async def test_a_demoted_persons_session_tokens_and_invitations_lose_what_they_lost(office, boss, db):
    other = office.hire("other", "owner")
    grandchild = mint(office, mint(office, other, "owner"), "owner")
    too_high, still_theirs = office.invite(other, "a", "owner"), office.invite(other, "b", "admin")
    office.do(boss, members.change_role, office.id_of(other), RoleChange(role="admin"))
    assert office.scope(other).role == office.scope(grandchild).role == "admin"
    assert [each.role for each in office.do(boss, invitations.list_invitations, PageRequest()).items] == ["admin"]
    with pytest.raises(NotAllowedError):
        await accept(db, too_high)
    assert (await accept(db, still_theirs)).whoami.role == "admin"


async def test_a_removed_person_keeps_only_their_other_organisations(office, boss, db):
    admin = office.hire("admin", "admin")
    before, token, link = office.scope(admin), mint(office, admin, "admin"), office.invite(admin, "friend")
    office.hire("admin", "viewer", "elsewhere")
    office.do(boss, members.remove_member, before.person)
    with db.writing() as tx:
        late_token = tokens.create_token(tx, before, "under way", "admin")
        late_link = invitations.invite(tx, before, "", invitations.InvitationRequest(email="late@example.test")).link
    assert office.scope(admin).organisation_name == "elsewhere"
    for secret in (link, late_link.partition("#")[2]):
        with pytest.raises(NotAllowedError):
            await accept(db, secret)
    with pytest.raises(NotSignedInError):
        office.scope(late_token)
    office.hire("admin", "admin")
    with pytest.raises(NotSignedInError):
        office.scope(token)


async def test_an_invitation_works_once_and_for_a_week(office, boss, db, clock):
    used, forgotten = office.invite(boss, "new", "editor"), office.invite(boss, "slow")
    with pytest.raises(InputError, match="password"):
        await accept(db, used, password=None)
    assert office.scope((await accept(db, used)).session).role == "editor"
    with pytest.raises(NotAllowedError, match="used or withdrawn"):
        await accept(db, used)
    clock.now += 7 * DAY
    with pytest.raises(NotAllowedError, match="expired"):
        await accept(db, forgotten)


async def test_an_invitation_cannot_take_over_an_account(office, boss, db):
    rival = office.hire("rival", "owner", "rivals")
    secret = office.invite(rival, "BOSS")
    for session in (None, rival):
        with pytest.raises(NotSignedInError, match="Sign in to it"):
            await accept(db, secret, session)
    joined = await accept(db, secret, boss)
    assert (joined.whoami.organisation.name, joined.whoami.role) == ("rivals", "viewer")
    assert len(office.do(joined.session, organisations.list_projects, PageRequest()).items) == 2


def test_tokens_and_sessions_expire_and_are_pruned_as_is_the_audit_log(office, boss, db, clock, tmp_path):
    brief, lasting = mint(office, boss, "viewer", expires_in="1h"), mint(office, boss, "admin", expires_in=None)
    clock.now += 3599
    assert office.scope(brief).role == "viewer"
    clock.now += 1
    with pytest.raises(NotSignedInError, match="expired"):
        office.scope(brief)
    assert {token.state for token in office.do(boss, tokens.list_tokens, PageRequest()).items} == {"valid", "expired"}
    clock.now += 14 * DAY
    with pytest.raises(NotSignedInError):
        office.scope(boss)
    clock.now += 400 * DAY
    mint(office, lasting, "viewer")
    with db.writing() as tx:
        assert not prune(tx, Settings(tmp_path, ""))
        left = [len(tx.all(table.select())) for table in (token_table, session_table, familiar_places, audit_log)]
    assert left == [2, 0, 0, 1]


def test_the_audit_log_is_filtered_and_paged_newest_first(office, boss, clock):
    clock.now += 10
    token = mint(office, boss, "admin")
    token_id = office.id_of(token)
    clock.now += 10
    office.do(token, tokens.revoke_token, token_id)

    def actions(**filters):
        return [entry.action for entry in office.do(boss, audit.list_entries, audit.AuditFilters(**filters)).items]

    assert actions() == ["token.revoked", "token.created", "sign_in.succeeded", "member.joined"]
    assert actions(action="token") == actions(target=token_id) == ["token.revoked", "token.created"]
    assert actions(action="%") == []
    assert actions(actor="ci") == actions(since=iso_time(clock.now)) == ["token.revoked"]
    assert actions(until=iso_time(clock.now), limit=1) == ["token.created"]
