"""`J`, against real tmux servers on sockets of the test's own."""

import base64
import os
import shlex
import shutil
import subprocess
import tempfile
from contextlib import ExitStack

import pytest

from oversight.api.go_there import go_there
from oversight.api.model import OversightError
from oversight.api.workspaces import desk_at, desk_for
from oversight.store.processes import process_name
from oversight.views.whereabouts import Whereabouts
from tests.session import Session, until
from tests.support import OVERSIGHT, Office
from tests.ui.driver import Boss, QuietDesk
from tests.ui.terminal import Terminal

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")


class Server:
    def __init__(self, socket):
        self.socket = socket
        self.first, self.pid = self.pane("new-session", "-s", "first")

    def __call__(self, *words):
        command = ["tmux", "-f", "/dev/null", "-S", self.socket, *words]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()

    def pane(self, *how):
        said = self(*how, "-d", "-P", "-F", "#{pane_id} #{pane_pid}", "echo in-the-pane; cat")
        return said.split()

    def on_show(self):
        return self("list-clients", "-F", "#{pane_id}")


@pytest.fixture
def servers():
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())  # a socket's path is short

        def start(name, *, attached=False):
            server = Server(f"{folder}/{name}")
            stack.callback(server, "kill-server")
            if attached:
                stack.enter_context(Terminal(["tmux", "-S", server.socket, "attach"]))
                until(server.on_show)
            return server

        yield start


@pytest.fixture
def desk_server(servers, monkeypatch):
    server = servers("desk", attached=True)
    monkeypatch.setenv("TMUX", f"{server.socket},1,0")
    monkeypatch.setenv("TMUX_PANE", server.first)
    return server


@pytest.fixture
def claude(tmp_path, monkeypatch):
    """A stand-in for the client, which notes how it was started, and fails."""
    (tmp_path / "bin").mkdir()
    program, log = tmp_path / "bin" / "claude", tmp_path / "started"
    program.write_text(f'#!/bin/sh\nprintf "%s\\n" "$(pwd -P)" "$@" > {log}\nexit 1\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    return log


def session_in(office, server, pid, name="s1"):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMUX", f"{server.socket},1,0")
        patch.setattr("oversight.engine.hook.recorder.calling_process", lambda: int(pid))
        return Session(office, name)


def where(session, desk=None):
    desk = desk or desk_at(str(session.office.root))
    return desk.whereabouts(next(r for r in desk.view().runs if r.id == session.run), None)


@pytest.mark.parametrize("how", [["split-window"], ["new-window"], ["new-session", "-s", "b"]])
def test_it_jumps_within_the_dashboards_own_server(office, desk_server, how):
    pane, pid = desk_server.pane(*how)
    go_there(where(session_in(office, desk_server, pid)))
    assert desk_server.on_show() == pane


@pytest.mark.parametrize("name", ["other", "a,b #{pid};"])
def test_another_server_opens_in_a_new_window(office, desk_server, servers, name):
    other = servers(name)
    pane, pid = other.pane("new-window")
    go_there(where(session_in(office, other, pid)))
    assert until(other.on_show) == pane
    assert desk_server.on_show() != desk_server.first


def test_outside_tmux_the_dashboard_lends_its_terminal_and_comes_back(tmp_path, servers):
    office, server = Office(tmp_path / "lone"), servers("agents")
    session_in(office, server, server.pid)
    with Terminal([*OVERSIGHT, "-C", str(office.root)]) as terminal:
        terminal.until(lambda: "Fix the login" in terminal.text)
        terminal.send("J")
        terminal.until(lambda: "in-the-pane" in terminal.text)
        server("detach-client", "-s", "first")
        terminal.until(lambda: "Back from tmux." in terminal.text)
    assert server("capture-pane", "-p") == "in-the-pane"


def test_a_process_that_no_pane_holds_is_named(office, desk_server):
    with pytest.raises(OversightError, match=f"No tmux pane holds it. It is process {os.getpid()}"):
        go_there(where(session_in(office, desk_server, os.getpid())))


def test_a_process_of_another_namespace_is_not_taken_for_ours(desk_server):
    process = process_name(int(desk_server.pid)) + "1"
    with pytest.raises(OversightError, match="cannot be seen"):
        go_there(Whereabouts("codex", "s1", True, process, "/", desk_server.socket))


def test_a_dead_session_resumes_in_its_folder_however_that_is_named(tmp_path, claude, desk_server):
    office = Office(tmp_path / "-a #(touch x) #{pid} $(touch y) ';")
    pane, pid = desk_server.pane("new-window")
    session = session_in(office, desk_server, pid)
    desk_server("respawn-pane", "-k", "-t", pane)
    until(lambda: not where(session).is_live)
    go_there(where(session, desk_for(None, [str(office.root), str(Office(tmp_path / "b").root)])))
    until(lambda: "It failed." in desk_server("capture-pane", "-p", "-t", desk_server.on_show()))
    assert claude.read_text().splitlines() == [str(office.root), "--resume", "s1"]
    assert not [*tmp_path.rglob("[xy]")]


@pytest.mark.parametrize("name", ["--bare", "a;", "a b", "$(id)", "#(id)", "a\n", "a\x1b[201~"])
def test_an_odd_id_becomes_no_command(name):
    with pytest.raises(OversightError, match="not safe"):
        go_there(Whereabouts("claude-code", name, False, "", "/", ""))


def test_a_served_session_opens_even_while_it_lives():
    went = go_there(Whereabouts("openclaw", "agent:main:main#1", True, "", "/", ""))
    assert went.copy == "cd / && openclaw tui --session agent:main:main"


def test_without_tmux_the_command_is_copied_and_shown(tmp_path):
    office = Office(tmp_path / "lone")
    Session(office).send("SessionEnd", reason="exit")
    with Terminal([*OVERSIGHT, "-C", str(office.root)], (200, 30)) as terminal:
        terminal.until(lambda: "Fix the login" in terminal.text)
        terminal.send("J")
        command, output = f"cd {shlex.quote(str(office.root))} && claude --resume s1", bytearray()
        until(lambda: output.extend(terminal.read(0.05)) or command.encode() in output)
    assert b"\x1b]52;c;" + base64.b64encode(command.encode()) in output


def test_the_key_says_why_it_cannot_and_typing_does_not_press_it(office):
    async def journey(boss):
        await boss.types("Just", then="escape")
        assert "No session" not in boss.screen
        await boss.wait(10)
        await boss.press("go_there")
        assert "No session has worked in R1." in boss.screen

    Boss(QuietDesk(str(office.root))).plays(journey)
