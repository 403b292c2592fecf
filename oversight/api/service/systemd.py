"""The service as a systemd user unit."""

import os
import re

from oversight.api.service.manager import Job, ask, must
from oversight.guard.rules.paths import SERVICE_NAMES
from oversight.i18n.message import msg
from oversight.store.files import naming, remove_file, write_whole
from oversight.store.folders import config_folder

_UNIT = SERVICE_NAMES[0]
_SYSTEMCTL = ("systemctl", "--user")
# It has no sandbox, since it may answer only those hooks that are confined just as it is.
_TEMPLATE = """\
# Written by `oversight service install`. Put your own changes in: systemctl --user edit oversight
[Unit]
Description=oversight: holds guarded calls and sends notifications
StartLimitIntervalSec=0

[Service]
ExecStart={command}
{variables}
Restart=always
RestartSec=2
# Its helpers end by themselves, once they have answered the calls that are under way.
KillMode=process
OOMPolicy=continue
SyslogIdentifier=oversight

[Install]
WantedBy=default.target
"""


def unit_text(job: Job) -> str:
    words = job.words
    if re.search(r"""["'\\$*?\[]""", words[0]):  # which systemd takes only in an argument
        words = ["/bin/sh", "-c", 'exec "$@"', "sh", *words]
    return _TEMPLATE.format(
        command=" ".join(_quoted(word).replace("$", "$$") for word in words),
        variables="\n".join("Environment=" + _quoted(f"{n}={v}") for n, v in job.variables.items()),
    )


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w/.:=-]+", word, re.ASCII):
        return word
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


class Systemd:
    name = "systemd"
    logs = "journalctl --user-unit oversight"

    def __init__(self) -> None:
        self.path = os.path.join(os.path.dirname(config_folder()), "systemd", "user", _UNIT)

    @staticmethod
    def is_there() -> bool:
        """A container often has the program, and no manager for it to talk to."""
        return not ask(*_SYSTEMCTL, "show-environment").returncode

    def install(self, job: Job) -> None:
        with naming(self.path, "write"):
            write_whole(self.path, unit_text(job).encode())
        # By its path, since the manager's XDG_CONFIG_HOME need not be this shell's.
        must(*_SYSTEMCTL, "enable", "--force", self.path)
        must(*_SYSTEMCTL, "daemon-reload")
        must(*_SYSTEMCTL, "restart", _UNIT)
        if self.logout_warning():
            ask("loginctl", "--no-ask-password", "enable-linger", str(os.getuid()))

    def uninstall(self) -> None:
        if ask(*_SYSTEMCTL, "stop", _UNIT).returncode and self.is_running():
            must(*_SYSTEMCTL, "stop", _UNIT)
        ask(*_SYSTEMCTL, "disable", _UNIT)  # which fails if it was never enabled
        remove_file(self.path)
        ask(*_SYSTEMCTL, "daemon-reload")

    def is_running(self) -> bool:
        return not ask(*_SYSTEMCTL, "is-active", _UNIT).returncode

    def logout_warning(self) -> str:
        user = str(os.getuid())
        if ask("loginctl", "show-user", user, "--property=Linger").stdout.strip().endswith("yes"):
            return ""
        return msg(
            "It will stop when you log out. To keep it running: {0}",
            f"sudo loginctl enable-linger {user}",
        )
