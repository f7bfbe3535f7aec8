"""Small questions about a syntax tree, which read the same in every language."""

import re

from ast_grep_py import SgNode

_WRAPPERS = ("parenthesized_expression", "expression_list", "literal_element")


def start(node: SgNode) -> int:
    return node.range().start.index


def end(node: SgNode) -> int:
    return node.range().end.index


def within(node: SgNode, outer: SgNode | None) -> bool:
    return outer is not None and start(outer) <= start(node) and end(node) <= end(outer)


def every(node: SgNode, *kinds: str) -> list[SgNode]:
    return node.find_all(any=[{"kind": kind} for kind in kinds])


def enclosing(node: SgNode, *kinds: str) -> SgNode | None:
    return next((outer for outer in node.ancestors() if outer.kind() in kinds), None)


def parent(node: SgNode) -> SgNode:
    return node.parent() or node


def parts(node: SgNode | None) -> list[SgNode]:
    return [child for child in node.named_children() if child.kind() != "comment"] if node else []


def field(node: SgNode, *names: str) -> SgNode | None:
    """The first of these fields that the node has, without brackets around it."""
    found = next(filter(None, map(node.field, names)), None)
    while found and found.kind() in _WRAPPERS and len(parts(found)) == 1:
        found = parts(found)[0]
    return found


def text(node: SgNode, *names: str) -> str:
    found = field(node, *names)
    return found.text() if found else ""


def statements(block: SgNode | None) -> list[SgNode]:
    if block and block.kind() not in ("block", "statement_block", "statement_list", "expression_case", "default_case"):
        return [block]
    inner = parts(block)
    return parts(inner[-1]) if inner and inner[-1].kind() == "statement_list" else inner


def following(statement: SgNode) -> list[SgNode]:
    return [node for node in statement.next_all() if node.is_named() and node.kind() != "comment"]


def operator(node: SgNode) -> str:
    return " ".join(child.text() for child in node.children() if not child.is_named())


def name_of(function: SgNode | None) -> str:
    if function is None:
        return ""
    holder = parent(function)
    return text(function, "name") or (text(holder, "name") if holder.kind() == "variable_declarator" else "")


def mentions(code: str, name: str) -> int:
    return len(re.findall(rf"(?<![\w$]){re.escape(name)}(?![\w$])", code)) if name in code else 0


def words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z][a-z0-9]*", name)]
