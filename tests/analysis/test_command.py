from pathlib import Path

import pytest

from pitbird.analysis.loading import load_description
from pitbird.errors import InputError
from tests.analysis.incidents import CORRECT, EXAMPLE, rows


def written(*replacements):
    text = EXAMPLE.read_text()
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    Path("incident.yaml").write_text(text, newline="")
    return Path("incident.yaml")


def test_the_example_is_explained(pitbird):
    finished = pitbird("analyze", EXAMPLE, "--json")
    analysis, found = finished.json, rows(finished.json)
    assert finished.code == 0
    assert list(analysis) == ["map", "classifications", "design_findings", "failure_path", "confidence_summary", "note"]
    assert {name: row["class"] for name, row in found.items()} == {
        "CA-1": "LATE",
        "CA-2": CORRECT,
        "FC-1": "UNKNOWN",
        "FC-2": CORRECT,
    }
    assert "15m after the crossing" in found["CA-1"]["evidence"] and "must have arrived" in found["FC-1"]["evidence"]
    assert {controller["authority_basis"] for controller in analysis["map"]["controllers"]} == {"assumed"}
    assert "from 5% to 8%" in analysis["design_findings"][0]["text"]
    assert analysis["failure_path"]["origin"]["id"] == "CA-1"
    question = analysis["confidence_summary"]["next_question"]
    assert question["question"].startswith("Why was CA-1 late?")
    assert (question["from"], question["to"], question["logs"][1]) == ("14:42", "14:57", "the delivery log of FC-1")


def test_without_its_last_event_the_rollback_is_missing(pitbird):
    finished = pitbird("analyze", written(('  - {at: "14:57", action: CA-1}\n', "")))
    assert finished.code == 0 and "CA-1: MISSING" in finished.out and "not a certified root cause" in finished.out


def test_unquoted_times_and_a_windows_file_read_the_same():
    plain = load_description(EXAMPLE)
    assert load_description(written(('"', ""), ("\n", "\r\n"), ("# Try", "\ufeff# Try"))) == plain


def test_names_stay_text_in_markdown_and_in_its_diagram(pitbird):
    path = written(("Production deployment", '"a\\"]) <img src=x> ```\\n# b \\e[2J"'))
    markdown = pitbird("analyze", path, "--format", "markdown").out
    assert markdown.count("```") == 2 and "\x1b" not in markdown and "\n# b" not in markdown
    assert 'process(["a#34;#93;) #60;img src#61;x#62; #96;#96;#96; #35; b #27;#91;2J"])' in markdown
    assert 'c0 -->|"CA-1 rollback<br>LATE"| process' in markdown and "linkStyle 0 " in markdown


def test_all_mistakes_are_shown_at_once_with_their_lines(pitbird):
    path = written(
        ("by: canary", "by: canry"), ("every: 60s", "evry: 60s"), ("5.2%", "5.2"), ("action: CA-2", "action: ca2")
    )
    finished = pitbird("analyze", path)
    assert finished.code == 2
    assert finished.err.splitlines() == [
        "incident.yaml:9: actions.CA-1.by: there is no 'canry' under controllers; did you mean 'canary'?",
        "incident.yaml:13: feedback.FC-1.evry: unknown key; did you mean 'every'?",
        "incident.yaml:17: events[0].value: 5.2 is not clearly a rate, as error_rate is elsewhere (5%)",
        "incident.yaml:20: events[3].action: there is no 'ca2' under actions; did you mean 'CA-2'?",
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"14:42"', "2.42pm", "expected a time such as 14:42"),
        ('"14:42"', "2026-02-30T10:00:00Z", "expected a time such as 14:42"),
        ('"14:57", action: CA-1', "2026-03-01T14:57:00Z, action: CA-1", "use one form"),
        ('"14:55", delivered', '"03:00", delivered', "unclear where midnight falls"),
        ("events:", 'until: "14:50"\nevents:', "is before the last event"),
        ("events:", "version: 2\nevents:", "reads version 1"),
        ("signal: error_rate, value: 5.2%", "signal: error-rate, value: 5.2%", "did you mean 'error_rate'?"),
        (", value: 5.2%", "", "needs 'value'"),
        ("5.2%", "800ms", "not clearly a rate"),
        ("5.2%", "high", "expected a rate, a duration or a number"),
        ("delivered: FC-2", "delivered: FC-2, action: CA-1", "needs exactly one of"),
        ("delivered: FC-2", "condition: FC-1, holds: true", "FC-1 has no condition"),
        ("action: CA-2", "action: CA-2, value: 1%", "'value' does not go with 'action'"),
        (", above: 5%", "", "needs exactly one of above, below"),
        ("FC-1:", "CA-1:", "an action has this id too"),
        ("kind: human", "kind: human, watches: oncall", "cannot notice its own silence"),
        ("  CA-2: {by: oncall, does: rollback}", "  CA-2: [1]", "expected a map"),
    ],
)
def test_a_mistake_is_named(old, new, message):
    with pytest.raises(InputError) as raised:
        load_description(written((old, new)))
    assert message in raised.value.message


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "neither a guard's record nor"),
        ('{"event": "started", "format": "pitbird.guard", "version": 2}\n', "upgrade"),
    ],
)
def test_a_file_of_another_kind_is_refused(pitbird, content, message):
    Path("file").write_text(content)
    finished = pitbird("analyze", "file", "--json")
    assert finished.code == 2 and message in finished.json["error"]["message"]
