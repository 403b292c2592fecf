"""Servers come and go with their desks and their code, and no call is the worse for it."""

import random
import shutil
import signal
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress

import psutil
import pytest

from oversight.api.desks.merged import MergedDesk
from oversight.api.warm import wire
from tests.session import Session, until
from tests.support import OVERSIGHT, Office
from tests.ui.terminal import Terminal
from tests.warm.serving import Install, is_gone, own_server_folder, server_of, workers_of

AGENTS = 16
FORBIDDEN = "rm -rf .oversight"
STRICTER = "def judge(call, setting): return Verdict('deny', None, 'The new release says no.')"


@pytest.fixture
def copy(tmp_path):
    return Install(tmp_path / "venv")


def test_a_second_watch_takes_over_even_where_the_path_is_long(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ("long" * 30)))
    office, install = Office(tmp_path / "shop"), Install()
    session = Session(office)
    assert install.start(session, "ls").outcome == ("pass", "cold")
    with install.watch(office) as first, install.watch(office) as second:
        server = server_of(first)
        assert server_of(second) is None
        assert install.start(session, "ls").outcome == ("pass", "warm")
        first.kill()
        until(lambda: is_gone(server))
        until(install.is_served, 120)
        family = [server_of(second), *server_of(second).children()]
        assert install.start(session, "ls").outcome == ("pass", "warm")
    until(lambda: all(map(is_gone, family)))
    assert install.start(session, "ls", patience=None).outcome == ("pass", "cold")


def test_a_stopped_server_is_done_without_and_a_killed_one_replaced(office):
    install, session = Install(), Session(office)
    with install.watch(office) as watch:
        server = server_of(watch)
        family = [server, *until(server.children)]
        send(family, signal.SIGSTOP)
        try:
            hooks = [
                install.start(session, command, patience=None) for command in ("ls", FORBIDDEN)
            ]
            assert [hook.outcome for hook in hooks] == [("pass", "cold"), ("deny", "cold")]
        finally:
            send(family, signal.SIGCONT)
        assert install.start(session, "ls").outcome == ("pass", "warm")
        assert sorted(calls_in(session).values()) == [1, 1, 1]
        server.kill()
        until(lambda: server_of(watch) not in (server, None) and install.is_served(), 120)
        shutil.rmtree(own_server_folder())
        until(install.is_served, 120)


def test_old_code_answers_no_call_after_an_upgrade_and_the_service_restarts(office, copy, tmp_path):
    session, mark = Session(office), tmp_path / "restarted"
    with copy.watch(office, "--everywhere") as watch:
        assert copy.start(session, "ls").outcome == ("pass", "warm")
        copy.append("guard/judge.py", STRICTER)
        assert "The new release" in copy.start(session, "ls").finish().message
        copy.append(
            "cli/watch.py", f"open({str(mark)!r}, 'a').write(f'{{__import__(\"os\").getpid()}} ')"
        )
        until(lambda: mark.exists() and str(watch.pid) in mark.read_text().split(), 120)
        until(lambda: copy.start(session, "ls").outcome == ("deny", "warm"), 120)


def test_the_look_for_upgrades_ends_with_the_watch(office, monkeypatch):
    looking = []

    def follow(desk, stop):
        looking.extend(thread for thread in threading.enumerate() if thread.name == "upgrades")
        return ()

    monkeypatch.setattr(MergedDesk, "follow", follow)
    office.ok("watch", "--everywhere")
    [thread] = looking
    until(lambda: not thread.is_alive())


def test_a_dashboard_serves_too_and_leaves_no_socket(office):
    install = Install()
    with Terminal([*OVERSIGHT, "-C", str(office.root)]) as terminal:
        terminal.until(lambda: (own_server_folder() / wire.SOCKET).exists())
        assert install.start(Session(office), "ls").outcome == ("pass", "warm")
        terminal.send("\x03")
        terminal.until(lambda: terminal.process.poll() is not None)
    assert not (own_server_folder() / wire.SOCKET).exists()


def send(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def calls_in(session):
    events = session.office.events(session.run)
    return Counter(e["data"]["id"] for e in events if e["kind"] in ("call", "blocked"))


def pause(processes):
    send(processes, signal.SIGSTOP)
    time.sleep(0.4)
    send(processes, signal.SIGCONT)


FAULTS = {
    "kill the workers": lambda _, watch, family: send(family[1:], signal.SIGKILL),
    "kill the server": lambda _, watch, family: send(family[:1], signal.SIGKILL),
    "kill it all": lambda _, watch, family: send([watch, *family], signal.SIGKILL),
    "stop it all": lambda _, watch, family: pause([watch, *family]),
    "upgrade": lambda copy, *_: copy.append("engine/hook/gate.py", "# A later release."),
}


def test_faults_under_many_agents_let_nothing_through_lose_nothing_and_double_nothing(
    office, copy, request
):
    chance = random.Random(request.config.getoption("--fault-seed"))
    (office.root / ".oversight/config.toml").write_text('[requests]\nhold = "0.05s"\n')
    sessions = [Session(office, f"s{number}") for number in range(AGENTS // 4)]
    made = []  # each hook, with its session and command
    with ExitStack() as stack:
        watch = None
        for turn, fault in enumerate(chance.sample(list(FAULTS), len(FAULTS))):
            push = f"git push origin topic-{turn}"
            for session in sessions:
                session.call(push)
                (asked,) = (r for r in session.status()["requests"] if r["summary"] == push)
                office.ok("approve", asked["id"])
            if watch is None or watch.poll() is not None:
                watch = stack.enter_context(copy.watch(office))
            until(copy.is_served, 120)
            # Two agents of each session race for its one approval.
            calls = [(s, c) for s in sessions for c in (push, push, f"echo {turn}", FORBIDDEN)]
            chance.shuffle(calls)
            server, hooks, strikes_at = server_of(watch), [], chance.randrange(AGENTS // 2, AGENTS)
            for number, (session, command) in enumerate(calls):
                hooks.append(copy.start(session, command, patience=chance.choice([None, 60])))
                if number == strikes_at:
                    until(lambda s=server, h=hooks: workers_of(s) or have_ended(h), 120)
                    FAULTS[fault](copy, psutil.Process(watch.pid), [server, *server.children()])
            made += [(hook.finish(), *call) for hook, call in zip(hooks, calls, strict=True)]

    assert {hook.was_warm for hook, _, _ in made} == {True, False}
    for session in sessions:
        own = [(hook, command) for hook, whose, command in made if whose is session]
        events = office.events(session.run)
        let_through = {e["data"]["id"] for e in events if e["kind"] == "call"}
        for hook, command in own:
            if hook.action != "deny":
                assert (hook.action, command[:3]) in (("allow", "git"), ("pass", "ech"))
                assert hook.id in let_through
        allowed = Counter(command for hook, command in own if hook.action == "allow")
        spent = Counter(e["data"]["request"] for e in events if e["kind"] == "pickup")
        assert {*allowed.values(), *spent.values(), *calls_in(session).values()} == {1}
        assert len(allowed) <= len(spent)
    assert office.cli("check").code == 0


def have_ended(hooks):
    return all(hook.process.poll() is not None for hook in hooks)
