import re
from pathlib import Path


def test_the_tour_finds_the_good_release_healthy_and_the_bad_one_broken(pitbird):
    Path("railway.toml").touch()
    finished = pitbird("demo", "tour", env={"GIT_DIR": str(Path("own.git").resolve())})
    assert (finished.code, re.findall(r"Verdict: +(\w+)", finished.out)) == (0, ["HEALTHY", "BROKEN"])
    assert re.search(r"git revert [0-9a-f]{40} && git push", finished.out)
    assert len(list(Path().rglob("check-1.png"))) == 2
    # The user's own project is neither named nor touched.
    assert ("railway" in finished.out, Path("own.git").exists()) == (False, False)
