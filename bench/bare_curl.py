"""The floor under pitbird's HTTP engine: `python bare_curl.py URL COUNT` makes the same requests, and nothing else.

It has no manifest, event loop, timings, certificate dates or results.
"""

import os
import sys

import pycurl


def new_handle(url: str) -> pycurl.Curl:
    handle = pycurl.Curl()
    handle.chunks = []
    handle.unsetopt(pycurl.CAPATH)
    for option, value in {
        pycurl.URL: url,
        pycurl.WRITEFUNCTION: handle.chunks.append,
        pycurl.CAINFO: os.environ.get("SSL_CERT_FILE", os.devnull),
        pycurl.FRESH_CONNECT: 1,
        pycurl.FORBID_REUSE: 1,
        pycurl.NOSIGNAL: 1,
        pycurl.SSL_SESSIONID_CACHE: 0,
        pycurl.SSL_EC_CURVES: "X25519:P-256",
    }.items():
        handle.setopt(option, value)
    return handle


def main(url: str, count: int) -> None:
    multi, idle = pycurl.CurlMulti(), [new_handle(url) for _ in range(32)]
    started = finished = 0
    while finished < count:
        while idle and started < count:
            multi.add_handle(idle.pop())
            started += 1
        multi.perform()
        _, succeeded, failed = multi.info_read()
        assert not failed, failed
        for handle in succeeded:
            assert handle.getinfo(pycurl.RESPONSE_CODE) == 200 and b'"ok"' in b"".join(handle.chunks)
            handle.chunks.clear()
            multi.remove_handle(handle)
        idle += succeeded
        finished += len(succeeded)
        if not succeeded:
            multi.select(0.1)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
