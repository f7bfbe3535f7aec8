import json
from base64 import b64encode, urlsafe_b64encode
from pathlib import Path
from urllib.parse import parse_qs, quote, quote_plus

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pitbird.errors import InputError
from pitbird.masking import Masker
from pitbird.references import References
from pitbird.schema.env_files import read_env_files
from tests.support.checking import run_check

SECRET = 'p@ss w+rd/"ü&#?'


async def sent(site, text, **sections):
    await run_check({"http": {"url": site.serve("/"), "body": text}}, **sections)
    return site.seen[-1].body.decode()


async def test_the_environment_comes_before_env_files_and_those_before_variables(site, monkeypatch):
    monkeypatch.setenv("A", "environment")
    Path(".env").write_text("A=file\nB=file\n")
    variables = {"A": "manifest", "B": "manifest", "D": {"value": "${C}+${A}"}, "C": "manifest"}
    assert (
        await sent(site, "${A} ${B} ${C} ${D}", variables=variables) == "environment file manifest manifest+environment"
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_an_env_file_is_read_as_people_save_it(site, encoding):
    text = "A=1\r\n\r\n# note\r\nexport B='pä$${A}' \r\n\ufeffC\xa0=\ttwo words\r\nUNUSED=“x”"
    Path(".env").write_bytes(text.encode(encoding))
    assert await sent(site, "${A}|${B}|${C}") == "1|pä$${A}|two words"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("A=é".encode("cp1252"), "not UTF-8"),
        (b"B=1\n" + "A=hunter2\r\n".encode("utf-16-le"), "holds UTF-16"),
        (b"A=1\n\nB='hunter2\n", ".env:3: expected NAME"),
        ("A=“hunter2”".encode(), "its value in .env is in typographic quotes"),
    ],
)
async def test_an_unreadable_env_file_is_named_without_its_values(site, content, message):
    Path(".env").write_bytes(content)
    with pytest.raises(InputError, match=message) as raised:
        await sent(site, "${A}", variables={"A": "a default"})
    assert "hunter2" not in raised.value.message


async def test_an_escaped_reference_is_literal_and_a_value_is_never_expanded(site, monkeypatch):
    monkeypatch.setenv("A", "${HOME} $${x}")
    assert await sent(site, "$${A} $5 ${A}") == "${A} $5 ${HOME} $${x}"


@pytest.mark.parametrize("variables", [{}, {"OUTER": {"value": "x${OUTER}"}}, {"OUTER": {"secret": True}}])
async def test_an_unset_name_is_an_error(site, variables):
    with pytest.raises(InputError, match=r"it uses \$\{OUTER\}, which is not set"):
        await sent(site, "${OUTER}", variables=variables)


async def test_the_error_names_what_a_variable_is_waiting_for(site):
    with pytest.raises(InputError, match=r"\$\{INNER\}"):
        await sent(site, "${OUTER}", variables={"OUTER": "x${INNER}"})


async def test_shell_syntax_is_refused_and_not_sent_as_text(site):
    with pytest.raises(InputError, match=r"\$\{PORT:-80\} is not a reference"):
        await sent(site, "${PORT:-80}")


async def test_a_value_stays_one_value_in_a_query_and_a_password(site, monkeypatch):
    monkeypatch.setenv("S", SECRET)
    site.serve("/")
    result = await run_check({"http": f"http://me:${{S}}@127.0.0.1:{site.port}/?a=1&key=${{S}}"})
    assert parse_qs(site.seen[0].path[2:]) == {"a": ["1"], "key": [SECRET]}
    assert site.seen[0].headers["Authorization"] == "Basic " + b64encode(f"me:{SECRET}".encode()).decode()
    assert result.to_json("it")["final_url"].endswith("key=***")


async def test_a_value_that_is_invalid_once_filled_in_is_an_error_that_hides_it(monkeypatch):
    monkeypatch.setenv("BASE", "hunter2.test")
    with pytest.raises(InputError, match="it: url: expected a URL") as raised:
        await run_check({"http": "${BASE}/health"})
    assert "hunter2" not in raised.value.message


async def test_an_echoed_secret_is_masked_unless_declared_not_secret(site, monkeypatch):
    monkeypatch.setenv("S", SECRET)
    monkeypatch.setenv("REGION", "eu-west")
    echo = f"eu-west {SECRET} {quote_plus(SECRET)} {b64encode(SECRET.encode()).decode()}"
    check = {"http": {"url": site.serve("/", echo), "body": "${S} ${REGION}"}, "expect": {"body": "ok"}}
    result = await run_check(check, variables={"REGION": {"secret": False}})
    assert result.message == 'body: expected "ok", got "eu-west *** *** ***"'


@given(
    st.text(min_size=8, max_size=40).filter(lambda text: len(text.strip()) >= 8 and "*" not in text),
    st.binary(max_size=5),
)
def test_no_form_of_a_secret_survives_masking(secret, before):
    masker = Masker()
    masker.add(secret)
    for form in (secret, quote(secret), quote_plus(secret), json.dumps(secret)[1:-1]):
        assert form not in masker.mask(f"<{form}>")
    for encode in (b64encode, urlsafe_b64encode):
        assert "***" in masker.mask(encode(before + secret.encode() + b"!").decode())


