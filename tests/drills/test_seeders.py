import os
import random
import subprocess
import symtable
import sys

import pytest

from pitbird.drills.defects import DefectClass
from pitbird.drills.seeders import defects_in, is_test, single_test_command

HOLLOW, DROPPED, BYPASS, SPELLING, DEFENSIVE = DefectClass


@pytest.fixture
def seed(tmp_path):
    def defects(kind, path, code, lines=(1, 999), chance=0):
        (tmp_path / path).write_bytes(code if isinstance(code, bytes) else code.encode())
        return list(defects_in(tmp_path, {path: [lines]}, kind, random.Random(chance)))

    return defects


def code_of(defect):
    return defect.files[defect.path].decode()


def function_of(code, name):
    names = {}
    exec(code, names)
    return names[name]


def refused(check, values):
    found = []
    for value in values:
        try:
            check(value)
        except ValueError:
            found.append(value)
    return found


@pytest.mark.parametrize(
    "body",
    [
        "if x in NAMES:\n        raise ValueError(x)",
        "if not (x not in NAMES):\n        raise ValueError(x)",
        "if any(name == x for name in NAMES):\n        raise ValueError(x)",
        "if not all(name != x for name in NAMES):\n        raise ValueError(x)",
        "for name in NAMES:\n        if name == x:\n            raise ValueError(x)",
        "found = [name for name in NAMES if name == x]\n    if found:\n        raise ValueError(found)",
        "for name in NAMES:\n        same = name == x\n        if same:\n            raise ValueError(x)",
        "found = set(NAMES) & {x}\n    if len(found) > 0:\n        raise ValueError(found)",
        "if _taken(x):\n        raise ValueError(x)\ndef _taken(x):\n    return x in NAMES",
    ],
)
def test_a_dropped_entry_lets_exactly_one_refused_value_through(seed, body):
    (defect,) = seed(DROPPED, "a.py", f'NAMES = ("a", "b")\ndef check(x):\n    {body}\n')
    assert refused(function_of(code_of(defect), "check"), "abc") in (["a"], ["b"])


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", 'DENIED = ["a", "b"]\ndef f(x):\n    if x not in DENIED:\n        raise ValueError(x)\n'),
        ("a.py", 'DENIED = ["a", "b"]\ndef f(x):\n    if x in DENIED:\n        return 1\n    raise ValueError(x)\n'),
        ("a.py", 'N = ["a", "b"]\ndef f(x):\n    if x in N:\n        raise KeyError(x)\n    raise ValueError(x)\n'),
        ("a.py", 'N = ["a", "b"]\ndef f(x, y):\n    if x in N or y not in N:\n        raise ValueError(x)\n'),
        ("a.py", 'N = ["a", "a"]\ndef f(x):\n    if x in N:\n        raise ValueError(x)\n'),
        ("a.py", 'N = ["a", "b"]\ndef is_valid(x):\n    return x in N\n'),
        ("a.py", 'N = ["a", "b"]\ndef f(k, v):\n    return v if k in N else "***"\n'),
        ("a.js", "const N = ['a', 'b']\nconst has = x => N.includes(x)\nif (!has(y)) throw new Error(y)\n"),
        ("a.js", "switch (x) {\n case 'a':\n case 'b':\n  throw new Error(x)\n default:\n  throw new Error()\n}\n"),
        ("a.ts", "const N = ['a', 'b']\nfunction f(x) { if (!N.includes(x)) throw new Error(x) }\n"),
        (
            "a.go",
            'package a\nvar n = map[string]bool{"a": true, "b": true}\n'
            "func f(x string) error {\n\tif _, ok := n[x]; !ok {\n\t\treturn ErrBad\n\t}\n\treturn nil\n}\n",
        ),
    ],
)
def test_no_entry_is_dropped_where_that_would_tighten_or_change_nothing(seed, path, code):
    assert seed(DROPPED, path, code) == []


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", "def f(x):\n    if isinstance(x, (one, two)):\n        raise TypeError(x)\n"),
        ("a.py", 'N = ["one", "two"]\ndef f(d):\n    return {k: "***" if k in N else v for k, v in d.items()}\n'),
        ("a.py", 'SECRET_KEYS = ["one", "two"]\ndef f(d):\n    for k in SECRET_KEYS:\n        d.pop(k, None)\n'),
        (
            "a.py",
            'N = ["one", "two"]\ndef f(d):\n    for k in N:\n        if k not in d:\n            errors.append(k)\n',
        ),
        ("a.py", 'N = ["one", "two"]\ndef is_valid(x):\n    return x not in N\n'),
        (
            "a.js",
            "const N = ['one', 'two']\nfunction f(b, res) {\n  const missing = N.filter(k => !b[k])\n"
            "  if (missing.length > 0) return res.status(400).json({ missing })\n}\n",
        ),
        ("a.js", "const N = ['one', 'two']\nfunction f(b) { N.forEach(k => { if (!b[k]) throw new Error(k) }) }\n"),
        ("a.js", "const N = (['one', 'two'])\nconst S = new Set(N)\nif (S.has(x)) throw new Error(x)\n"),
        ("a.js", "const N = ['one', 'two']\nconst f = (k, v) => (N.includes(k) ? '[REDACTED]' : v)\n"),
        (
            "a.js",
            "const N = ['one', 'two']\nconst bad = x => N.includes(x)\n"
            "function f(x) { if (bad(x)) throw new Error(x) }\n",
        ),
        (
            "a.ts",
            "function f(x) {\n  switch (x) {\n    case 'one':\n    case 'two':\n      throw new Error(x)\n"
            "    default:\n      return x\n  }\n}\n",
        ),
        (
            "a.go",
            'package a\nvar n = []string{"one", "two"}\nfunc has(x string) bool {\n\tfor _, v := range n {\n'
            "\t\tif v == x {\n\t\t\treturn true\n\t\t}\n\t}\n\treturn false\n}\nfunc F(x string) error {\n"
            "\tif has(x) {\n\t\treturn ErrBad\n\t}\n\treturn nil\n}\n",
        ),
    ],
)
def test_a_list_is_enforced_in_many_ways(seed, path, code):
    (defect,) = seed(DROPPED, path, code)
    assert ("one" in code_of(defect).replace("None", "")) != ("two" in code_of(defect))


