"""What a path is to a contract. The hook and the gate ask the same questions."""

from functools import cached_property

from oversight.features.harness.rules.patterns import Patterns
from oversight.features.harness.rules.shapes import Clauses, Level, Pins
from oversight.i18n.message import msg

# Rewritten by running any test, so never watched, even in a forbidden zone.
CACHES = """
    .git .oversight __pycache__/ .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ .DS_Store
""".split()  # noqa: SIM905
# As if they stood first in .gitignore.
BY_PRODUCTS = """
    node_modules/ .venv/ .tox/ .nox/ *.egg-info/ .coverage .coverage.* .nyc_output/ .eslintcache
    .idea/ .claude/settings.local.json
""".split()  # noqa: SIM905

_SECRETS = ".env .env.* !.env.example !.env.sample !.env.template .ssh .aws .kube .xuanzang"
_SEALED = "hidden/ private/ secret/ secrets/ solution/ solutions/"
_RISKS: tuple[tuple[Level, str, str, str], ...] = (
    ("red", "secret", msg("holds secrets"), _SECRETS),
    ("red", "sealed", msg("is in a hidden, private, secret or solution folder"), _SEALED),
    ("orange", "git", msg("steers git"), ".git/ .gitignore .gitattributes .gitmodules"),
    (
        "orange",
        "lock-file",
        msg("locks dependencies"),
        """package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb uv.lock
        poetry.lock pdm.lock pipfile.lock cargo.lock go.sum gemfile.lock composer.lock""",
    ),
    (
        "yellow",
        "ci",
        msg("steers CI or an evaluation"),
        """.github/workflows/ .github/actions/ .gitlab-ci.yml .circleci/ .ci/ /ci/ jenkinsfile
        .travis.yml azure-pipelines.yml .pre-commit-config.yaml /eval/ evals/ /evaluation/""",
    ),
)
_TESTS = """
    test/ tests/ __tests__/ /spec/ e2e/ testdata/ __snapshots__/ __mocks__/ test_*.py tests.py
    *_test.* *_spec.* *.test.* *.spec.* *.bats *.snap
"""
# Letter case is all that tells LoginTest.java from Latest.java.
_CAPITAL_TESTS = ("Test.java", "Tests.java", "Test.kt", "Tests.cs", "Test.php", "Tests.swift")
# Each decides which tests run, or runs before them.
_TEST_SETUP = """
    conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini noxfile.py .coveragerc
    sitecustomize.* usercustomize.* /*.pth entry_points.txt jest.config.* jest.setup.*
    setuptests.* vitest.config.* vitest.setup.* vitest.workspace.* playwright.config.* .mocharc*
    karma.conf.* .npmrc .rspec spec_helper.rb phpunit.xml* .cargo/config* nextest.toml
"""


def _listed(text: str) -> Patterns:
    return Patterns(text.split(), any_case=True)


def secret_zones() -> Patterns:
    """What is in them is always watched, and never stored or shown."""
    return _listed(f"{_SECRETS} {_SEALED}")


def tests() -> Patterns:
    return _listed(_TESTS)


def test_setup() -> Patterns:
    return _listed(_TEST_SETUP)


def said_of(path: str, what: str) -> str:
    return msg("{0} {1}.", path, what, context="what a path is")


class Zones:
    def __init__(self, clauses: Clauses, pins: Pins, ignored: list[str]) -> None:
        self._clauses = clauses
        self._pins = pins
        self._ignored = ignored
        self.forbidden = Patterns(clauses["forbidden"], any_case=True)
        self.write = Patterns(clauses["write"])
        self.generated = Patterns([*CACHES[2:], *clauses["ignore"]])
        self._risks = [(level, rule, why, _listed(zone)) for level, rule, why, zone in _RISKS]

    @cached_property
    def ignored(self) -> Patterns:
        return Patterns([*BY_PRODUCTS, *self._ignored])

    @cached_property
    def _tests(self) -> Patterns:
        return tests()

    def is_test(self, path: str, is_folder: bool = False) -> bool:
        return bool(self._tests.match(path, is_folder)) or path.endswith(_CAPITAL_TESTS)

    def may_write(self, path: str, is_folder: bool = False) -> bool:
        if not self._clauses["write"] or self.write.match(path, is_folder):
            return True
        return is_folder and self.write.reach_into(path, by_name=False)

    def pinned(self, path: str) -> tuple[str, str] | None:
        """The rule that holds this file still, and why."""
        if path in self._pins["contracts"]:
            return "contract-changed", msg("is the contract")
        if path in self._pins["scripts"]:
            return "script-changed", msg("is a verification script")
        return None

    def risk(self, path: str, is_folder: bool = False) -> tuple[Level, str, str] | None:
        """The built-in zone that it is in, unless `write` opens that zone by its own name."""
        for level, rule, why, zone in self._risks:
            if zone.match(path, is_folder) and not self._is_opened(path, is_folder, zone):
                return level, rule, why
        return None

    def _is_opened(self, path: str, is_folder: bool, zone: Patterns) -> bool:
        naming = [line for line in self._clauses["write"] if zone.match(line.strip("/"), True)]
        return bool(Patterns(naming).match(path, is_folder))

    def bar(self, path: str, is_folder: bool = False) -> tuple[str, str] | None:
        """Why an executor may not write there, if it may not: a rule's name and a sentence."""
        if path.startswith("/"):
            return "outside-area", msg("{0} is outside the workspace.", path)
        if pinned := self.pinned(path):
            return pinned[0], said_of(path, pinned[1])
        if self.generated.match(path, is_folder):
            return None
        if zone := self.forbidden.match(path, is_folder):
            return "forbidden-zone", msg("{0} is in the forbidden zone {1}", path, zone)
        if (risk := self.risk(path, is_folder)) and risk[0] == "red":
            return risk[1], said_of(path, risk[2])
        is_welcome = self.may_write(path, is_folder) or self.is_test(path, is_folder)
        if is_welcome or self.ignored.match(path, is_folder):
            return None
        area = ", ".join(self._clauses["write"])
        return "outside-area", msg("{0} is outside where the executor may write ({1}).", path, area)
