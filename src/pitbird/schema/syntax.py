"""Names the usual causes of a syntax error, where the parser would name only the symptom."""

import re

_VALUE_WITH_REFERENCE = re.compile(
    r"""(?:: +|[\[,] *)([^\s"'\[{,](?:(?!: )[^"'{},\[\]])*?(?<=\$)\{\w+\}(?:\$\{\w+\}|[^{},\[\]])*)"""
)
NOT_UNICODE = "holds a byte that is not UTF-8 text; save the file as UTF-8"
IN_TYPOGRAPHIC_QUOTES = "is in typographic quotes; use straight ones"
TYPOGRAPHIC_OR_MEANT = f"{IN_TYPOGRAPHIC_QUOTES} instead, or around them if they belong to the text"

_LONGEST_LINE = 2000
# Each pattern sees the faulty line, after the one before it.
_CAUSES = (
    (r"\x00", NOT_UNICODE),
    (r"^(?:<{7} |={7}\r?$|>{7} )", "holds the markers of a merge conflict"),
    (r"```", "remove the Markdown fence (```) that was copied with the text"),
    (r"(?:^ *|:)\xa0", "holds a no-break space, as text copied from a web page does; use plain spaces"),
    (r"[“”]", "holds typographic quotes; use straight ones"),
    (r"\n\s*(?://|/\*)", "`//` starts no comment; YAML has `#`, and JSON has none"),
    (r",\s*[}\]]\s*,?\s*\Z", "has a comma before a closing bracket"),
    (r"\n *\t *[^\s\"{}\[\]][^\n]*\Z", "indented with a tab; YAML takes only spaces"),
    (r"[:-] +(?:\*[ /.]|[@%`])[^\n]*\Z", "a value that starts with `*`, `@`, `%` or a backtick needs quotes"),
    (r"\n *\w+: +[^\s\"'{\[#][^\n#]*: [^\n]*\Z", "a value that holds `: ` needs quotes"),
)


def is_in_typographic_quotes(value: object) -> bool:
    return isinstance(value, str) and len(value) > 1 and value[0] in "“”„‘’" and value[-1] in "“”‘’"


def likely_cause(lines: list[str], in_braces: bool) -> str | None:
    """`lines` end with the faulty one."""
    before = next((line for line in reversed(lines[:-1]) if line.strip()), "")[:_LONGEST_LINE]
    faulty = "".join(lines[-1:])[:_LONGEST_LINE]
    if in_braces and (unquoted := _VALUE_WITH_REFERENCE.search(faulty)):
        return f'a reference inside braces or brackets needs quotes: "{unquoted[1].strip()}"'
    return next((cause for sign, cause in _CAUSES if re.search(sign, f"{before}\n{faulty}", re.MULTILINE)), None)
