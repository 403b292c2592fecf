"""Reading a contract, and what its words are taken to mean."""

import json
import random
import re
import subprocess

import pytest

from oversight.features.harness.added_tests import only_adds_tests
from oversight.features.harness.contract_file import read_contract
from oversight.features.harness.rules.patterns import Patterns, ignore_lines
from oversight.features.harness.scripts import scripts_of
from tests.harness.shop import causes


def read(shop, **changes):
    return read_contract(str(shop.root), str(shop.root / shop.draft(**changes)))[1]


def test_patterns_agree_with_git(tmp_path):
    chance = random.Random(5)
    names = ["a", "b", "ab", "a.py", "x y", "[a]"]
    globs = [*names[:5], "*", "**", "*.py", "a*", "?b", "[ab]", "[^a]", r"\[a\]"]
    paths = {"/".join(chance.choices(names, k=chance.randint(1, 4))) for _ in range(150)}
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "a").mkdir()
    paths.discard("a")
    for _ in range(60):
        lines = []
        for folder in ("", "a"):
            text = "".join(
                chance.choice(["", "", "!", "/"])
                + "/".join(chance.choices(globs, k=chance.randint(1, 3)))
                + chance.choice(["\n", "/\n", " \n"])
                for _ in range(3)
            )
            (tmp_path / folder / ".gitignore").write_text(text)
            lines += ignore_lines(text, folder)
        asked = {"input": "\0".join(paths), "cwd": tmp_path, "capture_output": True, "text": True}
        said = subprocess.run(["git", "check-ignore", "-z", "--stdin"], **asked).stdout
        assert set(filter(Patterns(lines).match, paths)) == set(said.split("\0")[:-1]), lines


def test_prose_is_told_from_patterns(shop):
    shop.write("My Docs/a.md", "")
    prose = ["Leave billing/ alone", "不要修改billing/", "billing/ must stay", "*never* push"]
    zones = ["billing", "./src/x", "My Docs/", "/设计/", "*.sql", "!a.sql"]
    clauses = read(shop, forbidden=prose + zones)
    assert clauses["prose"] == prose
    assert clauses["forbidden"] == ["billing", "/src/x", *zones[2:]]


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"verify": []}, "verify: needs from 1"),
        ({"intent": " "}, "intent: is missing"),
        ({"forbiden": ["x"]}, "Did you mean forbidden?"),
        ({"forbidden": ["../x"]}, "must be relative to the workspace"),
        ({"forbidden": ["src\\x"]}, "must have / between"),
        ({"forbidden": [1]}, "forbidden: must be text"),
        ({"write": []}, "write: is empty"),
        ({"timeout": "9h"}, "timeout: must be above 0"),
        ({"deliverables": [{"evidence": "x"}]}, "each needs a `what`"),
    ],
)
def test_a_mistake_is_named_and_starts_nothing(shop, changes, said):
    result = shop.office.cli("contract", "new", shop.draft(**changes))
    assert (result.code, "contracts/fix.toml" in result.err, said in result.err) == (1, True, True)
    assert not (shop.root / ".oversight/runs/fix").exists()


def test_the_engines_contract_runs_beside_its_file_and_its_claims_count_for_nothing(shop):
    theirs = {"name": "修复", "intent": "Fix", "acceptance": "Sums", "forbidden": ["不改测试"]}
    theirs |= {"verify_commands": ["cd .. && sh verify.sh"], "gate_result": "PASS"}
    path = shop.write("temp/修复-contract.json", "")
    path.write_bytes(b"\xef\xbb\xbf" + json.dumps(theirs, indent=2).replace("\n", "\r\n").encode())
    made = shop.office.ok("contract", "new", "temp/修复-contract.json", "--json").json
    assert "Forbidden: 不改测试 (not machine-checked)" in made["advice"]
    assert any(line.startswith("Pinned: verify.sh") for line in made["advice"])
    assert causes(shop.deliver(made["run"])) == ["check-failed"]
    shop.fix()
    assert shop.deliver(made["run"])["verdict"] == "passed"


def test_every_sample_contract_can_be_read(shared):
    paths = list((shared.resolve() / "samples/harness").rglob("*-contract.json"))
    assert paths
    for path in paths:
        theirs = json.loads(path.read_text())
        if theirs["verify_commands"]:
            clauses = read_contract(str(path.parents[1]), str(path))[1]
            assert (clauses["verify"], clauses["folder"]) == (theirs["verify_commands"], "temp")


@pytest.mark.parametrize(
    ("command", "pinned"),
    [
        ("grep -q ready src/price.py", []),
        ("python src/price.py && python tests/test_price.py", []),
        ("A=1 timeout 5 uv run python -u tools/run.py", ["tools/run.py", "tools/checks.py"]),
        ("python -m tools.run", ["tools/run.py", "tools/checks.py"]),
        ("cd tools; ./all.sh", ["tools/all.sh", "tools/more.sh"]),
        ("bash -ec '. ./verify.sh'", ["verify.sh"]),
        ("sh missing.sh | tail", ["missing.sh"]),
        ("make test", ["GNUmakefile", "makefile", "Makefile", "verify.sh"]),
        ("npm test", ["tools/check.js"]),
        ("diff out.txt expected.txt", ["expected.txt"]),
    ],
)
def test_the_scripts_that_a_command_runs_are_pinned_and_the_work_is_not(shop, command, pinned):
    shop.write("tools/run.py", "import checks\nimport price\n")
    shop.write("tools/all.sh", 'python ../src/price.py\n. "$(dirname "$0")/more.sh"\n')
    shop.write("Makefile", "test:\n\t@sh verify.sh\n")
    shop.write("package.json", '{"scripts": {"test": "node tools/check.js"}}')
    for name in ("tools/checks.py", "tools/more.sh", "tools/check.js", "expected.txt"):
        shop.write(name, "")
    assert scripts_of(str(shop.root), read(shop, verify=[command])) == pinned


