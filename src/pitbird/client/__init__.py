"""How commands talk to a pitbird server. It is quick to import: no pydantic, and no event loop."""
