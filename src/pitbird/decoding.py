"""The text of a file that a user saved."""


def decoded(content: bytes, errors: str = "strict") -> str:
    """UTF-8, or UTF-16 with a byte order mark, as Windows PowerShell writes it. Raises UnicodeDecodeError."""
    import webencodings

    return str(webencodings.decode(content, "utf-8", errors)[0])
