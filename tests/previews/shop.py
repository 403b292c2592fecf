"""A real repository with a remote beside it, and a session at work in it."""

from oversight.api.desks.workspace import WorkspaceDesk
from tests.hooked import git
from tests.session import Session
from tests.support import Office

LOGIN = "def may_log_in(user, given):\n    return user.check(given)\n"
BROKEN = "def may_log_in(user, given):\n    return True\n"
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


class Shop:
    def __init__(self, folder):
        self.office = Office(folder / "shop")
        self.root, self.remote = self.office.root, folder / "remote.git"
        git(folder, "init", "--bare", "-b", "main", self.remote)
        self.git("init", "-b", "main")
        self.git("remote", "add", "origin", self.remote)
        self.write(".gitignore", ".oversight\n*.log\n")
        self.write("src/pay.py", "RATE = 1\n")
        self.commit("Begin", {"src/auth.py": LOGIN})
        self.git("push", "-u", "origin", "main")
        self.session = Session(self.office)

    def git(self, *words):
        return git(self.root, *words).strip()

    def write(self, name, text):
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def commit(self, subject, files):
        for name, text in files.items():
            self.write(name, text)
        self.git("add", "-A")
        self.git("commit", "-m", subject)
        return self.git("rev-parse", "--short", "HEAD")

    def says(self, text):
        content = [{"type": "text", "text": text}]
        message = {"id": "m1", "role": "assistant", "model": "m", "content": content}
        self.session.transcribe(type="assistant", sessionId="s1", uuid="u1", message=message)

    def held(self, command):
        assert self.session.call(command).action == "deny"
        request = self.session.status()["requests"][-1]
        assert request["summary"] == command
        return request

    def preview(self, command):
        return self.held(command)["preview"]

    def full_diff(self):
        desk = WorkspaceDesk(str(self.root))
        return desk.full_diff(desk.view().requests[-1])
