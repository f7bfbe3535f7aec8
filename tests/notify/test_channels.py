import pytest

from pitbird.errors import InputError
from pitbird.notify.channels import Channel
from pitbird.schema.document import Document
from pitbird.schema.validation import validate

MAIL = "host: mail.shop.example, from: a@shop.example"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{}", "needs exactly one of webhook, slack, pagerduty, email, apprise"),
        ("{slack: 'https://a.example/x', webhook: 'https://a.example/y'}", "got webhook and slack"),
        ("slak: https://a.example/x", "did you mean 'slack'?"),
        ("webhook: hooks.example/s3cret", "starts with http:// or https://"),
        ("webhook: {url: 'https://a.example', secret: 'whsec_s3cret!'}", "expected base64 after whsec_"),
        ('webhook: {url: "https://a.example", headers: {A: "s3cret\\nB: c"}}', "line break"),
        ("pagerduty: {}", "needs 'routing_key'"),
        ("apprise: s3cret", "expected an Apprise URL"),
        (f"email: {{{MAIL}, to: []}}", "must not be empty"),
        (f"email: {{{MAIL}, to: ops}}", "expected an email address"),
        (f"email: {{{MAIL}, to: ops@}}", "expected an email address"),
        (f'email: {{{MAIL}, to: "b@shop.example\\nBcc: c@shop.example"}}', "expected an email address"),
        (f"email: {{{MAIL}, to: b@shop.example, password: s3cret}}", "both username and password"),
        (f"email: {{{MAIL}, to: b@shop.example, username: a, password: s3cret, tls: none}}", "in the clear"),
    ],
)
def test_a_mistake_is_named_without_repeating_a_secret(tmp_path, text, message):
    (tmp_path / "channel.yaml").write_text(text)
    with pytest.raises(InputError) as raised:
        validate(Document(tmp_path / "channel.yaml"), Channel)
    assert message in raised.value.message and "s3cret" not in raised.value.message