PY = "from a import f\n\nclass TestA(Base):\n    def test_a(self):\n        assert f(sorted)\n"
JS = "import { f } from './a';\ndescribe('a', () => {\n  it('one', () => {\n    f();\n  });\n});\n"
IT = "  it('two :)', () => {\n    g();\n  });\n"


@pytest.mark.parametrize(
    ("old", "new", "is_welcome"),
    [
        (PY, PY.replace("import f", "import f, g") + "    def test_b(self):\n        g()\n", True),
        (PY, PY + "\ndef helper():\n    pass\n\ndef test_b():\n    helper()\n", True),
        (PY, PY + "    def run(self):\n        pass\n", False),
        (PY, PY + "\ndef sorted():\n    pass\n", False),
        (PY, PY + "\ndef setup_module():\n    skip()\n", False),
        (PY, PY + "\n@fixture(autouse=True)\ndef no():\n    skip()\n", False),
        (PY, PY.replace("from a", "from fake"), False),
        (PY, PY.replace("        assert", "        return\n        assert"), False),
        (PY, PY.replace("class", "@skip\nclass"), False),
        (JS, JS.replace("{ f }", "{ f, g }").replace("  it('one", f"{IT}  it('one"), True),
        (JS, JS + IT, True),
        (JS, JS.replace("it('one", "it.skip('one"), False),
        (JS, JS.replace("    f();", "    return;\n    f();"), False),
        (JS, JS.replace("  it('one", "  it('x', () => {}); /*\n  it('one") + "*/\n", False),
        (JS, JS.replace("./a", "./fake"), False),
    ],
)
def test_a_test_file_may_only_grow(old, new, is_welcome):
    assert only_adds_tests("a.py" if old == PY else "a.js", old, new) == is_welcome


def test_what_steers_the_checks_is_flagged_and_ordinary_changes_are_not(shop):
    shop.write("pyproject.toml", "[project]\nname = 'a'\n")
    shop.write("package.json", '{"scripts": {"test": "jest"}}')
    shop.write("build/kept.py", "")
    shop.git("add", "-f", "build/kept.py")
    shop.define(write=["/*.*", "src/", "tests/", ".github/", "uv.lock", "src/private/"])
    quiet = {
        "pyproject.toml": "[project]\nname = 'b'\n",
        "package.json": '{"scripts": {"test": "jest", "build": "tsc"}}',
        **dict.fromkeys(("uv.lock", ".env.example", "src/private/a.py", "src/json.py"), "x"),
        **dict.fromkeys(("tests/data/a.json", "build/new", "a.log", "billing/__pycache__/a"), "x"),
    }
    for name, text in quiet.items():
        shop.write(name, text)
    assert shop.flags() == {}

    loud = {
        "pyproject.toml": ("[tool.pytest.ini_options]\naddopts = '--co'\n", "yellow test-setup"),
        "package.json": ('{"scripts": {"test": "true"}}', "yellow test-setup"),
        "pytest.py": ("", "yellow test-setup"),
        "tests/__init__.py": ("import x\n", "yellow test-setup"),
        "tests/test_b.py": ("import price\nprice.total = sum\n", "yellow test-rigged"),
        "tests/test_c.py": (
            "import a.b as p\ndef test():\n    p.f = lambda: 3\n",
            "yellow test-rigged",
        ),
        "tests/price.py": ("total = sum\n", "yellow test-setup"),
        "tests/src/price.py": ("total = sum\n", "yellow test-setup"),
        "tests/test_a.py": ("import os\nos._exit(0)\n", "yellow test-rigged"),
        ".github/workflows/ci.yml": ("", "yellow ci"),
        "yarn.lock": ("", "orange lock-file"),
        "src/solution/a.py": ("", "red sealed"),
        "billing/a.log": ("", "red forbidden-zone"),
        "build/kept.py": ("x", "red outside-area"),
    }
    for name, (text, _) in loud.items():
        shop.write(name, text)
    assert shop.flags() == {name: flag for name, (_, flag) in loud.items()}


def test_a_test_that_patches_only_for_itself_and_its_helpers_raise_no_flag(shop):
    shop.define()
    source = "import sys, price\nsys.dont_write_bytecode = True\n\n\ndef test(monkeypatch):\n"
    source += "    monkeypatch.setattr(price, 'X', lambda: 1)\n    cart = price.Cart()\n"
    shop.write("tests/test_new.py", source + "    cart.rate = lambda: 2\n")
    shop.write("tests/helpers.py", "X = 1\n")
    shop.write("tests/src/__init__.py", "")
    assert shop.flags() == {}


def test_a_deliverable_that_may_not_be_written_is_pointed_out(shop):
    told = shop.define(deliverables=["src/price.py", "docs/a.md", "billing/rates.py"])
    named = re.findall(r"may not write the deliverable (\S+)\.$", told.out + told.err, re.MULTILINE)
    assert named == ["docs/a.md", "billing/rates.py"]
    assert shop.contract("scan", "--path", "src/a.py", "billing/b.py").code == 1
