"""The limit on open files, which bounds how many checks can run at once."""

import resource


def allow_open_files(wanted: int) -> int:
    """Raises this process's limit as far as it may. Returns how many of those wanted it can have."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if 0 <= soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return allowed
