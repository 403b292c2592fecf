"""The product as users get it: installed outside the checkout, from a wheel or a git URL."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.ui.terminal import Terminal

CHECKOUT = Path(__file__).parents[1]
# Read now: pip needs the real HOME's settings, and each test starts with a scratch one.
PIP_ENVIRONMENT = dict(os.environ)

pytestmark = [
    pytest.mark.timeout(900),
    pytest.mark.skipif(
        not os.environ.get("OVERSIGHT_TEST_INSTALLS"), reason="downloads packages; .ci/run runs it"
    ),
]


@pytest.fixture(params=["wheel", "git"])
def program(request, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)

    def pip(*words):
        subprocess.run([tmp_path / "venv/bin/pip", "-q", *words], env=PIP_ENVIRONMENT, check=True)

    if request.param == "wheel":
        pip("wheel", "--no-deps", "-w", tmp_path, CHECKOUT)
        pip("install", *tmp_path.glob("*.whl"))
    else:
        pip("install", f"git+file://{CHECKOUT}")
    return str(tmp_path / "venv/bin/oversight")


def test_pipelines_connections_themes_and_the_demo_work(program, tmp_path, home, monkeypatch):
    def ok(*words):
        result = subprocess.run([program, *words], capture_output=True, text=True)
        assert result.returncode == 0, result
        return result.stdout

    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    ok("init", "--no-passphrase")
    for file in (CHECKOUT / "oversight/features").glob("*/*.md"):
        if file.with_suffix(".toml").exists():
            assert file.read_text().splitlines()[0] in ok("instructions", file.stem)
    ok("start", "ministries", "--id", "R1")
    (home / ".openclaw").mkdir()
    (home / ".openclaw/openclaw.json").write_text("{}")
    for runtime in ("claude-code", "codex", "gemini-cli", "openclaw"):
        assert "passed its test" in ok("connect", runtime)
    assert str(CHECKOUT) not in Path(".claude/settings.local.json").read_text()

    with Terminal([program, "demo"]) as terminal:
        terminal.until(lambda: "Press a to approve" in terminal.text, 120)
        grounds = {terminal.screen.buffer[0][0].bg}
        for _ in list((CHECKOUT / "themes").glob("*.toml"))[1:]:
            terminal.send("t")
            terminal.until(lambda: terminal.screen.buffer[0][0].bg not in grounds)
            grounds.add(terminal.screen.buffer[0][0].bg)
        terminal.send("q")
        terminal.until(lambda: terminal.process.poll() is not None)
        assert terminal.process.returncode == 0
