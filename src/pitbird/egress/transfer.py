"""One reusable libcurl handle: a request goes in as options, and a response or a failure comes out."""

import os

import pycurl

from pitbird import __version__
from pitbird.egress.certificates import (
    UNUSABLE_CA_FILE,
    WHAT_PEM_IS,
    Certificate,
    chain_in_use,
    content_if_small,
    pem_bytes,
    system_ca_file,
    verify_failure,
)
from pitbird.egress.messages import Request, Response, Timings
from pitbird.egress.network import connect_failure
from pitbird.egress.urls import Origin, Url, host_and_port
from pitbird.pem import is_pem
from pitbird.reasons import Failure, Reason

USER_AGENT = f"Mozilla/5.0 (compatible; pitbird/{__version__})"

# A browser's answer, and never an earlier connection's: a renewed certificate must show on the next check.
_FIXED_OPTIONS: dict[int, int | str] = {
    pycurl.FRESH_CONNECT: 1,
    pycurl.FORBID_REUSE: 1,
    pycurl.SSL_SESSIONID_CACHE: 0,
    pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
    pycurl.NOSIGNAL: 1,
    pycurl.USERAGENT: USER_AGENT,
    pycurl.ACCEPT_ENCODING: "",
    pycurl.COOKIEFILE: "",
    pycurl.OPT_CERTINFO: 1,
    pycurl.NOPROXY: "",
    # Only the first group's key share is computed. A server that wants another asks for it.
    pycurl.SSL_EC_CURVES: "X25519:P-256:P-384:P-521:?X25519MLKEM768",
}
_FAMILIES = {"any": pycurl.IPRESOLVE_WHATEVER, "ipv4": pycurl.IPRESOLVE_V4, "ipv6": pycurl.IPRESOLVE_V6}
_UNUSABLE_FILES = {
    pycurl.E_SSL_CACERT_BADFILE: UNUSABLE_CA_FILE,
    pycurl.E_SSL_CERTPROBLEM: f"the client certificate or its key is not usable; {WHAT_PEM_IS}",
    pycurl.E_BAD_FUNCTION_ARGUMENT: "the client certificate's key or another setting is not usable",
}
_BROKEN_ANSWERS = {
    pycurl.E_GOT_NOTHING: "closed the connection without an answer",
    pycurl.E_PARTIAL_FILE: "closed the connection before the end of the body",
    pycurl.E_BAD_CONTENT_ENCODING: "sent a body that is not encoded as its Content-Encoding says",
    pycurl.E_UNSUPPORTED_PROTOCOL: "did not answer in HTTP",
}
_VERSIONS = {pycurl.CURL_HTTP_VERSION_1_0: 1.0, pycurl.CURL_HTTP_VERSION_2_0: 2.0}
_SOCKS_ERROR = 97


