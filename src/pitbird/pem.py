"""Kept apart from the models, so that the HTTP engine starts without them."""


def is_pem(text: str) -> bool:
    """Whether a certificate or key is given as its content. If so, nothing may take it for a file's name."""
    return "-----BEGIN " in text
