"""The plain options that several kinds have."""

from pitbird.cli.remote.definitions import Field

NAMED = Field("--name", "name", "TEXT", "For people.")
TAGGED = Field("--tag", "tags", "TAG", "A tag.", many=True)
NOTIFY = Field("--notify", "notify", "ID", "A channel to alert.", many=True)
CRON = Field("--cron", "cron", "CRON", "When, such as '30 2 * * *'.")
TIMEZONE = Field("--timezone", "timezone", "ZONE", "Such as Europe/Berlin.")
CHECK = (
    NAMED,
    Field("--http", "http.url", "URL", "Request this URL.", aliases=("--url",)),
    Field("--tcp", "tcp", "HOST:PORT", "Connect to this port."),
    Field("--tls", "tls", "HOST[:PORT]", "Check this certificate."),
    Field("--dns", "dns", "NAME", "Look this name up."),
    Field("--ping", "ping", "HOST", "Ping this host."),
    Field("--expect-status", "expect.status", "CODE", "Such as 204 or 2xx."),
    Field("--expect-text", "expect.body.contains", "TEXT", "What the body must contain."),
    Field("--timeout", "timeout", "DURATION", "For the whole check."),
    TAGGED,
)
