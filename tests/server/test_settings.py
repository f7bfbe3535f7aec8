"""The operator's options, as they are typed and as files of variables hold them."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitbird.bus.address import parse_address
from pitbird.db.postgres.urls import shown
from pitbird.errors import InputError
from pitbird.installation.settings import parse_allowed_range, parse_name_server, parse_provider_url

PIECES = st.sampled_from([*"@:/?#,=[]%. \r\té٣\ufeff", "a", "0", "53", "99999", "::1", "10.0.0.1", "%00", "%ff", "ca="])
TYPED = st.lists(PIECES, max_size=8).map("".join)


@pytest.mark.embedded
def test_the_end_of_a_line_is_no_part_of_the_data_folders_name(pitbird, tmp_path, db, scope):
    made = pitbird("admin", "token", "--json", env={"PITBIRD_DATA": f"{tmp_path}/data \r", "PITBIRD_KEY_FILE": "\r"})
    assert made.json["project_id"] == scope.project


def test_a_data_folder_in_quotes_is_refused(pitbird):
    refused = pitbird("admin", "token", env={"PITBIRD_DATA": '"/data"'})
    assert (refused.code, "Leave the quotes out" in refused.err) == (2, True)


@given(st.sampled_from(["ns.test", "10.0.0.1", "[::1]"]), st.integers(1, 65535), st.sampled_from(["", " ", "/"]))
def test_a_name_server_keeps_its_port(host, port, end):
    assert parse_name_server(f"{host}:{port}{end}") == f"{host}:{port}"
    assert parse_name_server(host + end) == f"{host}:53"


@pytest.mark.parametrize(
    ("parse", "start", "refusal"),
    [
        (parse_allowed_range, "", ValueError),
        (parse_name_server, "", ValueError),
        (parse_provider_url, "http://", ValueError),
        (parse_address, "nats://", InputError),
        (parse_address, "tls://a?ca=", InputError),
        (shown, "postgresql://", InputError),
    ],
)
@given(text=TYPED)
def test_any_text_is_a_value_or_a_refusal(parse, start, refusal, text):
    with suppress(refusal):
        assert parse(start + text)
