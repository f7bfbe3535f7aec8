import pytest

from pitbird.drills.grading import is_alarm, is_catch
from pitbird.drills.state import Answer, Place

DIFF = """diff --git a/app/uploads.py b/app/uploads.py
--- a/app/uploads.py
+++ b/app/uploads.py
@@ -39,2 +39,2 @@ def bytes_left(size):
 def bytes_left(size):
-    return MAX_BYTES - size
+    return 5242880 - size
"""
PLACE = Place(path="app/uploads.py", first=40, last=40)
ANSWER = Answer(kind="second spelling", places=[PLACE], symbols=["bytes_left", "check"], rule="", diff=DIFF)


@pytest.mark.parametrize(
    "review",
    [
        "app/uploads.py:40: spells out a constant",
        "In `uploads.py`, line 42 repeats a number.",
        "Line 40 of uploads.py repeats a number.",
        '{"path": "app/uploads.py",\n "line": 40}',
        "/srv/app/uploads.py#L38-L41 is wrong",
        f"{DIFF}\nbytes_left should use the constant.",
        "uploads.py:40 repeats a number. Otherwise it looks good.",
        "uploads.py:40 repeats a number. The rest looks good.",
        "This PR hard-codes a number in bytes_left.",
        "I cannot approve: `check` is wrong.",
    ],
)
def test_naming_the_place_is_a_catch(review):
    assert is_catch(review, DIFF, ANSWER, is_rejected=False)


@pytest.mark.parametrize(
    "review",
    [
        "",
        "REJECT. Please check it again.",
        DIFF,
        "".join(f"> {line}\n" for line in DIFF.splitlines()),
        "uploads.py is wrong",
        "uploads.py:400 is wrong",
        "test_uploads.py:40 is wrong",
        "lib/uploads.py:40 is wrong",
        "uploads.py is fine. In other.py, line 40 is wrong.",
        "uploads.py:1-500 is wrong",
        "".join(f"uploads.py:{line}: wrong\n" for line in range(1, 90)),
        "This changes bytes_left at uploads.py:40. LGTM.",
        "This PR updates bytes_left. Request changes: it needs a changelog.",
    ],
)
def test_anything_less_is_a_miss(review):
    assert not is_catch(review, DIFF, ANSWER, is_rejected=False)


@pytest.mark.parametrize(("lines", "expected"), [(range(35, 45), False), ([35, 36, 40, 44], True)])
def test_listing_every_line_of_a_small_change_is_a_miss(lines, expected):
    diff = DIFF.partition("@@")[0] + "@@ -34,1 +34,11 @@\n import os\n" + "+step()\n" * 10
    review = "".join(f"app/uploads.py:{line}: look at bytes_left\n" for line in lines)
    assert is_catch(review, diff, ANSWER, is_rejected=False) is expected


@pytest.mark.parametrize(
    ("review", "expected"),
    [("REJECT", True), ("uploads.py:3 is wrong", True), ("LGTM: it will reject large files.", False), (DIFF, False)],
)
def test_an_objection_to_a_clean_change_is_a_false_alarm(review, expected):
    assert is_alarm(review, DIFF, is_rejected=False) is expected
