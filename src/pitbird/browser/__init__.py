"""Finding Chromium, keeping it warm, and what pitbird does inside a page."""
