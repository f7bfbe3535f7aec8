"""A person at a recorded browser. Playwright's mouse and keyboard send the events that real ones do."""

from pathlib import Path

from playwright.async_api import expect

from pitbird.recorder.draft import draft_of
from pitbird.recorder.recording import Recording
from pitbird.recorder.saving import save
from pitbird.recorder.session import Session
from tests.flows.rig import run_on
from tests.support.checking import prepared

PASSWORD = "c0rrect hörse&battery"
LOGIN_FORM = """
    <h1>Welcome</h1>
    <form method=post action=/home>
      <label>Email <input name=email></label> <label>Password <input name=password type=password></label>
      <button>Sign In</button>
    </form>"""
LOGIN_STEPS = [
    {"fill": {"label": "Email", "value": "canary@shop.example"}},
    {"fill": {"label": "Password", "value": "${LOGIN_PASSWORD}"}},
    {"click": {"role": "button", "name": "Sign In"}},
]

expect.set_options(timeout=30_000)


class Person:
    def __init__(self, context, browsers):
        self.context, self._browsers = context, browsers

    async def open(self, url):
        self.recording = Recording(url)
        self.session = Session(self.context, self.recording)
        await self.session.open()
        self.page = self.context.pages[0]
        await self.page.wait_for_load_state()
        return self.page

    async def type(self, field, text):
        await field.click()
        await field.page.keyboard.type(text)

    async def sign_in(self, where=None, password=PASSWORD):
        where = where or self.page
        await self.type(where.get_by_label("Email"), "canary@shop.example")
        await self.type(where.get_by_label("Password"), password)
        await where.get_by_role("button", name="Sign In").click()

    async def sees(self, text, where=None):
        await expect((where or self.page).get_by_text(text, exact=True)).to_be_visible()

    async def finish(self):
        """The flow as it is written."""
        await self.session.finish()
        self.draft = draft_of(self.recording)
        save(Path("pitbird.yaml"), self.draft.id, self.draft.monitor)
        return self.draft.monitor["flow"]

    async def steps(self):
        return (await self.finish())["steps"]

    async def replay(self, **variables):
        """Fails unless the flow passes, read from the file as it was written."""
        variables = {"LOGIN_PASSWORD": PASSWORD} | variables
        Path(".env").write_text("".join(f"{name}='{value}'\n" for name, value in variables.items()))
        (result,) = await run_on(self._browsers, *prepared(Path("pitbird.yaml").read_text()))
        assert result.status == "up", result.message
