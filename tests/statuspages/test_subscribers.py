import hmac
import json
import re
from base64 import b64decode, b64encode
from urllib.parse import parse_qs, urlsplit

import pytest

from pitbird.alerts import outbox, queues
from pitbird.alerts.channels import NOTIFICATION
from pitbird.alerts.pacing import next_to_serve
from pitbird.db.paging import PageRequest
from pitbird.errors import InputError, TooManyError
from pitbird.notify.attempts import Attempt
from pitbird.notify.message import Notification
from pitbird.statuspages import incidents, pruning, sending, subscribers, subscribing, tables
from pitbird.statuspages.kind import STATUS_PAGE
from pitbird.statuspages.subscribers import NewWebhook
from tests.monitors.world import SETTINGS
from tests.statuspages.rig import DAY
from tests.support.receivers import mail_channel
from tests.support.server import eventually

OPEN_TO_ALL = {"public": True, "subscribe": {"email": "mail", "webhooks": True}}


@pytest.fixture
def shop(shop, inbox):
    shop.save("mail", NOTIFICATION, **inbox.channel)
    shop.page(**OPEN_TO_ALL)
    return shop


async def deliver(shop, installation):
    """What the courier does, until nothing is due. Returns the attempts."""
    made = []
    while claims := shop.do(queues.claim, shop.do(queues.due)):
        for claim in claims:
            said = outbox.notification_of(claim.content)
            made.append(await sending.send(installation, claim.scope, claim.queue.channel, said))
            shop.do(queues.settle, claim, made[-1])
    return made


def link_in(mail, verb):
    return re.search(rf"http\S+/{verb}/\w+", mail.get_content())[0]


def listed(shop):
    return shop.do(subscribers.list_page, shop.scope, "shop", PageRequest(limit=1000)).items


def is_signed(request, secret):
    signed = f"{request.headers['webhook-id']}.{request.headers['webhook-timestamp']}.".encode() + request.body
    digest = hmac.digest(b64decode(secret.removeprefix("whsec_")), signed, "sha256")
    return request.headers["webhook-signature"] == f"v1,{b64encode(digest).decode()}"


def willing(site, path="/hook"):
    return site.route(
        path, lambda request: request.reply(*parse_qs(urlsplit(request.path).query).get("pitbird_challenge", ()))
    )


def test_a_visitor_confirms_by_post_hears_of_incidents_and_leaves_with_one_click(api, make_page, inbox):
    api.ok("POST", "/api/notifications", {"id": "mail", **inbox.channel})
    page = make_page(name="Shop", **OPEN_TO_ALL)

    def subscribe():
        answer = page.visitor.post(f"{page.url}/subscribe", data={"email": " Ana@Example.test "})
        return answer.status_code, answer.text

    page.report(title="Earlier")
    first = subscribe()
    link = link_in(eventually(lambda: inbox.mails)[0], "confirm")
    assert 'method="post"' in page.visitor.get(link).text
    page.report(title="Unheard")
    assert api.ok("GET", page.path)["subscribers"] == 0
    assert page.visitor.post(link).is_success
    assert subscribe() == first
    page.report(title="Heard")
    mail = eventually(lambda: inbox.mails[1:])[0]
    assert (mail["To"], mail["Subject"]) == ("ana@example.test", "[Shop] Investigating: Heard")
    way_out = link_in(mail, "unsubscribe")
    assert (mail["List-Unsubscribe"].strip(), mail["List-Unsubscribe-Post"]) == (
        f"<{way_out}>",
        "List-Unsubscribe=One-Click",
    )
    assert page.visitor.get(way_out).is_success
    assert [one["address"] for one in api.items(f"{page.path}/subscribers")] == ["ana@example.test"]
    page.change(public=False)
    assert page.visitor.post(way_out, data={"List-Unsubscribe": "One-Click"}).is_success
    assert api.items(f"{page.path}/subscribers") == api.items("/api/deliveries") == []


