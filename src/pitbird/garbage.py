"""When Python collects cycles. Its defaults suit neither a server's batches nor a large manifest."""

import gc


def collect_for_serving() -> None:
    """Once, after the start. A full collection would walk every imported module, and hold up checks being timed."""
    gc.freeze()
    gc.set_threshold(10_000)


def collect_for_a_manifest() -> None:
    """Collecting would be half the time that a large one takes."""
    gc.set_threshold(200_000)
