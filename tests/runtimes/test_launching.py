"""Unattended sessions, with a shell script for a client."""

import os
import subprocess
import time

import pytest

from oversight.core.errors import OversightError, Refusal
from oversight.runtimes import runtime_named
from oversight.runtimes.headless import HeadlessTask
from oversight.runtimes.launching.attempt import LONGEST_PROMPT, Attempt
from oversight.store.processes import is_running, process_name


@pytest.fixture
def attempt(office, tmp_path, monkeypatch):
    (tmp_path / "claude").write_text('#!/bin/sh\ncat > "heard-$OVERSIGHT_SUPERVISOR"\nsleep 600\n')
    (tmp_path / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    office.ok("start", "session", "--id", "R1")
    made = []

    def make(name, prompt="Go."):
        (tmp_path / name).mkdir(exist_ok=True)
        root, output = office.workspace().root, str(tmp_path / name / "output.txt")
        task = HeadlessTask(name, prompt, root, root, output)
        made.append(Attempt(office.workspace().run("R1"), "claude-code", task))
        return made[-1]

    yield make
    for each in made:
        each.end()


def _process(attempt):
    with open(attempt.task.record("process")) as file:
        return file.read()


def test_one_thread_follows_several_and_each_ends_by_itself(attempt, office):
    first, second, third = attempts = [attempt(name, f"--{name}") for name in "abc"]
    for each in attempts:
        heard = office.root / f"heard-{each.name}"
        while not (heard.exists() and heard.read_text() == each.task.prompt):
            assert each.poll()
            time.sleep(0.02)
    first.end()
    assert [each.poll() for each in attempts] == [False, True, True]
    assert [is_running(_process(each)) for each in attempts] == [False, True, True]
    office.ok("halt", "R1")
    for each in (second, third):
        with pytest.raises(Refusal, match="halted"):
            each.poll()
        assert not is_running(_process(each))


def test_recovery_ends_a_client_that_has_lost_even_its_watchdog(attempt):
    later = attempt("a")
    with subprocess.Popen(["sleep", "600"], start_new_session=True) as left:
        with open(later.task.record("process"), "w") as file:
            file.write(process_name(left.pid).replace(":", ":1", 1))
        later.recover()
        assert left.poll() is None  # another process, which only has the same number
        with open(later.task.record("process"), "w") as file:
            file.write(process_name(left.pid))
        later.recover()
        assert left.wait(60) < 0


def test_a_prompt_that_no_client_takes_is_refused(attempt, office):
    with pytest.raises(OversightError, match="4 MB at most"):
        attempt("a", "a" * (LONGEST_PROMPT + 1)).make()
    assert not [*office.root.glob("heard-*")]


@pytest.mark.parametrize("runtime", ["claude-code", "codex", "gemini-cli", "openclaw"])
def test_neither_a_prompt_nor_a_model_can_be_read_as_a_flag(runtime, tmp_path):
    root = str(tmp_path)
    task = HeadlessTask("a", "--yolo", root, root, f"{root}/out", may_write=True, model="--yolo")
    words = runtime_named(runtime).headless.arguments(task)
    assert [word for word in words if "yolo" in word] == ["--model=--yolo"]


@pytest.mark.parametrize(
    ("key", "run"),
    [
        ("agent:main:oversight-turn-1.pilot-001", "pilot-001"),
        ("agent:main:oversight-g1-ab12", None),
        ("agent:main:main", None),
        ("agent:main:slack:oversight-team.general", None),
    ],
)
def test_openclaws_session_key_names_its_run(key, run):
    payload = {"hook": "session_start", "where": {"session": f"{key}#7", "cwd": "/"}}
    assert runtime_named("openclaw").hooks.read(payload).run == run