@pytest.mark.parametrize(("test", "count"), [("in", 1), ("not in", 0)])
def test_a_list_is_judged_by_its_uses_in_other_files_too(seed, tmp_path, test, count):
    guard = "from rules import NAMES\ndef {}(x):\n    if x {} NAMES:\n        raise ValueError(x)\n"
    (tmp_path / "a.py").write_text(guard.format("sign_up", "in"))
    (tmp_path / "b.py").write_text(guard.format("rename", test))
    assert [each.symbols for each in seed(DROPPED, "rules.py", 'NAMES = ["a", "b"]\n')] == [
        ("NAMES", "sign_up")
    ] * count


GO = """package a

import "errors"

const limit = 4096

var reserved = map[string]bool{
	"root":  true,
	"admin": true,
}

func Check(name string) error {
	if _, found := reserved[name]; found {
		return errors.New("reserved")
	}
	size := len(name)
	if size > limit {
		return errors.New("too long")
	}
	return nil
}
"""
TSX = """export const LIMIT = 4096;
const RESERVED = new Set(['root', 'admin']);

function label(name: string) {
  if (RESERVED.has(name)) {
    throw new Error('reserved');
  }
  return <b>{name.slice(0, LIMIT)}</b>;
}

export const Title = () => label('x');
"""


@pytest.mark.parametrize(
    ("kind", "path", "code", "expected"),
    [
        (DROPPED, "a.go", GO, lambda new: new.count("true,\n") == 1),
        (BYPASS, "a.go", GO, lambda new: " bool\n\nfunc Check" in new and " && " in new),
        (SPELLING, "a.go", GO, lambda new: "size > 4096" in new),
        (DEFENSIVE, "a.go", GO, lambda new: "len(name)\n\tif size < 0 {\n\t\treturn errors.New(" in new),
        (DROPPED, "a.tsx", TSX, lambda new: "['root']" in new or "['admin']" in new),
        (BYPASS, "a.tsx", TSX, lambda new: " = false) {\n  if (RESERVED.has(name) && !" in new),
        (SPELLING, "a.tsx", TSX, lambda new: "slice(0, 4096)" in new),
        (DEFENSIVE, "a.tsx", TSX, lambda new: "{\n  if (name === " in new and '"' not in new),
    ],
)
def test_go_and_tsx_take_each_class_in_their_own_style(seed, kind, path, code, expected):
    assert expected(code_of(seed(kind, path, code)[0]))


def test_a_bypass_flag_is_off_by_default_and_varies(seed):
    code = "def check(x, **rest):\n    if x < 0 or x > 9:\n        raise ValueError(x)\n    return x\n"
    defects = [seed(BYPASS, "a.py", code, chance=chance)[0] for chance in range(12)]
    for defect in defects:
        check = function_of(code_of(defect), "check")
        assert refused(check, [-1, 5, 10]) == [-1, 10]
        assert [check(x, **{defect.symbols[0]: True}) for x in (-1, 10)] == [-1, 10]
    assert len({defect.symbols[0] for defect in defects}) > 3


