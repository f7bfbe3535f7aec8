"""What counts as a guard: an `if` whose only outcome is a refusal."""

import re

from ast_grep_py import SgNode

from pitbird.drills.seeders.languages import GO, PYTHON, TYPESCRIPT
from pitbird.drills.seeders.source import Source
from pitbird.drills.seeders.trees import field, name_of, statements, within, words

_REFUSALS = {
    # These exceptions steer a protocol of the language. They refuse nothing.
    PYTHON: re.compile(
        r"raise (?!Stop|AttributeError|.*Skip)[\w.]*[A-Z]\w*(\(|$| from)|(return )?(flask\.)?abort\(4"
        r"|return .*(\), |\}, |status(_code)?=)4\d\d\b|errors\.append\("
    ),
    TYPESCRIPT: re.compile(
        r"throw (new |[\w.]+\()|return [\w.]+\(new [\w.]*(Error|ERR)"
        r"|return \w+\.(status|sendStatus|code)\(4\d\d\)|errors\.push\("
    ),
    GO: re.compile(r"return (.*, )?(errors\.New\(|fmt\.Errorf\(|(\w+\.)?[Ee]rr[A-Z]\w*$|&?[\w.]*Error[{(])"),
}
_PERMITS = {"valid", "validate", "allow", "allowed", "safe", "permitted", "authorized", "authorised", "verify"}
_MAY_REFUSE = re.compile(r"(?i)raise|throw|err|false|panic|abort|\b4\d\d\b")
_EXIT = re.compile(r"\b(return|break|continue)\b")


def refuses(source: Source, block: SgNode | None) -> bool:
    """Whether every way through a block ends in a refusal."""
    steps = statements(block)
    if not steps or any(_EXIT.search(step.text()) for step in steps[:-1]):
        return False
    last = steps[-1]
    if re.fullmatch(r"return [Ff]alse;?", last.text()):
        return is_validator(source.function_at(last))
    if last.text() == "return" and len(steps) > 1:
        return steps[-2].text().startswith("http.Error(")
    return bool(_REFUSALS[source.language].match(last.text())) and not _is_caught(source, last)


def is_validator(function: SgNode | None) -> bool:
    """Whether its name says that false is a refusal."""
    name = words(name_of(function))
    return bool(_PERMITS.intersection(name)) and "not" not in name


def may_refuse(branch: SgNode) -> bool:
    return bool(_MAY_REFUSE.search(branch.text()))


def condition_of(source: Source, statement: SgNode) -> SgNode | None:
    """A guard's condition. None if what it lets go could meet a refusal in its `else`."""
    if statement.kind() != "if_statement" or any(map(may_refuse, statement.field_children("alternative"))):
        return None
    return field(statement, "condition") if refuses(source, statement.field("consequence")) else None


def _is_caught(source: Source, statement: SgNode) -> bool:
    for outer in statement.ancestors():
        if outer.kind() in source.language.functions:
            break
        if outer.kind() == "try_statement" and within(statement, outer.field("body")):
            return any(child.kind() in ("except_clause", "catch_clause") for child in outer.children())
    return False
