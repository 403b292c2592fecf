"""A real sshd on loopback, with scratch keys and settings."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

from tests.session import until
from tests.test_key_changes import new_key

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
CAN_SERVE = SSHD and (os.geteuid() or os.path.isdir("/run/sshd"))  # root's sshd needs that folder


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


@contextmanager
def sshd(folder, authorized_keys, env):
    """Gives its port. The file `hosts` in `folder` has its key, under the alias `server`."""
    (folder / "host").mkdir()
    host_key = new_key(folder / "host")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {
        "ListenAddress": f"127.0.0.1:{port}",
        "HostKey": host_key,
        "AuthorizedKeysFile": authorized_keys,
        "PidFile": "none",
        "SetEnv": " ".join(f"{name}={value}" for name, value in env.items()) + " LANG=C.UTF-8",
        **dict.fromkeys(("StrictModes", "UsePAM", "PasswordAuthentication", "PermitUserRC"), "no"),
    }
    (folder / "sshd_config").write_text("".join(f"{k} {v}\n" for k, v in settings.items()))
    (folder / "hosts").write_text(f"server {host_key.with_suffix('.pub').read_text()}")
    serve = [SSHD, "-D", "-E", folder / "sshd.log", "-f", folder / "sshd_config"]
    with subprocess.Popen(serve) as server:
        try:
            until(lambda: is_listening(port))
            yield port
        finally:
            server.terminate()
