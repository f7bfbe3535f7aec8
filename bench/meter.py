"""`python -S meter.py COMMAND...` runs it, and prints its exit code, wall time, CPU time and peak memory.

A child's peak memory starts at its parent's, so a benchmark that holds much cannot be the parent itself.
"""

import os
import sys
import time

started = time.perf_counter()
no_output = (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[no_output]), 0)
wall_s = time.perf_counter() - started
print(os.waitstatus_to_exitcode(status), wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)