class Transfer:
    __slots__ = ("_chunks", "_origin", "_request", "_room", "handle", "header_lines")

    def __init__(self) -> None:
        self.handle = pycurl.Curl()
        self._request: Request | None = None
        self.header_lines: list[bytes] = []
        self._chunks: list[bytes] = []
        self._origin: Origin | None = None
        self._room = 0

    def aim(self, url: Url, request: Request, pinned: list[str], cookies: list[bytes], timeout: float) -> None:
        """`pinned` gives libcurl the addresses that we resolved and allowed, so that it looks up nothing itself."""
        if request is not self._request and request != self._request:
            self._configure(request)
        setopt = self.handle.setopt
        setopt(pycurl.URL, url.text)
        if request.server_name:  # libcurl takes the name for TLS from the URL.
            named = host_and_port(request.server_name, url.origin.port)
            setopt(pycurl.URL, f"https://{named}{url.text.removeprefix(url.origin.text)}")
            setopt(pycurl.CONNECT_TO, [f"{named}:{_where(url)}"])
        setopt(pycurl.TIMEOUT_MS, int(timeout * 1000) + 1)
        if pinned or url.origin is not self._origin:
            self._origin = None if pinned else url.origin
            self._know_only(pinned)
        for cookie in cookies:
            setopt(pycurl.COOKIELIST, cookie)
        self._room = request.max_body

    def _know_only(self, pinned: list[str]) -> None:
        """A new cache of names. libcurl walks the common one after every transfer, and it would hold all targets."""
        names = pycurl.CurlShare()
        names.setopt(pycurl.SH_SHARE, pycurl.LOCK_DATA_DNS)
        self.handle.unsetopt(pycurl.SHARE)
        self.handle.setopt(pycurl.SHARE, names)
        self.handle.setopt(pycurl.RESOLVE, pinned)

    def trust(self, ca_path: str) -> None:
        """For a request with a large `ca_file`, which trusts nothing until then."""
        self.handle.setopt(pycurl.CAINFO, ca_path.encode())

    def _configure(self, request: Request) -> None:
        self._request = self._origin = None
        self.handle.reset()
        # With a CA folder set, libcurl would parse the CA file again for every connection.
        self.handle.unsetopt(pycurl.CAPATH)
        self.handle.setopt(pycurl.HEADERFUNCTION, self.header_lines.append)
        self.handle.setopt(pycurl.WRITEFUNCTION, self._keep if request.keep_body else self._count)
        for option, value in (_FIXED_OPTIONS | _options_for(request)).items():
            self.handle.setopt(option, value)
        self._request = request

    def _keep(self, chunk: bytes) -> int | None:
        self._chunks.append(chunk[: self._room])
        return self._count(chunk)

    def _count(self, chunk: bytes) -> int | None:
        self._room -= len(chunk)
        return 0 if self._room < 0 else None

    @property
    def is_cut(self) -> bool:
        return self._room < 0

    def response(self, url: Url, dns_s: float) -> Response:
        info = self.handle.getinfo
        resolved, connected = info(pycurl.NAMELOOKUP_TIME), info(pycurl.CONNECT_TIME)
        secured = connected
        certificates: tuple[Certificate, ...] = ()
        if url.origin.scheme == "https":
            assert self._request
            secured = info(pycurl.APPCONNECT_TIME)
            sent = tuple(dict(fields)[b"Cert"].decode() for fields in self.handle.getinfo_raw(pycurl.INFO_CERTINFO))
            certificates = chain_in_use(url.origin.host, sent, self._request.ca_file or system_ca_file())
        timings = Timings(dns_s, connected - resolved, secured - connected, info(pycurl.STARTTRANSFER_TIME) - secured)
        status, body = info(pycurl.RESPONSE_CODE), b"".join(self._chunks)
        content_type = (self.handle.getinfo_raw(pycurl.CONTENT_TYPE) or b"").decode("latin-1")
        version = _VERSIONS.get(info(pycurl.INFO_HTTP_VERSION), 1.1)
        return Response(
            url, status, self.header_lines.copy(), body, self._room < 0, timings, certificates, content_type, version
        )

    def clear(self) -> list[bytes]:
        """Forgets the last answer, and hands over its cookies: the next check is a new visitor."""
        self.header_lines.clear()
        self._chunks.clear()
        cookies: list[bytes] = self.handle.getinfo_raw(pycurl.INFO_COOKIELIST)
        if cookies:
            self.handle.setopt(pycurl.COOKIELIST, "ALL")
        return cookies

    def awaited(self, url: Url) -> str:
        """What was missing when time ran out."""
        info, where = self.handle.getinfo, _where(url)
        if not info(pycurl.CONNECT_TIME):
            return f"no connection to {where}"
        if url.origin.scheme == "https" and not info(pycurl.APPCONNECT_TIME):
            return f"no TLS handshake with {where}"
        return f"the body from {where} did not end" if info(pycurl.RESPONSE_CODE) else f"no answer from {where}"

    def failure(self, url: Url, number: int, detail: str) -> Failure:
        info, where = self.handle.getinfo, _where(url)
        if number == pycurl.E_COULDNT_CONNECT:
            return connect_failure(info(pycurl.OS_ERRNO), where)
        if number == pycurl.E_PEER_FAILED_VERIFICATION:
            return verify_failure(url.origin.host, info(pycurl.SSL_VERIFYRESULT), detail)
        if number in _UNUSABLE_FILES:
            return Failure(Reason.INVALID, _UNUSABLE_FILES[number])
        if number == pycurl.E_URL_MALFORMAT:
            return Failure(Reason.INVALID, f"the URL is not usable: {detail}")
        if number == pycurl.E_SSL_CONNECT_ERROR or " alert " in detail:
            return Failure(Reason.TLS, f"the TLS handshake with {where} failed: {detail.rpartition('::')[2]}")
        if number in (pycurl.E_OUT_OF_MEMORY, pycurl.E_FAILED_INIT):
            return Failure(Reason.LOCAL_NETWORK, f"this machine could not make the request: {detail}")
        return Failure(Reason.PROTOCOL, f"{where} {_BROKEN_ANSWERS.get(number) or f'broke off: {detail}'}")

    def proxy_failure(self, url: Url, proxy: Url, number: int) -> Failure | None:
        """What went wrong at the proxy, if the request got no further."""
        info = self.handle.getinfo
        tunnel_status = info(pycurl.HTTP_CONNECTCODE)
        if tunnel_status >= 500:
            return Failure(Reason.CONNECT, f"the proxy cannot connect to {_where(url)} (it answered {tunnel_status})")
        if tunnel_status >= 300 or info(pycurl.RESPONSE_CODE) == 407:
            return Failure(Reason.PROXY, f"the proxy {_where(proxy)} refused us with {tunnel_status or 407}")
        is_tunnel = url.origin.scheme == "https" and proxy.origin.scheme.startswith("http")
        if number and not tunnel_status and (is_tunnel or not info(pycurl.CONNECT_TIME) or number == _SOCKS_ERROR):
            return Failure(Reason.PROXY, f"no connection to {_where(url)} through the proxy {_where(proxy)}")
        return None


