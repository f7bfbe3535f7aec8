"""Follows a run's sign-in, from the password to the proof that it was accepted or rejected."""

from dataclasses import dataclass, field

from pitbird.browser.query import Query
from pitbird.browser.traffic import Exchange, Traffic
from pitbird.browser.views import Match, View, Wording
from pitbird.checks.flow.accounts import Account
from pitbird.checks.flow.plan import Plan, Step
from pitbird.checks.flow.seeing import evidence, is_named_in_full
from pitbird.checks.memory import Memory
from pitbird.drift.trace import Visit
from pitbird.masking import Masker

# A page with no form and less text than this says one thing only. A longer one may quote anything.
_BARE_PAGE_LENGTH = 200
_LONGEST_BODY_SEARCHED = 50_000
# Such an answer came before any password was compared, whatever the page makes of it.
_UNREAD = (404, 405, 407, 408, 429)


@dataclass(slots=True)
class Challenge:
    """A form that was given a password or a code."""

    fields: list[str]
    code_field: Query | None = None
    is_submitted: bool = False
    wording: Wording = field(default_factory=Wording)
    outcomes: list[frozenset[str]] = field(default_factory=list)
    """The evidence for each outcome just before it was submitted."""


class SignIn:
    def __init__(self, plan: Plan, traffic: Traffic, folder: str, memory: Memory) -> None:
        self.memory = memory
        self.account: Account | None = None
        """Of the first password that the run types."""
        self.seed: Account | None = None
        """Of the last code that the run types."""
        self._form_has_changed = False
        """A changed form may fail with the right password, so what it says proves nothing."""
        self._plan, self._traffic, self._folder = plan, traffic, folder
        self._user = ""
        self._challenge: Challenge | None = None
        self._is_password_judged = False

    @property
    def is_open(self) -> bool:
        return self._challenge is not None

    @property
    def queries(self) -> list[Query]:
        """What every look needs while a form is open."""
        if not self._challenge:
            return []
        rejected = self._plan.rejected and self._plan.rejected.query
        return [query for query in (*self._plan.outcomes.queries, rejected, self._challenge.code_field) if query]

    def is_signing_in(self, step: Step, view: View) -> bool:
        """Whether this click submits a login's password or code, or a user's name that one will follow."""
        if not self._plan.is_login:
            return False
        if self.account or self._challenge:
            return self.still_asks(view)
        return any(later.action in ("fill", "totp") for later in self._plan.steps if later.number > step.number)

    def note_typing(self, step: Step, match: Match, view: View) -> Account | None:
        """The account, if this is its password or its code."""
        if step.seed:
            self._is_password_judged |= bool(self._challenge and self._challenge.is_submitted)
            self._challenge = Challenge(view.fields_of(match.frame), step.query)
            user = self.account.user if self.account else self._user
            self.seed = Account(user, step.seed.key, (f"codes of {match.origin}",), self.memory, "TOTP seed")
            return self.seed
        if match.is_password and not self.account:
            source = [f"{self._folder} {step.secret_names}"] if step.secret_names else []
            self.account = Account(self._user, step.value, (match.origin, *source), self.memory)
            self._challenge = Challenge(view.fields_of(match.frame))
            return self.account
        if step.action == "fill":
            self._user = step.value
        return None

    def note_submit(self, match: Match | None, view: View) -> None:
        if self._challenge and self.still_asks(view):
            self._form_has_changed |= bool(match and match.form_lacks_a_value)
            self._challenge.is_submitted, self._challenge.wording = True, view.wording()
            self._challenge.outcomes = [evidence(sign, view) for sign in self._plan.outcomes.signs]

    def note_visit(self, step: Step, view: View, visit: Visit, expected: Visit | None) -> None:
        if expected and expected.page and visit.page and step.action == "fill" and not self.account:
            was_healed, is_healed = (bool(one.element and one.element.healed) for one in (expected, visit))
            self._form_has_changed |= expected.page.form != visit.page.form or (is_healed and not was_healed)
        # A required step that finds its element beyond the form shows that the sign-in is over.
        if self._challenge and step.query and not step.is_optional and not step.seed and not self.still_asks(view):
            self._challenge, self._is_password_judged = None, True

    def still_asks(self, view: View) -> bool:
        challenge = self._challenge
        if not challenge or not view.shows(challenge.fields):
            return False
        return not challenge.code_field or bool(view.matches(challenge.code_field))

    def outcomes_prove_nothing(self, view: View) -> bool:
        """Whether all that they see now was there before the form was submitted."""
        before = self._challenge.outcomes if self._challenge else []
        pairs = zip(self._plan.outcomes.signs, before, strict=False)
        return bool(before) and all(earlier and evidence(sign, view) <= earlier for sign, earlier in pairs)

    def is_proven_beside_its_form(self, view: View) -> bool:
        """Some apps leave the form in place. But so does a failure, whose address or words may fit a loose outcome."""
        if not self._plan.is_login:
            return not self.outcomes_prove_nothing(view)
        if any(one.failed and one.is_own and (one.is_page or one.is_submission) for one in self._traffic.since_action):
            return False
        before = self._challenge.outcomes if self._challenge else []
        return any(
            is_named_in_full(sign, view) and not earlier
            for sign, earlier in zip(self._plan.outcomes.signs, before, strict=False)
        )

    def is_rejected(self, view: View) -> bool:
        """The server must have answered, without a fault of its own, and the page or the status must say "wrong"."""
        challenge = self._challenge
        if not self.account or not challenge or not challenge.is_submitted or self._is_password_judged:
            return False
        submissions = self._submissions(self.account.password)
        if not self._were_read(submissions):
            return False
        if self._plan.rejected and evidence(self._plan.rejected, view):
            return True
        wording, page = view.wording(), view.page()
        is_bare = page is not None and not page.counts.fields and wording.length < _BARE_PAGE_LENGTH
        asks_again = any(
            one.endswith((":password", ":password!")) for frame in view.own for one in view.fields_of(frame)
        )
        if self._form_has_changed or wording.outages > challenge.wording.outages or not (asks_again or is_bare):
            return False
        refused = any(one.status == 401 and (asks_again or one.is_page) for one in submissions)
        return refused or wording.rejections > challenge.wording.rejections

    def is_code_rejected(self, view: View) -> bool:
        """The server must have answered, and the page must ask again and newly say that the code is wrong."""
        challenge = self._challenge
        if not challenge or not challenge.code_field or not challenge.is_submitted or not self.still_asks(view):
            return False
        if not self._were_read([one for one in self._traffic.since_action if one.is_submission and one.is_own]):
            return False
        wording = view.wording()
        return wording.wrong_codes > challenge.wording.wrong_codes and wording.outages <= challenge.wording.outages

    def _were_read(self, submissions: list[Exchange]) -> bool:
        answers = [*submissions, *(one for one in self._traffic.since_action if one.is_page)]
        return bool(submissions) and all(
            one.status and one.status < 500 and one.status not in _UNREAD for one in answers
        )

    def _submissions(self, password: str) -> list[Exchange]:
        """The requests that carried the password or, if the page encrypts it, all that the app posted."""
        masker = Masker()
        masker.add(password)
        posted = [one for one in self._traffic.since_action if one.is_submission]
        bodies = (
            (one.request.post_data_buffer or b"")[:_LONGEST_BODY_SEARCHED].decode(errors="replace") for one in posted
        )
        carrying = [one for one, body in zip(posted, bodies, strict=True) if masker.mask(body) != body]
        return carrying or [one for one in posted if one.is_own]
