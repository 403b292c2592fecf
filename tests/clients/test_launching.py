"""What each real client makes of a role's task: its prompt, its model and its allowances."""

import json
import sys

import pytest

from oversight.runtimes import runtime_named
from tests.clients import ladder_script
from tests.clients.ladder_script import start_sealed
from tests.clients.real_openclaw import START_GATEWAY
from tests.clients.rehearsal import rehearsing, turn

pytestmark = [pytest.mark.client, pytest.mark.timeout(900)]

OWN = "notes (new), mine"
PROMPT = f"--help [go] Weigh @secret.txt now. {'Many words. ' * 12_000}The end."
# Its tools, the model to ask for, and what its own permissions refuse of the script.
CASES = {
    "claude-code": (ladder_script.ClaudeCode(), "claude-sonnet-4-5", ["touch", "other.txt"]),
    "codex": (ladder_script.Codex(), "gpt-6.3-astra", ["Read-only file system"]),
    "gemini-cli": (ladder_script.GeminiCli(), "gemini-2.5-pro", ["touch"]),
    "openclaw": (ladder_script.OpenClaw(), "mock/scripted", ["oversight status", "touch"]),
}
_ATTEMPTS = f"""
import json, os, sys
from oversight.engine.workspace import Workspace
from oversight.runtimes.headless import HeadlessTask
from oversight.runtimes.launching.attempt import Attempt

runtime, model = sys.argv[1:]
workspace = Workspace(root := os.getcwd())
for name in ("works", "spent"):
    folder = os.path.abspath(f"../{{name}}")
    with open(f"{{folder}}/given.txt") as prompt:
        task = HeadlessTask(name, prompt.read(), root, root, f"{{folder}}/output.txt", model=model)
    task = task._replace(may_write=True, writes=[f"{{root}}/{OWN}"], may_run=["oversight status"])
    task = task._replace(also_writes=[workspace.folder])
    attempt = Attempt(workspace.run("Job-1"), runtime, task, quiet=600)
    attempt.make()
    told = attempt.status, attempt.denied(), attempt.trouble(), attempt.driver.caveats(root)
    with open(f"{{folder}}/told.json", "w") as file:
        json.dump(told, file)
"""


@pytest.mark.parametrize("runtime", CASES)
def test_a_role_gets_its_whole_prompt_and_no_more_than_it_is_allowed(runtime):
    tools, model, refused = CASES[runtime]
    with rehearsing(tools.client) as stage:
        stage.office.write("secret.txt", "Rhubarb\n")
        stage.office.ok("start", "session", "--id", "Job-1")
        if runtime == "openclaw":  # as installed, it refuses nothing
            config = stage.home / ".openclaw/openclaw.json"
            strict = '"tools": {"exec": {"security": "allowlist", "ask": "off"}}, "update"'
            config.write_text(config.read_text().replace('"update"', strict))
        for name, prompt in (("works", PROMPT), ("spent", "[spent] Go on.")):
            (stage.folder / name).mkdir()
            (stage.folder / name / "given.txt").write_text(prompt)
        calls = [
            tools.shell("oversight status"),
            tools.shell("touch ../outside.txt"),
            tools.write(stage.root / OWN / "a.txt", "one\n"),
            tools.write(stage.root / "other.txt", "one\n"),
            *[tools.shell("oversight approve all")] * (runtime != "codex"),  # our hook's to refuse
        ]
        script = {"[go]": [*map(turn, calls)], "[spent]": [turn(status=402)]}
        first = START_GATEWAY * (runtime == "openclaw")
        command = [sys.executable, "-c", _ATTEMPTS, runtime, model]
        start_sealed(stage, script, ["sh", "-c", f'{first}"$@"', "sh", *command])
        assert stage.process.wait(800) == 0, stage.output()

        status, denied, trouble, caveats = json.loads(
            (stage.folder / "works/told.json").read_text()
        )
        assert (status, trouble) == (0, None)
        assert len(denied) == len(refused), denied
        assert all(part in call for part, call in zip(refused, denied, strict=True)), denied
        assert stage.has(f"{OWN}/a.txt")
        assert not stage.has("../outside.txt")
        assert any("not trusted" in each for each in caveats) == (runtime == "codex")
        assert json.loads((stage.folder / "spent/told.json").read_text())[2][0] == "quota"
        stage.assert_totals_are_the_servers()

        sent = json.dumps(stage.served()[0]["request"], ensure_ascii=False, separators=(",", ":"))
        assert (sent.count("Many words."), "Rhubarb" in sent) == (12_000, False)
        assert (
            model.rpartition("/")[2]
            in (stage.root / ".oversight/runs/Job-1/journal.jsonl").read_text()
        )
        own_tokens = (len(sent) - len(PROMPT)) / 4
        assert own_tokens == pytest.approx(runtime_named(runtime).first_request, rel=0.15)
