"""Does something again and again, beside a benchmark's own thread."""

import random
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event


@contextmanager
def repeating(every_s: float, sample: Callable[[], None]) -> Iterator[None]:
    """At uneven times, so that it keeps in step with none of the server's loops."""
    is_over = Event()

    def repeat() -> None:
        while not is_over.wait(every_s * random.uniform(0.5, 1.5)):
            sample()
        sample()

    with ThreadPoolExecutor(1) as thread:
        repeated = thread.submit(repeat)
        try:
            yield
        finally:
            is_over.set()
        repeated.result()
