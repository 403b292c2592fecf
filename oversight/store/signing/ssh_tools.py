"""Signs and verifies through OpenSSH's own programs, for the keys that people already have."""

import os
import subprocess
import tempfile
from collections.abc import Sequence

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.i18n.text import visible
from oversight.store.files import naming
from oversight.store.signing.sshsig import NAMESPACE

_TIMEOUT = 10.0


def _run(
    command: Sequence[str], given: bytes = b"", timeout: float = _TIMEOUT, keep: Sequence[int] = ()
) -> subprocess.CompletedProcess[bytes]:
    """With no terminal and no dialog, a passphrase is read from `given` or not at all."""
    environment = os.environ | {"SSH_ASKPASS_REQUIRE": "never", "LC_ALL": "C"}
    try:
        return subprocess.run(
            command,
            input=given,
            capture_output=True,
            env=environment | _live_agent(),
            timeout=timeout,
            start_new_session=True,
            pass_fds=keep,
        )
    except FileNotFoundError:
        raise OversightError(
            msg("This key needs {0}, which is not on the PATH", command[0])
        ) from None
    except subprocess.TimeoutExpired:
        raise OversightError(
            msg("{0} gave no answer in {1} seconds", command[0], f"{timeout:g}")
        ) from None


def _live_agent() -> dict[str, str]:
    """A new ssh link has a new socket, which tmux knows and its old windows do not."""
    if "TMUX" not in os.environ or os.path.exists(os.environ.get("SSH_AUTH_SOCK", "")):
        return {}
    try:
        said = subprocess.check_output(
            ["tmux", "show-environment", "SSH_AUTH_SOCK"], stderr=subprocess.DEVNULL, timeout=1
        )
    except (OSError, subprocess.SubprocessError):
        return {}
    name, is_set, value = os.fsdecode(said).strip().partition("=")
    return {name: value} if is_set else {}


def _error_line(result: subprocess.CompletedProcess[bytes]) -> str:
    lines = result.stderr.decode(errors="replace").strip().splitlines()
    return visible(lines[-1]) if lines else msg("status {0}", result.returncode)


def agent_keys() -> list[str]:
    """The public keys that ssh-agent holds, each with its comment. None without an agent."""
    result = _run(["ssh-add", "-L"])
    return [] if result.returncode else result.stdout.decode(errors="replace").splitlines()


def public_half(file: str, passphrase: str | None) -> str | None:
    """The public key of a private one; None if the passphrase does not open it."""
    result = _run(["ssh-keygen", "-y", "-f", file], os.fsencode(passphrase or "") + b"\n")
    if result.returncode and b"passphrase" not in result.stderr:
        raise OversightError(msg("{0} is not a usable private key: {1}", file, _error_line(result)))
    return None if result.returncode else result.stdout.decode(errors="replace").strip()


def sign(
    message: bytes, public: str, file: str | None, passphrase: str | None, timeout: float
) -> str:
    """With the private key in `file`, or else with ssh-agent's."""
    with naming(msg("a temporary file"), "write"), tempfile.TemporaryDirectory() as folder:
        for name, content in (("message", message), ("key.pub", f"{public}\n".encode())):
            with open(os.open(f"{folder}/{name}", os.O_WRONLY | os.O_CREAT, 0o600), "wb") as out:
                out.write(content)
        key = file or f"{folder}/key.pub"
        command = ["ssh-keygen", "-Y", "sign", "-n", NAMESPACE, "-f", key, f"{folder}/message"]
        result = _run(command, os.fsencode(passphrase or "") + b"\n", timeout)
        if result.returncode and file:
            why = msg("ssh-keygen could not sign with {0}: {1}", file, _error_line(result))
            raise OversightError(why)
        if result.returncode:
            why = msg(
                "ssh-agent did not sign: it refused, is out of reach, or no longer holds your "
                "key. `ssh-add -l` shows which."
            )
            raise OversightError(why)
        with open(f"{folder}/message.sig") as signature:
            return signature.read()


def is_valid(message: bytes, armored: str) -> bool:
    """Whether the key inside the signature made it. Needs no file, as hooks may have none."""
    source, sink = os.pipe()
    with open(source, "rb"):
        with open(sink, "w") as pipe:
            pipe.write(armored)
        command = ["ssh-keygen", "-Y", "check-novalidate", "-n", NAMESPACE]
        return _run([*command, "-s", f"/dev/fd/{source}"], message, keep=[source]).returncode == 0
