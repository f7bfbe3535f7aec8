"""An identity provider with a password, single-use codes and a lock-out, and apps that redirect to it."""

from urllib.parse import parse_qs, urlsplit

import pyotp

from tests.flows.rig import PASSWORD, form, posted

SEED = "JBSWY3DPEHPK3PXP" * 2
FIELDS = '<label>Username <input name="user"></label><label>Password <input name="password" type="password"></label>'
LOCKS_AFTER = 3


class Provider:
    """Its page, password and codes are attributes, for a test to change."""

    def __init__(self, site, period=2):
        self.site, self.fields, self.button = site, FIELDS, "<button>Sign in</button>"
        self.password, self.codes = PASSWORD, pyotp.TOTP(SEED, interval=period)
        self.seed_uri = self.codes.provisioning_uri("monitor")
        self.bad_tries, self._used = 0, set()
        site.serve("/health", "ok")
        site.route("/login", lambda request: request.reply(self._sign_in_form(request)))
        site.route("/session", self._check_password)
        site.route("/code", self._check_code)

    def protect(self, app):
        app.redirect("/", f"{self.site.url}/login?back={app.url}/home")
        app.serve("/home", "<main><h1>Welcome</h1><button>Sign out</button></main>")
        return app

    def _sign_in_form(self, request):
        return form(self.fields, self.button, f"/session?back={_back(request)}")

    def _check_password(self, request):
        if self.bad_tries >= LOCKS_AFTER:
            return request.reply("<p>Your account is locked.</p>", 403)
        if posted(request).get("password") == self.password:
            return request.reply(_code_form(request))
        self.bad_tries += 1
        return request.reply("<p>Wrong user name or password.</p>" + self._sign_in_form(request))

    def _check_code(self, request):
        code = posted(request).get("code")
        if code in self._used or not self.codes.verify(code, valid_window=max(1, 30 // self.codes.interval)):
            self.bad_tries += 1
            return request.reply("<p>That code is not valid.</p>" + _code_form(request))
        self._used.add(code)
        self.bad_tries = 0
        return request.reply("", 303, {"Location": _back(request)})


def _code_form(request):
    return form('<label>Code <input name="code"></label>', "<button>Verify</button>", f"/code?back={_back(request)}")


def _back(request):
    return parse_qs(urlsplit(request.path).query)["back"][0]
