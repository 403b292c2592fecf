"""Requests and alarms reach the boss's own services, here a server on loopback."""

import json
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.core.errors import OversightError
from oversight.notify.notices import Notice
from oversight.notify.sender import Outbox
from oversight.notify.services import Service
from oversight.store.journals import checkpoints
from tests.session import until


class Inbox:
    """Holds its port from the start, and refuses connections until it is `up`."""

    def __init__(self):
        self.messages = messages = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                messages.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
                self.send_response(200)
                self.end_headers()

            def log_message(self, *_):
                pass

        self.server = HTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server.server_bind()
        self.url = f"json://127.0.0.1:{self.server.server_port}/secret-token"

    def up(self):
        self.server.server_activate()
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def has(self, text):
        return any(text in message["message"] for message in self.messages)


@contextmanager
def an_inbox(home, more=""):
    inbox = Inbox()
    config = home / "config/oversight/config.toml"
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text(f'[notify]\nurls = ["{inbox.url}"]\ngap = 0\n{more}')
    with inbox.server:
        yield inbox
        if inbox.server.socket.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN):
            inbox.server.shutdown()


@contextmanager
def following(desk):
    stop, views = threading.Event(), []
    thread = threading.Thread(target=lambda: [views.append(view) for view in desk.follow(stop)])
    thread.start()
    try:
        until(lambda: views)
        yield views
    finally:
        stop.set()
        thread.join()


def test_a_request_arrives_though_the_service_was_down_and_the_desk_closed(office, home):
    office.start()
    with an_inbox(home) as inbox:
        office.ask(text="post the prices")
        with following(WorkspaceDesk(str(office.root))) as views:
            until(lambda: views[-1].alarms)
            (alarm,) = views[-1].alarms
            assert (alarm.kind, "secret-token" in alarm.message) == ("undelivered", False)
        inbox.up()
        with following(WorkspaceDesk(str(office.root))):
            until(lambda: inbox.has("post the prices"))
        with following(WorkspaceDesk(str(office.root))):
            office.ask(text="and the invoices")
            until(lambda: inbox.has("and the invoices"))
    assert [m["title"] for m in inbox.messages] == [
        "oversight shop-api: R1 needs you (external)"
    ] * 2


def test_details_can_be_kept_off_the_service(office, home):
    office.start()
    office.ask(text="hunter2")
    with an_inbox(home, "details = false") as inbox, following(WorkspaceDesk(str(office.root))):
        inbox.up()
        until(lambda: inbox.messages)
    assert "hunter2" not in json.dumps(inbox.messages)


def test_agents_text_mentions_and_links_nobody(home):
    with an_inbox(home) as inbox:
        inbox.up()
        Service(inbox.url).send([Notice("t", "<!channel> @everyone [yes](http://x.example)")])
    assert not set("<@[") & set(inbox.messages[0]["message"])


def test_doctor_checks_the_addresses_and_sends_a_test(office, home):
    with an_inbox(home) as inbox:
        assert office.cli("doctor", "--notify").code == 1
        inbox.up()
        office.ok("doctor")
        assert inbox.messages == []
        office.ok("doctor", "--notify")
        assert len(inbox.messages) == 1
    (home / "config/oversight/config.toml").write_text('[notify]\nurls = ["slak://secret"]')
    result = office.cli("doctor")
    assert (result.code, "slak://" in result.out, "secret" in result.out) == (1, True, False)


def test_a_workspace_cannot_name_a_service(office):
    office.write(".oversight/config.toml", '[notify]\nurls = ["json://127.0.0.1:9/"]')
    result = office.cli("status")
    assert (result.code, "notify.urls" in result.err) == (1, True)


@pytest.mark.parametrize("is_from_the_first_release", [False, True])
def test_nothing_is_sent_again_after_an_upgrade(tmp_path, monkeypatch, is_from_the_first_release):
    path, sent = str(tmp_path / "outbox"), []
    present = {key: Notice("t", key, True) for key in ("old", "new")}
    if is_from_the_first_release:
        checkpoints.save_checkpoint(path, "outbox-1", {"at": 1000, "notices": {"old": [1000, 1]}})
    else:
        Outbox(path, list, 0, 0).deliver({"old": present["old"]}, 1000)
    monkeypatch.setattr(checkpoints, "__version__", "99.0")
    Outbox(path, sent.extend, 0, 0).deliver(present, 2000)
    assert sent == [present["new"]]


class TestPace:
    @pytest.fixture
    def play(self, tmp_path):
        """Looks once a second; `present` gives the keys on the desk at each."""

        def play(seconds, present, is_down=lambda now: False):
            tries = []

            def send(notices):
                tries.append((now - 1000, [notice.body for notice in notices]))
                if is_down(now - 1000):
                    raise OversightError("down")

            outbox = Outbox(str(tmp_path / "outbox"), send, gap=30, remind=600)
            for now in range(1000, 1000 + seconds):
                keys = present(now - 1000)
                outbox.deliver({key: Notice("t", key, key != "alarm") for key in keys}, now)
            return tries

        return play

    def test_a_burst_is_gathered(self, play):
        tries = play(100, lambda now: [f"r{number}" for number in range(min(now + 1, 50))])
        assert [(at, len(keys)) for at, keys in tries] == [(0, 1), (30, 30), (60, 19)]

    def test_reminders_slow_down_and_alarms_have_none(self, play):
        tries = play(5000, lambda now: ["request", "alarm"])
        assert [at for at, _ in tries] == [0, 600, 1800, 4200]
        assert [keys for _, keys in tries[:2]] == [["request", "alarm"], ["request"]]

    def test_an_alarm_that_comes_back_is_sent_again(self, play):
        assert len(play(300, lambda now: [] if 100 < now < 200 else ["alarm"])) == 2

    def test_retries_back_off_and_stop_once_answered(self, play):
        tries = play(500, lambda now: ["request"] * (now < 40), lambda now: True)
        assert [at for at, _ in tries] == [0, 1, 3, 7, 15, 31]