def _where(url: Url) -> str:
    return host_and_port(url.origin.host, url.origin.port)


def _trust_of(request: Request) -> str:
    return (content_if_small(request.ca_file) or os.devnull) if request.ca_file else system_ca_file()


def _pem_option(pem: str, for_a_file: int, for_content: int) -> dict[int, object]:
    return {for_content: pem_bytes(pem)} if is_pem(pem) else {for_a_file: pem.encode()}


def _options_for(request: Request) -> dict[int, object]:
    options: dict[int, object] = {
        **_pem_option(_trust_of(request), pycurl.CAINFO, pycurl.CAINFO_BLOB),
        pycurl.SSL_VERIFYPEER: not request.insecure,
        pycurl.SSL_VERIFYHOST: 0 if request.insecure else 2,
        pycurl.HTTP_CONTENT_DECODING: request.keep_body and request.decode,
        pycurl.IPRESOLVE: _FAMILIES[request.ip_family],
        pycurl.PROXY: "",
    }
    lines = [b"Expect:"]
    for name, value in request.headers:
        if name.lower() == "cookie":  # As an option, it shares one header with the cookies that redirects set.
            options[pycurl.COOKIE] = value.encode(errors="surrogateescape")
        else:
            lines.append((f"{name}: {value}" if value else f"{name};").encode(errors="surrogateescape"))
    options[pycurl.HTTPHEADER] = lines
    if request.method == "HEAD":
        options[pycurl.NOBODY] = 1
    elif request.method != "GET" or request.body is not None:
        options[pycurl.CUSTOMREQUEST] = request.method
        if request.body is not None or request.method in ("POST", "PUT", "PATCH"):
            options[pycurl.POSTFIELDS] = request.body or b""
    if request.client_cert:
        certificate, key = request.client_cert
        options |= _pem_option(certificate, pycurl.SSLCERT, pycurl.SSLCERT_BLOB)
        options |= _pem_option(key, pycurl.SSLKEY, pycurl.SSLKEY_BLOB)
        options[pycurl.KEYPASSWD] = ""  # Or OpenSSL would ask for one on the terminal.
    if proxy := request.proxy:
        # socks5h: the proxy looks the name up, as an HTTP proxy does.
        scheme = "socks5h" if proxy.origin.scheme == "socks5" else proxy.origin.scheme
        options[pycurl.PROXY] = f"{scheme}://{_where(proxy)}"
        options[pycurl.PROXY_CAINFO] = system_ca_file().encode()
        if proxy.credentials:
            options[pycurl.PROXYUSERNAME], options[pycurl.PROXYPASSWORD] = (part.encode() for part in proxy.credentials)
    return options