def test_a_secret_is_masked_before_a_text_is_shortened_and_where_two_overlap():
    masker = Masker()
    masker.add("abcdefgh"), masker.add("efghijkl"), masker.add("42")
    assert masker.excerpt("...abcdefgh and more", 7) == "...*** …"
    assert masker.mask("abcdefghijkl 42 1420") == "*** *** 1420"


@pytest.mark.parametrize(
    ("secret", "shown"),
    [
        ("Tr0ub4dor&3'xyz", "Tr0ub4dor&amp;3&#39;xyz"),
        ("Tr0ub4dor&3xyz", "Tr0ub4dor\\u00263xyz"),
        ("ab/cd+ef==", "ab%252Fcd%252Bef%253D%253D"),
        ("abc{def} ghi", "abc{def}%20ghi"),
        ("hun2", "hun2"),
        ("HTTP://me:hunter2@Hooks.test?token=T0KEN-1", "T0KEN-1"),
        ("https://hooks.test/T0KEN-1/x", "T0KEN-1"),
        ("https://me:hunter%402@hooks.test", "hunter@2"),
    ],
)
def test_a_secret_is_masked_as_servers_echo_it(secret, shown):
    masker = Masker()
    masker.add(secret)
    assert masker.mask(f"a%3D{shown}.") == "a%3D***."


async def test_variables_that_need_each_other_are_an_error(site):
    with pytest.raises(InputError, match="refer to each other"):
        await sent(site, "x", variables={"A": "${B}", "B": "${A}"})


@pytest.mark.parametrize("check", [{"http": "https://${HOST/"}, {"http": "$${A}"}, {"http": "${A}"}, {"tcp": "a:${A}"}])
async def test_what_only_looks_like_a_reference_gets_a_message(check, monkeypatch):
    monkeypatch.setenv("A", "${B}")
    with pytest.raises(InputError):
        await run_check(check)


@pytest.mark.parametrize(
    ("secret", "times"), [("s3cr3t-" * 9000, 1), ("k" + "0123456789" * 100, 30)], ids=["long", "often"]
)
def test_no_part_of_a_secret_shows_in_an_excerpt(secret, times):
    masker = Masker()
    masker.add(secret)
    assert masker.excerpt(f"{secret} " * times, 200) == "*** " * times


@given(st.lists(st.text("ab -", min_size=1, max_size=9), max_size=3), st.text("ab -", max_size=60), st.integers(0, 30))
def test_an_excerpt_is_the_start_of_the_masked_text(secrets, text, length):
    masker = Masker()
    for secret in secrets:
        masker.add(secret)
    masked = masker.mask(text)
    assert masker.excerpt(text, length) == (masked if len(masked) <= length else masked[:length] + "…")


async def test_a_missing_file_is_named_only_where_it_is_needed(site):
    with pytest.raises(InputError, match=r"`variables`; there is no file b\.pem\.$"):
        await sent(site, "${B}", variables={"A": {"file": "a.pem"}, "B": {"file": "b.pem"}})


async def test_variables_that_multiply_each_other_are_refused(site):
    variables = {f"V{n + 1}": {"value": f"${{V{n}}}" * 100, "secret": False} for n in range(9)}
    with pytest.raises(InputError, match=r"in variables\.V4 add up to more than 2 MB"):
        await sent(site, "${V9}", variables=variables | {"V0": {"value": "a", "secret": False}})


@given(st.text("${}A_ :-", max_size=12), st.text(max_size=8))
def test_any_text_is_filled_in_or_gets_a_message_and_an_escaped_one_comes_back(text, value):
    references = References({"A": value})
    assert references.fill_text(text.replace("${", "$${") + " ${A}") == f"{text} {value}"
    try:
        filled = references.fill_text(text)
    except InputError:
        assert "${" in text
    else:
        assert filled == text or "${" in text


in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@in_one_folder
@given(
    st.text(st.characters(codec="utf-8", exclude_characters="'\\\r\0\ufeff")),
    st.sampled_from(["A={}", "export A = {} # note", "\n\tA={} \n"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_quoted_value_comes_back_from_an_env_file(value, line, ending, encoding):
    Path(".env").write_text(line.format(f"'{value}'"), encoding, newline=ending)
    assert read_env_files(Path(".env")) == ({"A": value}, {})


@in_one_folder
@given(st.binary(max_size=12) | st.text("A=#'\"\\ \r\n“”", max_size=12).map(str.encode))
def test_any_env_file_is_read_or_gets_a_message(content):
    Path(".env").write_bytes(content)
    try:
        values, unusable = read_env_files(Path(".env"))
    except InputError as error:
        assert error.message.startswith(".env")
    else:
        assert values.keys().isdisjoint(unusable)
