"""Checks that the executor is not to read: packed when the contract is pinned, kept among the
run's private files, and unpacked only while one of them runs."""

import io
import os
import re
import shlex
import shutil
import tempfile
import zipfile
from contextlib import suppress
from hashlib import sha256

from oversight.core.errors import OversightError
from oversight.engine.hook.calls import private_paths
from oversight.features.harness.attachments import Attachments
from oversight.features.harness.rules.shapes import Hidden
from oversight.i18n.message import msg
from oversight.store.files import naming, read_bytes, read_short, write_whole
from oversight.store.git import ask_git

MOST_FILES = 200
LARGEST = 8 * 1024 * 1024

_SUFFIX = "zip"


def command_of(hidden: Hidden, path: str) -> str:
    """`path`, where the check is now, follows `run` unless that has its old path or {file}."""
    old = rf"(?<![^\s='\"])(?:\./)?{re.escape(hidden['file'])}(?![^\s/:;&|)'\"])"
    if not re.search("[./]", hidden["file"]):  # a bare word may be a target, as in `npm test`
        old += "(?=/)"
    command, count = re.subn(
        rf"{old}|(?<!\$)\{{file\}}", lambda _: shlex.quote(path), hidden["run"]
    )
    return command if count else f"{command} {shlex.quote(path)}".lstrip()


def is_inside(hidden: Hidden) -> bool:
    return not os.path.isabs(hidden["file"])


def _files(path: str) -> list[str]:
    found = [] if os.path.isdir(path) else [path]
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if name not in ("__pycache__", ".pytest_cache")]
        links = (name for name in folders if os.path.islink(os.path.join(folder, name)))
        found += (os.path.join(folder, name) for name in (*names, *links))
        if len(found) > MOST_FILES:
            raise OversightError(msg("{0}: a hidden check has at most {1} files", path, MOST_FILES))
    return sorted(found)


def packed(root: str, hidden: Hidden) -> bytes:
    """Compressed, so that a search of the workspace shows none of it."""
    path, is_private = os.path.join(root, hidden["file"]), private_paths(root)
    if is_inside(hidden) and ask_git(root, "log", "--all", "-1", "--", f":(literal){path}"):
        raise OversightError(
            msg("{0} is in git's history, where the executor can read it. Use another file.", path)
        )
    buffer, room = io.BytesIO(), LARGEST
    with zipfile.ZipFile(buffer, "w") as archive:
        for file in _files(path):
            if os.path.islink(file) or is_private(file):
                raise OversightError(msg("{0}: a hidden check holds no link or secret", file))
            with naming(file, "read"):
                content = read_bytes(file, LARGEST)
            if (room := room - len(content)) < 0:
                why = msg("{0}: a hidden check has at most {1} bytes", path, f"{LARGEST:,}")
                raise OversightError(why)
            if not hidden["run"] and not (file == path and content.startswith(b"#!")):
                raise OversightError(
                    msg(
                        "{0} has no #! line, so say how it is run: {1}",
                        path,
                        f'hidden = [{{ file = "{hidden["file"]}", run = "COMMAND" }}]',
                    )
                )
            entry = zipfile.ZipInfo(os.path.relpath(file, os.path.dirname(path)))
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
        if not archive.namelist():
            raise OversightError(msg("{0} is empty", path))
    return buffer.getvalue()


def keep(root: str, private: Attachments, hidden: Hidden) -> Hidden:
    """Takes it out of the workspace. A second try, after a kill, finds the first one's copy."""
    path = os.path.join(root, hidden["file"])
    pointer = os.path.join(
        private.folder, f"{sha256(os.fsencode(hidden['file'])).hexdigest()}.kept"
    )
    if not os.path.lexists(path) and private.get(digest := read_short(pointer), _SUFFIX):
        return hidden | {"digest": digest}
    digest = private.put(packed(root, hidden), _SUFFIX)
    with naming(pointer, "write"):
        write_whole(pointer, digest.encode())
    if is_inside(hidden):
        with naming(path, "remove"):
            if os.path.isdir(path):
                shutil.rmtree(path)
            with suppress(FileNotFoundError):
                os.unlink(path)
    return hidden | {"digest": digest}


def kept_at(private: Attachments, hidden: Hidden) -> str:
    return f"{private.folder}/{hidden['digest']}.{_SUFFIX}"


def unpack(private: Attachments, hidden: Hidden, folder: str) -> str:
    """Where the check now is."""
    if (content := private.get(hidden["digest"], _SUFFIX)) is None:
        raise OversightError(
            msg(
                "{0}, a hidden check, is gone or was edited. Put it back, or tell the boss.",
                kept_at(private, hidden),
            )
        )
    folder = os.path.join(folder, "checks")
    with zipfile.ZipFile(io.BytesIO(content)) as archive, naming(folder, "write"):
        for name in archive.namelist():
            os.chmod(archive.extract(name, folder), 0o700)
    return os.path.join(folder, os.path.basename(hidden["file"]))


def put_back(root: str, private: Attachments, hidden: Hidden) -> None:
    """Undoes `keep`, for a contract that is not pinned after all."""
    if not os.path.lexists(path := os.path.join(root, hidden["file"])):
        with tempfile.TemporaryDirectory() as folder, naming(path, "write"):
            shutil.move(unpack(private, hidden, folder), path)
