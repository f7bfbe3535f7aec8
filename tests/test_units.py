import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitbird.units import format_duration, parse_duration, parse_rate, parse_size


@pytest.mark.parametrize(
    ("parse", "text", "value"),
    [
        (parse_duration, "500ms", 0.5),
        (parse_duration, "1h 30M", 5400),
        (parse_duration, "1.5d", 129600),
        (parse_rate, "5 %", 0.05),
        (parse_rate, "0.05", 0.05),
        (parse_rate, "0.7%", 0.007),
        (parse_size, "10 MB", 10**7),
        (parse_size, "1KiB", 1024),
    ],
)
def test_amounts_are_read_as_people_write_them(parse, text, value):
    assert parse(text) == value


@pytest.mark.parametrize(
    ("parse", "text"),
    [(parse_duration, text) for text in ("10", "", "-1s", "1w", "1,5s", "9" * 400 + "d")]
    + [(parse_rate, text) for text in ("5", "1", "101%", "nan", "-1%")]
    + [(parse_size, text) for text in ("ten", "1TB", "9" * 400)],
)
def test_what_is_ambiguous_or_out_of_range_is_refused(parse, text):
    with pytest.raises(ValueError, match=r"expected|ambiguous"):
        parse(text)


@given(st.integers(0, 10**10))
def test_a_formatted_duration_reads_back(milliseconds):
    assert round(parse_duration(format_duration(milliseconds / 1000)) * 1000) == milliseconds


@pytest.mark.parametrize(("parse", "most"), [(parse_duration, 4e8), (parse_rate, 1), (parse_size, 1e25)])
@given(st.text("0123456789٣.,-e %smhdKiB\xa0", max_size=8))
def test_any_amount_is_read_or_gets_a_message(parse, most, text):
    try:
        assert 0 <= parse(text) <= most
    except ValueError as error:
        assert "expected" in str(error) or "ambiguous" in str(error)
