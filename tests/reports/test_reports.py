import re
from base64 import b64encode
from hashlib import sha256
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pitbird.reports import markdown
from pitbird.reports.page import render_page
from pitbird.reports.plot import Marker, Series, Threshold, time_plot
from pitbird.units import format_duration, format_rate

MARKUP = '<b a="1">&amp;'
markdown_like = st.text("\\`*_[]()<>&|~#!$@:.-+=/1w a\n", min_size=1).filter(str.strip)


def drawn(*arguments, **options):
    return ElementTree.fromstring(time_plot("Latency", *arguments, format_value="{:g}".format, **options))


def test_a_page_escapes_its_values_and_allows_only_its_own_style(tmp_path):
    template = tmp_path / "report.html"
    template.write_text('{% extends "frame.html" %}{% block content %}{{ said }}{% endblock %}')
    page = render_page(template, said=MARKUP + "\ud800")
    assert "&lt;b a=&#34;1&#34;&gt;&amp;amp;?" in page
    style = re.search("<style>(.*)</style>", page, re.DOTALL)[1]
    allowed = b64encode(sha256(style.encode()).digest()).decode()
    assert f"default-src 'none'; img-src data:; style-src 'sha256-{allowed}'" in page


def test_no_line_crosses_a_gap():
    plot = drawn([Series("a", [(0, 1), (1, 2), (2, None), (3, 1), (4, float("nan")), (5, 1), (6, 1)])])
    assert [len(path.get("d").split()) for path in plot.iter("path")] == [2, 1, 2]


def test_the_value_axis_ends_at_100_percent_and_repeats_no_label():
    def labels(value, format_value):
        plot = ElementTree.fromstring(time_plot("Plot", [Series("a", [(0, value)])], format_value))
        return [text.text for text in plot.iter("text") if text.get("text-anchor") == "end"]

    assert labels(1, format_rate) == ["0%", "50%", "100%"]
    assert labels(0.0004, format_duration) == ["0s", "1ms"]
    assert labels(0.0017, format_duration) == ["0s", "1ms", "2ms"]


def test_the_labels_of_a_plot_stay_text():
    plot = drawn([Series(MARKUP, [(0, 1)])], thresholds=[Threshold(MARKUP, 2)], markers=[Marker(MARKUP, 3)])
    assert sum(element.text == MARKUP for element in plot.iter()) == 3


@given(st.lists(st.tuples(st.floats(-600, 1e5), st.none() | st.just(0) | st.floats(1e-9, 1e9))), st.floats(1e-6, 100))
def test_everything_is_drawn_inside_the_plot(points, limit):
    plot = drawn([Series("a", points)], thresholds=[Threshold("limit", limit)], markers=[Marker("deploy", 30)])
    places = [pair.split(",") for path in plot.iter("path") for pair in path.get("d")[1:].split()]
    places += [(line.get("x1"), line.get("y1")) for line in plot.iter("line")]
    assert all(0 <= float(x) <= 920 and 0 <= float(y) <= 250 for x, y in places)


@given(markdown_like)
def test_text_stays_text_in_markdown(text):
    reader = MarkdownIt().enable(["table", "strikethrough"])
    for written in (markdown.escape(text), markdown.bullets([text]), markdown.table(["head"], [[text]])):
        inline = [token for token in reader.parse(written) if token.type == "inline"][-1]
        assert [(child.type, child.content) for child in inline.children] == [("text", " ".join(text.split()))]
    assert [token.content for token in reader.parse(markdown.code_block(text))] == [text + "\n"]
    (span,) = reader.parse(markdown.code_span(text))[1].children
    assert (span.type, span.content) == ("code_inline", " ".join(text.split()))


def test_the_step_summary_is_appended_to(tmp_path, monkeypatch):
    summary = tmp_path / "summary.md"
    summary.write_text("earlier")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    markdown.append_step_summary(["## One", "", "two"])
    assert summary.read_text() == "earlier\n## One\n\ntwo\n\n"