def test_the_form_answers_mistakes_floods_and_other_sites_with_a_page(api, make_page, inbox):
    api.ok("POST", "/api/notifications", {"id": "mail", **inbox.channel})
    page = make_page(subscribe={"email": "mail"})
    url = f"{page.url}/subscribe"
    for wrong in ({}, {"email": "ana"}, {"webhook": "https://hooks.invalid/"}):
        refused = page.visitor.post(url, data=wrong)
        assert (refused.status_code, "Back to the status page" in refused.text) == (422, True)
    assert (
        page.visitor.post(url, data={"email": "a@b.test"}, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    )
    answers = [page.visitor.post(url, data={"email": f"{number}@{page.id}.test"}) for number in range(11)]
    assert [answer.status_code for answer in answers] == [200] * 10 + [429]
    assert int(answers[-1].headers["Retry-After"]) > 0


def test_a_members_webhook_is_signed_and_outlasts_a_kill_and_a_failing_receiver(make_server, make_page, hook):
    server = make_server()
    page = make_page(server, server.client(), public=False)
    secret = page.api.ok("POST", f"{page.path}/subscribers", {"url": hook.url})["secret"]
    hook.answer = 503
    page.update(page.report(), "resolved", "Over.")
    assert "503" in eventually(lambda: page.api.items(f"{page.path}/subscribers")[0]["last_error"])
    server.kill()
    hook.answer = 200
    server.start()
    eventually(lambda: hook.received[1:])
    assert [one["update"]["status"] for one in hook.received] == ["investigating", "resolved"]
    assert hook.attempts[0]["delivery_id"] == hook.received[0]["delivery_id"]
    assert all(is_signed(request, secret) for request in hook.site.seen)


def test_subscribers_that_hang_take_no_alerts_turn(shop):
    for number in range(100):
        shop.do(subscribers.add_webhook, shop.scope, "shop", NewWebhook(url=f"https://hooks.invalid/{number}"))
    shop.report()
    busy = [claim.queue for claim in shop.do(queues.claim, next_to_serve(shop.do(queues.due), []))]
    shop.clock.now += 1
    shop.do(outbox.announce, shop.scope, ["mail"], Notification("alert.opened", "Down"))
    assert (len(busy), [queue.channel for queue in next_to_serve(shop.do(queues.due), busy)]) == (8, ["mail"])


def test_subscribers_that_work_go_before_the_many_that_fail_and_those_are_not_forgotten(shop):
    for number in range(40):
        shop.do(subscribers.add_webhook, shop.scope, "shop", NewWebhook(url=f"https://hooks.invalid/{number}"))
    shop.report()
    for expected in ([False] * 16, [False] * 16, [False] * 8 + [True] * 8, [True] * 16):
        due = shop.do(queues.due)
        assert sorted(queue.is_failing for queue in due) == expected
        for claim in shop.do(queues.claim, due):
            shop.do(queues.settle, claim, Attempt("failed", "status 503", retry_after=0))
        shop.clock.now += 60


@pytest.mark.parametrize(
    "address",
    [
        "${PASSWORD}@a.test",
        "a@b.test, c@d.test",
        "a@b.test\r\nBcc: c@d.test",
        "a\n@b.test",
        "a%b.test@c.test",
        "a@localhost",
        "a@",
    ],
)
def test_only_one_plain_address_is_taken(shop, address):
    with pytest.raises(InputError, match="not an email address"):
        shop.do(subscribing.by_email, "shop", "192.0.2.1", address)


async def test_one_mailbox_gets_three_requests_a_day_however_it_is_spelled(shop, installation, inbox):
    for number, user in enumerate(["ana", "ANA", "a.na", "ana+1", "ana+2", "ana"]):
        shop.do(subscribing.by_email, "shop", f"192.0.2.{number}", f"{user}@example.test")
    await deliver(shop, installation)
    assert len(inbox.mails) == 3


def test_many_visitors_together_cannot_send_without_end(shop):
    for number in range(300):
        shop.do(subscribing.by_email, "shop", f"2001:db8:{number}::1", f"{number}@example.test")
    with pytest.raises(TooManyError):
        shop.do(subscribing.by_email, "shop", "192.0.2.1", "ana@example.test")


async def test_a_link_expires_and_is_not_revived_by_a_new_request(shop, installation, inbox):
    for _ in range(2):
        shop.do(subscribing.by_email, "shop", "192.0.2.1", "ana@example.test")
        await deliver(shop, installation)
        shop.clock.now += DAY
        for mail in inbox.mails:
            with pytest.raises(InputError, match="expired"):
                shop.do(subscribing.confirm, "shop", link_in(mail, "confirm").rpartition("/")[2])
    assert len({link_in(mail, "confirm") for mail in inbox.mails}) == 2
    shop.clock.now += 1
    while shop.do(pruning.prune, SETTINGS):
        pass
    assert listed(shop) == shop.do(lambda tx: tx.all(tables.subscription_attempts.select())) == []


@pytest.mark.parametrize("withdrawal", ["none", "private", "removed", "unsubscribed", "quiet", "page removed"])
async def test_what_has_been_withdrawn_is_not_sent(shop, installation, inbox, withdrawal):
    shop.do(subscribing.by_email, "shop", "192.0.2.1", "ana@example.test")
    await deliver(shop, installation)
    token = link_in(inbox.mails.pop(), "confirm").rpartition("/")[2]
    shop.do(subscribing.confirm, "shop", token)
    incident = shop.report(notify=withdrawal != "quiet")
    match withdrawal:
        case "private":
            shop.page(**OPEN_TO_ALL | {"public": False})
        case "removed":
            shop.do(incidents.remove, shop.scope, "shop", incident.id)
        case "unsubscribed":
            shop.do(subscribing.unsubscribe, token)
        case "page removed":
            shop.archive("shop", STATUS_PAGE)
    await deliver(shop, installation)
    assert len(inbox.mails) == (withdrawal == "none")


async def test_a_mail_waits_until_its_channel_works(shop, installation, inbox):
    shop.save("mail", NOTIFICATION, webhook="https://hooks.invalid/")
    with pytest.raises(InputError, match="takes no subscriptions"):
        shop.do(subscribing.by_email, "shop", "192.0.2.1", "ana@example.test")
    shop.save("mail", NOTIFICATION, **mail_channel(inbox.port))
    shop.do(subscribing.by_email, "shop", "192.0.2.1", "ana@example.test")
    shop.save("mail", NOTIFICATION, webhook="https://hooks.invalid/")
    assert [attempt.error for attempt in await deliver(shop, installation)] == ["'mail' is no longer an email channel"]
    shop.save("mail", NOTIFICATION, **inbox.channel)
    shop.clock.now += 3600
    await deliver(shop, installation)
    assert len(inbox.mails) == 1


async def test_a_visitor_cannot_reach_a_range_that_the_operator_allows_to_members(shop, installation, site):
    with pytest.raises(InputError, match="was not added"):
        await subscribing.by_webhook(installation, "shop", "192.0.2.1", willing(site))
    assert site.seen == listed(shop) == []


async def test_a_visitors_webhook_gets_no_post_unless_it_has_echoed_the_challenge(
    shop, installation, site, monkeypatch
):
    with monkeypatch.context() as patch:
        # No public address can be had here, so loopback stands in for one.
        patch.setattr(installation.outlets, "for_visitors", lambda: installation.outlets.of("default"))
        reflecting = site.route("/reflect", lambda request: request.reply(request.path))
        for url in (site.serve("/ok", "ok"), reflecting, site.redirect("/moved", willing(site))):
            with pytest.raises(InputError, match="was not added"):
                await subscribing.by_webhook(installation, "shop", "192.0.2.1", url)
        contact = await subscribing.by_webhook(installation, "shop", "192.0.2.1", willing(site) + "?key=1")
        with pytest.raises(InputError, match="was not added"):
            await subscribing.by_webhook(installation, "shop", "192.0.2.2", contact.address)
        shop.report()
        await deliver(shop, installation)
    [post] = [request for request in site.seen if request.method == "POST"]
    assert (post.path, is_signed(post, contact.secret)) == ("/hook?key=1", True)
    assert json.loads(post.body)["unsubscribe_url"].endswith(contact.token)
    shop.report()
    [refused] = await deliver(shop, installation)
    assert "not a public address" in refused.error


def test_a_removed_pages_subscribers_and_incidents_are_kept_for_a_month(shop):
    shop.do(subscribers.add_webhook, shop.scope, "shop", NewWebhook(url="https://hooks.invalid/"))
    shop.report()
    for days, left in ((29, 1), (31, 0)):
        shop.archive("shop", STATUS_PAGE)
        shop.clock.now += days * DAY
        while shop.do(pruning.prune, SETTINGS):
            pass
        shop.page()
        assert len(listed(shop)) == len(shop.snapshot().summary.incidents) == left