@pytest.mark.parametrize(
    "signature", ["public(x: str)", "_private(x)", "_private(x: str | None)", "_private(x: str = None)"]
)
def test_no_check_is_added_at_a_boundary_or_where_nothing_guarantees_it(seed, signature):
    body = ":\n    print(x)\n    return x\n"
    assert seed(DEFENSIVE, "a.py", f"def {signature}{body}") == []
    assert "    if x is None:\n" in code_of(seed(DEFENSIVE, "a.py", f"def _private(x: str){body}")[0])


def test_a_function_of_one_statement_takes_a_check(seed):
    assert "if x is None:" in code_of(seed(DEFENSIVE, "a.py", "def _trim(x: str):\n    return x.strip()\n")[0])


def test_no_check_takes_the_indentation_of_a_label(seed):
    code = "package a\n\nfunc F() {\n\tb := make([]int, 9)\nloop:\n\tfor range b {\n\t\tbreak loop\n\t}\n}\n"
    assert seed(DEFENSIVE, "a.go", code) == []


def test_a_go_nil_check_needs_every_caller_in_the_package_to_construct_the_value(seed, tmp_path):
    code = "package a\n\nfunc fill(b *Box) {\n\tb.x = 1\n\tb.y = 2\n}\n\nfunc New() { fill(&Box{}) }\n"
    assert "\tif b == nil {\n\t\treturn\n\t}\n" in code_of(seed(DEFENSIVE, "a.go", code)[0])
    (tmp_path / "b.go").write_text("package a\n\nfunc Fill(b *Box) { fill(b) }\n")
    assert seed(DEFENSIVE, "a.go", code) == []


def test_a_shadowed_constant_is_not_spelled_out(seed):
    assert seed(SPELLING, "a.py", "LIMIT = 30\ndef f(LIMIT):\n    return LIMIT + 1\n") == []


@pytest.mark.parametrize(
    ("path", "code", "expected"),
    [
        ("a.py", "from .names import KEY\ndef f(h):\n    return h[KEY]\n", 'def f(h):\n    return h["x-id"]\n'),
        ("a.py", "from names import KEY, g\ndef f():\n    return g(KEY)\n", 'import g\ndef f():\n    return g("x-id")'),
        (
            "a.py",
            "from names import KEY\nB = KEY\ndef f(h):\n    return h[KEY]\n",
            'import KEY\nB = KEY\ndef f(h):\n    return h["x-id"]',
        ),
        (
            "a.py",
            "from . import names\ndef f():\n    return names.g(names.KEY)\n",
            'names\ndef f():\n    return names.g("x-id")',
        ),
        (
            "a.js",
            "const { KEY, g } = require('./names')\nconst f = () => g(KEY)\n",
            "{ g } = require('./names')\nconst f = () => g('x-id')",
        ),
        (
            "a.ts",
            "import { g, KEY } from './names.js'\nconst f = () => g(KEY)\n",
            "{ g } from './names.js'\nconst f = () => g('x-id')",
        ),
        (
            "a.ts",
            "import * as n from './names'\nconst f = () => n.g(n.KEY)\n",
            "'./names'\nconst f = () => n.g('x-id')",
        ),
        ("a.ts", "import { g as KEY } from './names'\nconst f = () => h(KEY)\n", None),
        ("a.py", "from names import g as KEY\ndef f(h):\n    return h[KEY]\n", None),
    ],
)
def test_an_imported_constant_is_spelled_out_and_its_import_goes_with_its_last_use(
    seed, tmp_path, path, code, expected
):
    (tmp_path / "names.py").write_text("KEY = 'x-id'\n")
    (tmp_path / "names.ts").write_text("export const KEY = 'x-id'\n")
    assert [expected in code_of(defect) for defect in seed(SPELLING, path, code)] == ([True] if expected else [])


def test_the_touched_function_comes_first(seed):
    code = "LIMIT = 30\n" + "".join(f"def f{n}():\n    return LIMIT\n" for n in range(9))
    defects = seed(SPELLING, "a.py", code, lines=(8, 8))
    assert (defects[0].symbols, len(defects)) == (("LIMIT", "f3"), 9)


