import contextlib

import pycurl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitbird.egress.urls import bracketed, parse_url


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (" HTTPS://Shop.Example:443 ", "https://shop.example/"),
        ("http://shop.example:8080?q=1#top", "http://shop.example:8080/?q=1"),
        ("http://[0:0::1]:81/a b/ü%20", "http://[::1]:81/a%20b/%C3%BC%20"),
        ("http://a.example\\@b.example/", "http://a.example/@b.example/"),
        ("http://me:p@ss@my_host/", "http://my_host/"),
    ],
)
def test_a_url_is_read_as_a_browser_reads_it(written, meant):
    assert parse_url(written).text == meant


@pytest.mark.parametrize(
    "written", ["shop.example", "ftp://a", "http://", "http://a b", "http://a:99999", "http://a..b"]
)
def test_what_is_no_http_url_is_refused(written):
    with pytest.raises(ValueError, match="URL"):
        parse_url(written)


@given(st.text("ab.:@/\\?#[]%ß \n", max_size=14))
def test_libcurl_finds_the_host_that_we_checked(rest):
    url = None
    with contextlib.suppress(ValueError):
        url = parse_url("http://a" + rest)
    if url:
        assert pycurl.CurlUrl(url.text).host == bracketed(url.origin.host)
        assert parse_url(url.text).text == url.text
