import random
from pathlib import Path

from pitbird.drills.diffs import hunks
from pitbird.drills.repository import Repository
from tests.drills.shop import git

LINES = ["a", "é", "", "-- a/x", "++ b/x", "@@ -1 +1 @@", "diff --git a/x b/x", "\\ No newline", "b\r", "\fc"]


def test_the_hunks_of_any_diff_are_what_was_added_and_removed(shop):
    rng, names = random.Random(1), [f"café {number}.txt" for number in range(60)]
    before, after = ({name: rng.choices(LINES, k=rng.randrange(1, 9)) for name in names} for _ in range(2))
    for files in (before, after):
        git("add", ".")
        for name, lines in files.items():
            Path(name).write_bytes("".join(f"{line}\n" for line in lines).encode())
    for hunk in hunks(Repository(shop).diff()):
        first = hunk.lines[0] - 1
        assert after[hunk.path][first : first + len(hunk.added)] == hunk.added
        before[hunk.path] += hunk.added
        for line in hunk.removed:
            before[hunk.path].remove(line)
    assert all(sorted(before[name]) == sorted(after[name]) for name in names)
