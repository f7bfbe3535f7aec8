"""One look through a browser: what the page loaded, logged and showed."""
