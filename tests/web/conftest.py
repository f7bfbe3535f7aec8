from tests.web.rig import chromium, visit  # noqa: F401
