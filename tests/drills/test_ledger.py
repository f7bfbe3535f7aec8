import random
from pathlib import Path

import pytest

from pitbird.drills import gate, ledger
from pitbird.drills.defects import DefectClass
from pitbird.errors import InputError

HEAD = "| Date | Class | PR | Caught | By |\n|---|---|---|---|---|\n"
CATCH = "| 2026-01-05 | hollow test | #4 | yes | reviewer |\n"
MISS = "| 2026-01-12 | bypass flag | #9 | no | — |\n"
CLEAN = HEAD + CATCH + MISS
OTHER = "| Who | Role |\n|---|---|\n| a | b |\n"
NEW = ledger.Row("2026-02-01", DefectClass.SECOND_SPELLING, "#20", "coordinator")
EDITED = {
    "text and tables around": f"# Drills\n\nA | B.\n\n{OTHER}\n{CLEAN}\n{OTHER}\nThe end.",
    "saved on Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "aligned": CLEAN.replace(" |", "    |").replace("---", " :-- "),
    "capitals and a hyphen": CLEAN.upper().replace("—", "-"),
    "links and emphasis": CLEAN.replace("#4", r"[#4 a\|b](https://example.test/4)").replace("yes", "**yes**"),
    "escaped by an editor": CLEAN.replace("—", r"\-").replace("#", r"\#"),
    "blank lines": CLEAN.replace("\n", "\n\n"),
    "no outer pipes or last newline": "\n".join(line.strip("|") for line in CLEAN.splitlines()),
    "an example and a comment": f"```\n{CLEAN}```\n{HEAD}{CATCH}<!--\n{CATCH}-->\n{MISS}",
    "a table a year": f"{HEAD}{CATCH}\n## Later\n\n{HEAD}{MISS}",
    "another column": "".join(f"| {'---' if '---' in line else 'Note'} {line}\n" for line in CLEAN.splitlines()),
}


def saved(text):
    Path("ledger.md").write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path("ledger.md")


@pytest.mark.parametrize("text", EDITED.values(), ids=EDITED)
def test_an_edited_ledger_reads_as_a_clean_one_and_keeps_its_bytes(text):
    rows = ledger.read(saved(text))
    assert [(row.kind, row.by) for row in rows] == [("hollow test", "reviewer"), ("bypass flag", None)]
    longer = ledger.with_row(saved(text), NEW)
    assert ledger.read(saved(longer)) == [*rows, NEW]
    kept = "".join(line for line in longer.splitlines(keepends=True) if "#20" not in line)
    assert kept in (text, text + "\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("hollow", "holow"), "line 3: 'holow test' is not a class"),
        (CLEAN.replace("yes", "maybe"), "line 3: Caught must be"),
        (CLEAN.replace("reviewer", "CI"), "line 3: By must be"),
        (CLEAN.replace("—", "reviewer"), "line 4: By must be —"),
        (f"{HEAD}{CATCH}A note.\n{MISS}", "line 5: this looks like a drill"),
        ("Date;Class;PR;Caught;By\n5-Jan;hollow test;#4;TRUE;reviewer\n", "line 1: a ledger is a Markdown table"),
        (CLEAN.replace("Caught", "Found"), "line 3: this looks like a drill"),
        (f"```\n{CLEAN}", "line 1: this is never closed"),
        (CLEAN.encode("cp1252"), "line 4: this is not UTF-8"),
    ],
)
def test_a_row_that_cannot_be_counted_is_named(text, message):
    with pytest.raises(InputError, match=message):
        ledger.read(saved(text))


def test_any_ledger_is_refused_or_takes_exactly_one_more_row():
    rng, pieces = random.Random(1), [HEAD, CATCH, MISS, OTHER, "\n", "\r", "|", "```\n", "<!--", "-->", "é", "\ufeff"]
    for _ in range(500):
        text = "".join(rng.choices(pieces, k=rng.randrange(8)))
        try:
            rows = ledger.read(saved(text))
        except InputError:
            continue
        assert ledger.read(saved(ledger.with_row(saved(text), NEW))) == [*rows, NEW], text


def test_the_interval_is_wilsons():
    assert gate.wilson(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert gate.wilson(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)


@pytest.mark.parametrize(
    ("kinds", "misses", "reasons"),
    [
        ([*DefectClass] * 2, 2, []),
        ([*DefectClass] * 2, 3, ["Recall is 70%"]),
        (([*DefectClass] * 2)[1:], 0, ["9 of at least 10", "hollow test is seeded 1"]),
        ([*DefectClass][1:] * 3, 0, ["hollow test is seeded 0"]),
    ],
)
def test_status_gives_the_gate_outside_any_repository(pitbird, kinds, misses, reasons):
    rows = [
        f"| 2026-01-05 | {kind} | #{n} | {'no | —' if n < misses else 'yes | coordinator'} |\n"
        for n, kind in enumerate(kinds)
    ]
    done = pitbird("drill", "status", "--ledger", saved(HEAD + "".join(rows)), "--json")
    assert (done.code, done.json["gate"]["open"]) == ((1, False) if reasons else (0, True))
    assert (done.json["seeded"], done.json["recall"]) == (len(kinds), (len(kinds) - misses) / len(kinds))
    assert all(part in reason for part, reason in zip(reasons, done.json["gate"]["reasons"], strict=True))
