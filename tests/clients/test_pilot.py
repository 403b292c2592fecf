"""Real clients take the ministries' pilot from its order to the archive, through a failure."""

import pytest

from tests.clients import pilot, real_openclaw
from tests.clients.real_clients import ClaudeCode
from tests.clients.real_openclaw import YIELD, Gateway, OpenClaw, task, tool
from tests.clients.rehearsal import rehearsing, turn

pytestmark = [pytest.mark.client, pytest.mark.timeout(1800)]


class TrustingClaudeCode(ClaudeCode):
    def arguments(self, prompt, resumed, is_protected):
        return [*super().arguments(prompt, resumed, is_protected), "Bash(oversight *)"]


def test_claude_code_in_its_sandbox():
    client = TrustingClaudeCode()
    with rehearsing(client) as stage:
        stage.office.ok("connect", client.runtime, "--protect")
        pilot.prepare(stage)
        script = pilot.script(
            client.shell,
            lambda path: client.write(stage.root / path),
            lambda part: [turn(*client.delegate(part))],
        )
        stage.start(script, is_protected=True)
        pilot.see_it_through(stage)


def test_openclaw():
    def delegate(part):
        return [turn(tool("sessions_spawn", task=part)), turn(YIELD)]

    def write(path):
        return {"name": "write", "input": {"path": path, "content": "one\n"}}

    with rehearsing(OpenClaw()) as stage:
        pilot.prepare(stage)
        Gateway(stage, pilot.script(real_openclaw.shell, write, delegate, task)).send("[main]")
        pilot.see_it_through(stage)