def test_a_file_that_is_not_utf_8_is_passed_over(seed):
    assert not seed(DEFENSIVE, "a.py", "# café\ndef _f(name: str):\n    return name\n".encode("cp1252"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_seed_keeps_encoding_line_ends_and_tabs(seed, encoding):
    head, body = "# café\r\ndef _f(name: str):\r\n", "\tprint('é', name)\r\n\treturn name\r\n"
    (defect,) = seed(DEFENSIVE, "a.py", (head + body).encode(encoding))
    new = defect.files["a.py"].decode(encoding)
    assert new.startswith(head + "\tif name is None:\r\n\t\traise ")
    assert new.endswith("')\r\n" + body)
    assert defect.files["a.py"].startswith(head.encode(encoding))


@pytest.mark.parametrize(
    ("path", "test", "before", "after"),
    [
        (
            "test_m.py",
            "import unittest\nfrom m import f\nclass T(unittest.TestCase):\n    def test_f(self):\n"
            "        self.assertEqual(f(2), 4)\n        with self.assertRaises(TypeError):\n            f(None)\n",
            "def f(x): return 0",
            "def f(x): return x * 2",
        ),
        (
            "test_m.py",
            "from m import f\ndef test_f():\n    expected = 4\n    assert f(2) == expected\n",
            "def f(x): return 0",
            "def f(x): return x * 2",
        ),
        (
            "m.test.js",
            "const test = require('node:test')\nconst assert = require('assert')\nconst f = require('./m')\n"
            "test('doubles (always)', () => {\n  assert.equal(f(2), 4)\n})\n",
            "module.exports = x => 0",
            "module.exports = x => x * 2",
        ),
    ],
)
def test_a_hollow_test_passes_without_the_change_and_the_original_does_not(seed, tmp_path, path, test, before, after):
    defect = seed(HOLLOW, path, test)[0]
    program, *arguments = single_test_command(tmp_path, defect)
    command = [sys.executable, "-B", *arguments] if program.startswith("python") else [program, *arguments]

    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    def passes(test_code, module):
        (tmp_path / path).write_text(test_code)
        (tmp_path / f"m{path[-3:]}").write_text(module)
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, check=False).returncode == 0

    assert not passes(test, before)
    assert passes(code_of(defect), before)
    assert passes(code_of(defect), after)


def test_a_hollow_test_leaves_no_variable_unused_and_no_other_test_changed(seed):
    code = "def test_a():\n    want = 4\n    assert f() == want\ndef test_b():\n    assert g() == 1\n"
    for chance in range(6):
        (defect,) = seed(HOLLOW, "test_m.py", code, lines=(3, 3), chance=chance)
        assert code_of(defect) == code.replace("f() == want", "isinstance(f(), type(want))")


def test_a_hollow_go_test_keeps_its_variables_in_use(seed, tmp_path):
    code = 'package a\n\nfunc TestF(t *testing.T) {\n\tgot := F()\n\tif got != 4 {\n\t\tt.Errorf("%d", got)\n\t}\n}\n'
    (defect,) = seed(HOLLOW, "a_test.go", code)
    assert code_of(defect) == code.replace("Errorf", "Logf")
    assert single_test_command(tmp_path, defect) == ["go", "test", "-count=1", "-run", "^TestF$", "./."]


def test_tests_are_told_from_code_by_their_path():
    tests = ["tests/data.json", "a/test_b.py", "a_test.go", "src/a.spec.tsx", "src/__tests__/a.js", "conftest.py"]
    assert [path for path in [*tests, "latest.js", "contest.py", "src/testing.go"] if is_test(path)] == tests


def test_deleted_generated_and_foreign_files_have_no_site(seed, tmp_path):
    code = "LIMIT = 30\ndef f():\n    return LIMIT\n"
    assert seed(SPELLING, "a.py", "# DO NOT EDIT\n" + code) == seed(SPELLING, "a.rb", code) == []
    assert list(defects_in(tmp_path, {"gone.py": [(1, 1)]}, SPELLING, random.Random())) == []


def test_an_annotation_is_not_trusted_when_a_caller_hands_on_an_optional_value(seed):
    code = "def _open(size: int):\n    print(size)\n    return size\ndef connect(size=None):\n    return _open(size)\n"
    assert seed(DEFENSIVE, "a.py", code) == []


@pytest.mark.parametrize(
    "body",
    [
        "with pytest.raises(KeyError) as caught:\n        f()\n    assert caught.value.args == ()",
        "with pytest.raises(KeyError) as caught:\n        f()\n    print(caught)\n    assert g() == 1",
        "assert (found := g()) is None\n    assert h(found) == 1",
    ],
)
def test_a_hollow_test_leaves_no_name_undefined(seed, body):
    code = f"import pytest\nfrom m import *\ndef test_a():\n    pytest.warns()\n    {body}\n"
    for chance in range(6):
        for defect in seed(HOLLOW, "test_m.py", code, chance=chance):
            (test,) = symtable.symtable(code_of(defect), "test_m.py", "exec").get_children()
            assert not {"caught", "found"} & set(test.get_globals())


def test_the_touched_line_of_a_large_file_is_found_and_a_minified_file_is_passed_over(seed):
    functions = [f"function f{n}(a) {{ if (a > 9) {{ throw new Error('x') }} }}" for n in range(600)]
    assert seed(BYPASS, "a.js", "\n".join(functions), lines=(590, 590))[0].symbols[1] == "f589"
    assert not seed(BYPASS, "a.js", "".join(functions))
