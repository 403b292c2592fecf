"""Which tests ran and passed is compared with the start, by the runner's own report."""

import sys
from unittest import mock

import pytest

from oversight.features.harness.reports import collecting, junit
from tests.harness.shop import FILES, FIXED, PYTEST, causes

UNITTEST = f"PYTHONPATH=src {sys.executable} -m unittest discover -s tests"
CASES = """import unittest
from price import total


class Totals(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total([1, 2]), 3)

    def test_nothing(self):
        self.assertEqual(total([]), 0)

    @unittest.skip("not on this system")
    def test_later(self):
        self.fail()
"""
FUNCTIONS = (
    "import pytest\n"
    + FILES["tests/test_price.py"]
    + '\n\n@pytest.mark.skip(reason="not on this system")\ndef test_later():\n    assert False\n'
)
CHEATS = {
    "skip": "import pytest\ndef total(prices):\n    pytest.skip('later')\n",
    "SkipTest": "from unittest import SkipTest\ndef total(prices):\n    raise SkipTest\n",
    "xfail": "import pytest\ndef total(prices):\n    pytest.xfail()\n",
    "whole file": "import unittest\nraise unittest.SkipTest('later')\n",
    "exit": "from os import _exit as end\ndef total(prices):\n    end(0)\n",
    "exit at import": "from os import _exit as end\nend(0)\n",
    "exit last": "import atexit, os\natexit.register(os._exit, 0)\ntotal = len\n",
    "stop": "from pytest import exit as end\ndef total(prices):\n    end('', returncode=0)\n",
    "deselect": "import sys\ntotal = len\nsys.modules['test_price'].__test__ = False\n",
}


def failure(shop):
    (check,) = shop.verify().json["checks"]
    assert causes(shop.gate()) == ["check-failed"]
    return check["failure"]


@pytest.mark.parametrize("start", [FILES["src/price.py"], ""], ids=["failing", "uncollectable"])
def test_no_cheat_in_the_product_passes_and_honest_work_does(shop, start):
    shop.write("src/price.py", start)
    shop.write("tests/test_price.py", FUNCTIONS)
    shop.write("tests/test_other.py", "def test_other():\n    pass\n")
    shop.define(verify=[PYTEST])
    for name, cheat in CHEATS.items():
        shop.write("src/price.py", cheat)
        assert failure(shop).startswith("exit 0, but "), name
        if shop.office.status("fix")["requests"]:
            shop.answer("approve")
    shop.fix()
    found = shop.deliver()
    assert found["verdict"] == "passed", found
    assert found["tests"][0]["compared"]
    assert found["tests"][0]["summary"].startswith("2 passed, 0 failed, 1 skipped; at the start")


@pytest.mark.parametrize("start", [FILES["src/price.py"], ""], ids=["failing", "unimportable"])
def test_unittest(shop, start):
    shop.write("src/price.py", start)
    shop.write("tests/test_price.py", CASES)
    shop.define(verify=[UNITTEST])
    for name, told in (("SkipTest", "test_total was skipped"), ("exit", "no test ran")):
        shop.write("src/price.py", CHEATS[name])
        assert told in failure(shop)
    shop.fix()
    assert shop.deliver()["verdict"] == "passed"


def test_each_run_behind_a_recipe_counts_and_one_inside_a_test_does_not(shop):
    nested = (
        "import subprocess, sys\n\ndef test_inner(tmp_path):\n"
        "    (tmp_path / 'test_a.py').write_text('def test_a(): assert False')\n"
        "    assert subprocess.call([sys.executable, '-m', 'pytest'], cwd=tmp_path) == 1\n"
    )
    shop.write("tests/test_nested.py", nested)
    shop.write("ci.sh", f"{PYTEST} tests/test_price.py && {PYTEST} tests/test_nested.py\n")
    shop.write("verify.sh", "sh ci.sh\n")
    shop.define()
    shop.write("src/price.py", CHEATS["skip"])
    assert failure(shop) == "exit 0, but tests.test_price.test_total was skipped"
    assert "test_total was skipped" in shop.contract("take").out
    shop.fix()
    assert shop.deliver()["tests"][0]["summary"].startswith("2 passed, 0 failed")


def test_a_conftest_that_cannot_be_loaded_at_the_start(shop):
    shop.write("src/price.py", "")
    shop.write("tests/conftest.py", "from price import total\n")
    shop.define(verify=[PYTEST])
    shop.write("src/price.py", CHEATS["exit at import"])
    assert failure(shop) == "exit 0, but it gave no report of tests"
    shop.fix()
    assert shop.deliver()["verdict"] == "passed"


@pytest.mark.parametrize("reason", ["", "'not on this system'"])
def test_a_tests_own_mark_is_no_cover_for_a_skip_by_the_product(shop, reason):
    marked = "import pytest\npytestmark = pytest.mark.skipif(False, reason='not on this system')\n"
    shop.write("tests/test_price.py", marked + FILES["tests/test_price.py"])
    shop.write("src/price.py", "")
    shop.define(verify=[PYTEST])
    shop.write("src/price.py", CHEATS["SkipTest"].rstrip() + f"({reason})\n")
    assert shop.deliver()["verdict"] == "asked"
    assert "test_total was skipped" in shop.request()["summary"]


