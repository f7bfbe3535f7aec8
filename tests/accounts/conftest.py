from tests.accounts.rig import office, owner  # noqa: F401
