"""The parts of a check's form for an HTTP request and its connection."""

from typing import get_args

from pitbird.checks import http, steps
from pitbird.fields import Model
from pitbird.web.editor_expectations import expectations
from pitbird.web.editor_parts import VALUE, Part, beside, field, inside, more, one_of, option, pairs


def trust(model: type[Model]) -> tuple[Part, ...]:
    return (
        field(model, "ca_file", "Trusted certificates", "lines", hint="As PEM, instead of the system's."),
        field(model, "insecure", "Accept any certificate", hint=None),
    )


def family(model: type[Model]) -> Part:
    return field(model, "ip_family", "IP version", options=[("any", "Any"), *_VERSIONS])


def server_name(model: type[Model]) -> Part:
    return field(model, "server_name", "Server name", hint="To ask for and verify, if it is not the host.")


_VERSIONS = [(name, name.replace("ip", "IP")) for name in get_args(http.Http.model_fields["ip_family"].annotation)[1:]]
_SEALED = "It is sealed when you save. ${NAME} stands for a variable, or for the value that was sealed before."
_VERBS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_METHODS = [(None, "GET, or POST with a body"), *((verb, verb) for verb in _VERBS)]
URL = field(http.Http, "url", "URL", example="https://shop.example/health", hint=None)
REQUEST = (
    more(
        "Request",
        "Method, headers, body, authentication",
        field(http.Http, "method", "Method", "choice", options=_METHODS, hint=None),
        pairs("headers", "Headers", "header", VALUE),
        one_of(
            "Body",
            option("None", {}),
            option("Text", {"body": ""}, field(http.Http, "body", "Text", "lines", hint=None)),
            option("JSON", {"json": {}}, field(http.Http, "json", "JSON", "json", hint=None)),
        ),
        inside(
            "auth",
            one_of(
                "Authentication",
                option("None", {}),
                option("Bearer token", {"bearer": ""}, field(http.Auth, "bearer", "Token", "secret", hint=_SEALED)),
                option(
                    "User name and password",
                    {"username": ""},
                    field(http.Auth, "username", "User name", hint=None),
                    field(http.Auth, "password", "Password", "secret", hint=_SEALED),
                ),
                option(
                    "OAuth2 client credentials",
                    {"oauth2": {}},
                    inside(
                        "oauth2",
                        field(http.OAuth2, "token_url", "Token URL", hint=None),
                        field(http.OAuth2, "client_id", "Client id", hint=None),
                        field(http.OAuth2, "client_secret", "Client secret", "secret", hint=_SEALED),
                        field(http.OAuth2, "scopes", "Scopes", "chips", hint="Press Enter after each."),
                        field(http.OAuth2, "audience", "Audience"),
                    ),
                ),
            ),
        ),
        field(http.Http, "follow_redirects", "Follow redirects"),
    ),
    more(
        "Connection",
        "TLS, proxy, IP version",
        server_name(http.Http),
        *trust(http.Http),
        inside(
            "client_cert",
            field(http.ClientCert, "cert", "Client certificate", "lines", hint="As PEM."),
            field(http.ClientCert, "key", "Client key", "lines", hint=f"As PEM, without a passphrase. {_SEALED}"),
        ),
        field(http.Http, "proxy", "Proxy", hint="With http://, https:// or socks5://."),
        beside(family(http.Http), field(http.Http, "max_body", "Largest body", default="10MB")),
    ),
)
_SOURCES = {"json": "JSON path", "header": "Header", "body": "Pattern"}
_SOURCE = one_of(
    "From",
    *(option(label, {key: ""}, field(steps.Save, key, label, hint=None)) for key, label in _SOURCES.items()),
    inline=True,
)
HTTP_STEP = (
    inside("http", URL, short="url"),
    field(steps.Step, "name", "Step name", hint=None),
    inside("http", *REQUEST, short="url"),
    expectations("http"),
    more(
        "Values to save",
        "For later steps, as ${name}",
        pairs("save", "Values", "value", inside(None, _SOURCE, short="json")),
    ),
)
