"""How a contract's commands are run."""

import os
import subprocess
import time
from itertools import pairwise

import pytest

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.features.harness import baseline as start
from oversight.features.harness.gate import rescans
from oversight.features.harness.run_command import KEPT_OF_EACH_END
from tests.harness.shop import causes
from tests.session import until


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


@pytest.fixture
def stubborn(shop, tmp_path):
    """A command that leaves a child behind which ignores SIGTERM, and a way to get its id."""
    noted = tmp_path / "pid"
    shop.write("child.sh", f"trap '' TERM; echo $$ > {noted}.new; mv {noted}.new {noted}; sleep 60")

    def pid():
        until(noted.exists)
        return int(noted.read_text())

    return f"sh child.sh & until [ -e {noted} ]; do sleep 0.02; done", pid


@pytest.mark.parametrize(("rest", "failure"), [("true", None), ("sleep 60", "over its 2 s")])
def test_the_group_ends_with_its_command_or_its_time(shop, stubborn, rest, failure):
    command, pid = stubborn
    shop.define(verify=[f"{command}; {rest}"], timeout="2s")
    assert shop.verify().json["checks"][0]["failure"] == failure
    until(lambda: not is_alive(pid()), 10)


@pytest.mark.parametrize("how", ["halt", "kill"])
def test_the_group_ends_with_a_halt_or_its_verifier_and_others_queue(shop, stubborn, how):
    command, pid = stubborn
    shop.define(verify=[f"{command}; sleep 60"])
    shop.define("other")
    for run in ("fix", "other"):
        shop.office.ok("step", run, "execute", "--as", "executor")
    with shop.office.spawn("contract", "verify", "fix") as process:
        assert is_alive(pid())
        assert shop.office.refused("contract", "verify", "other", "--wait", "0") == "one-at-a-time"
        assert shop.office.refused("contract", "gate", "fix") == "one-at-a-time"
        shop.office.ok("halt", "fix") if how == "halt" else process.kill()
        assert process.wait(20) == (3 if how == "halt" else -9)
    until(lambda: not is_alive(pid()), 10)
    assert shop.contract("verify", run="other").json["passed"] is False
    if how == "halt":
        shop.office.ok("reopen", "fix")
    assert causes(shop.gate())[0] == "not-verified"


def test_output_is_bounded_and_stays_text(shop):
    shop.define(verify=[r"printf 'first\033[2J\0'; yes | head -c 5000000; echo last; exit 7"])
    assert shop.verify().json["checks"][0]["failure"] == "exit 7"
    said = shop.office.ok("contract", "output", "fix", "--json").json["output"]
    assert len(said) < 2 * KEPT_OF_EACH_END + 300
    assert ("bytes left out" in said, said[-5:]) == (True, "last\n")
    assert "first\\x1b[2J" in shop.office.cli("contract", "gate", "fix").out


def test_a_command_that_the_guard_denies_is_never_pinned(shop):
    draft = shop.draft(verify=["oversight approve x"])
    assert shop.office.refused("contract", "new", draft) == "forbidden"
    assert shop.office.ok("status", "--json").json["runs"] == []


def test_a_command_that_the_guard_holds_runs_once_for_each_yes(shop, tmp_path):
    shop.write(".oversight/config.toml", '[guard]\nexternal = ["sh send.sh"]\n')
    shop.write("send.sh", f"echo sent >> {tmp_path}/sent\n")
    shop.define(verify=["sh send.sh"], deliverables=[])
    assert shop.verify().code == 4
    assert (shop.request()["reason"], (tmp_path / "sent").exists()) == ("external", False)
    shop.answer("approve")
    assert shop.verify().code == 0
    assert shop.verify().code == 4
    shop.answer("deny")
    assert shop.verify().json["checks"][0]["failure"] == "the boss denied it"
    assert (tmp_path / "sent").read_text() == "sent\n"


def test_looking_never_runs_a_command(shop, tmp_path):
    shop.define(verify=[f"touch {tmp_path}/ran"])
    shop.office.ok("step", "fix", "execute", "--as", "executor")
    for line in (
        "status",
        "brief fix",
        "check",
        "report fix",
        "contract list",
        "contract scan fix",
    ):
        shop.office.ok(*line.split())
    WorkspaceDesk(str(shop.root)).view()
    shop.gate()
    assert not (tmp_path / "ran").exists()


def test_what_a_command_writes_must_be_ignored_from_the_start(shop):
    writing = "date > report.xml; date > run.log; mkdir -p build; date > build/x"
    shop.define(verify=[writing])
    shop.fix()
    assert shop.verify().json["moved"] == ["report.xml"]
    amended = shop.draft("better", verify=[writing], ignore=["report.xml"])
    assert shop.contract("amend", amended).code == 4
    shop.answer("approve")
    assert shop.deliver()["verdict"] == "passed"


def test_background_rescans_keep_their_distance(shop, monkeypatch):
    shop.define()
    times, scan = [], start.Baseline.now
    monkeypatch.setattr(start.Baseline, "now", lambda s: times.append(time.monotonic()) or scan(s))
    workspace = shop.office.workspace()
    for number, found in enumerate(rescans(workspace, workspace.run("fix"))):
        assert found["look"]["changed"] == number
        shop.write(f"src/{number}.py", os.urandom(4).hex())
        if number == 2:
            shop.office.ok("halt", "fix")
    assert len(times) == 3
    assert min(later - earlier for earlier, later in pairwise(times)) >= 0.5