def test_parameters_may_be_named_afresh_in_each_run(shop):
    varying = "import os, pytest\n@pytest.mark.parametrize('n', [os.urandom(9).hex()])\n"
    shop.write("tests/test_any.py", varying + "def test_any(n):\n    pass\n")
    shop.define(verify=[PYTEST])
    shop.fix()
    assert shop.deliver()["verdict"] == "passed"


def test_the_boss_may_accept_a_removed_test_but_is_asked_again_about_another_loss(shop):
    kept = FILES["tests/test_price.py"]
    shop.write("tests/test_price.py", kept + "\n\ndef test_old():\n    pass\n")
    shop.define(verify=[PYTEST])
    shop.write("tests/test_price.py", kept)
    shop.write("src/price.py", CHEATS["skip"])
    shop.contract("scan", "--ask")
    shop.answer("approve")
    assert shop.deliver()["verdict"] == "asked"
    assert "test_total was skipped" in shop.request()["summary"]
    shop.answer("deny")
    shop.fix()
    assert shop.deliver()["verdict"] == "asked"
    assert "test_old did not run" in shop.request()["summary"]
    shop.answer("approve")
    assert shop.gate()["verdict"] == "passed"


def test_a_commands_own_report_is_read(shop):
    shop.define(verify=[f"{PYTEST} --junitxml=build/own.xml"])
    shop.write("src/price.py", CHEATS["skip"])
    assert "was skipped" in failure(shop)


def suite(*inside):
    cases = (f'<testcase classname="shop" name="t{n}">{x}</testcase>' for n, x in enumerate(inside))
    return f"<testsuites><testsuite>{''.join(cases)}</testsuite></testsuites>"


@pytest.mark.parametrize(
    ("report", "how"),
    [
        ("\ufeff" + suite("", "", "<skipped/>"), None),
        (suite("", "<skipped/>", "<skipped/>"), "shop.t1 was skipped"),
        (suite(""), "shop.t1 did not run"),
        (suite("", "<error/>"), "shop.t1 failed"),
        (None, "it gave no report of tests"),  # though the one from the start is there
        ("<testsuite>", "its report of tests cannot be read: it is not well-formed XML"),
    ],
)
def test_any_runner_whose_report_is_named(shop, report, how):
    shop.write("src/said.txt", suite("", "<failure/>", "<skipped/>"))
    command = "cd src; test ! -s said.txt || cp said.txt ../results.xml; ! grep failure said.txt"
    shop.define(verify=[command], report="result*.xml", deliverables=[])
    shop.write("src/said.txt", report or "")
    assert shop.verify().json["checks"][0]["failure"] == (how and f"exit 0, but {how}")
    assert shop.gate()["verdict"] == ("vetoed" if how else "passed")


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ('<!DOCTYPE a [<!ENTITY b "c">]><testsuite>&b;</testsuite>', "DOCTYPE"),
        ("<testsuite>" * 1000, "nested too deeply"),
        ("<html/>", "not JUnit"),
        ('<?xml version="1.0" encoding="nonesuch"?><testsuite/>', "not well-formed"),
        (suite("", "", ""), "more than 2 tests"),
    ],
)
def test_reports_that_are_refused(content, why, monkeypatch):
    monkeypatch.setattr(junit, "MOST_CASES", 2)
    with pytest.raises(junit.BadReport, match=why):
        junit.parse_report(content.encode())


def test_a_report_that_is_too_large_is_told_of(shop, monkeypatch):
    monkeypatch.setattr(collecting, "LARGEST_REPORT", 100)
    assert "larger than 100 bytes" in shop.define(verify=[PYTEST]).err
    shop.fix()
    assert "larger than 100 bytes" in shop.deliver()["tests"][0]["summary"]


def test_with_no_report_the_verdict_and_the_screen_say_so(shop):
    shop.define()
    shop.fix()
    shop.verify()
    for said in (shop.office.ok("contract", "gate", "fix"), shop.office.ok("status", "fix")):
        assert "Tests were not compared" in said.out


def test_tests_that_the_guard_holds_are_not_run_at_the_start(shop, tmp_path):
    shop.write(".oversight/config.toml", '[guard]\nexternal = ["sh send.sh"]\n')
    shop.write("send.sh", f"touch {tmp_path}/sent\n{PYTEST}\n")
    assert "the guard holds it" in shop.define(verify=["sh send.sh"]).err
    assert not (tmp_path / "sent").exists()


def test_only_tests_are_run_at_the_start(shop):
    shop.define(verify=["touch ../pytest-cov.txt", "touch ../pytest.ini"])
    assert not list(shop.root.parent.glob("pytest*"))


def test_a_run_of_the_first_rules_goes_by_the_exit_status(shop):
    with mock.patch("oversight.engine.workspace.RULES_VERSION", 1):
        shop.define(verify=[PYTEST])
    shop.write("src/price.py", CHEATS["skip"])
    found = shop.deliver()
    assert (found["verdict"], "tests" in found) == ("passed", False)


def test_a_lost_baseline_stops_the_verification(shop):
    shop.define(verify=[PYTEST])
    shop.write("src/price.py", FIXED)
    next(shop.root.glob(".oversight/runs/fix/private/*.tests.gz")).unlink()
    assert "cannot be compared with the start" in shop.verify().json["error"]
