"""Matchers, and the `expect` block that applies them to an answer."""
