"""decisions/N.json and N.json.sig: copies of what the journal holds, for ssh-keygen to verify.

Nothing is ever obeyed because of these files.
"""

import os
from collections.abc import Collection
from contextlib import suppress

from oversight.core.decisions import file_digest
from oversight.core.events import Data
from oversight.store.files import names_in, naming, read_bytes, write_whole


def decision_path(run_folder: str, number: int) -> str:
    return os.path.join(run_folder, "decisions", f"{number}.json")


def parts_of(run_folder: str, number: int, decision: Data) -> dict[str, str]:
    """Each file of a decision, with its content. An unsigned halt has no signature file."""
    path = decision_path(run_folder, number)
    parts = {path + ".sig": decision["signature"], path: decision["document"]}
    return {path: content for path, content in parts.items() if content}


def write_part(path: str, content: str) -> None:
    with naming(path, "write"):
        if os.path.lexists(path):
            # Somebody else's file, or one from lines that were lost: kept, under another name.
            os.rename(path, f"{path}.displaced-{os.urandom(3).hex()}")
        write_whole(path, content.encode(errors="backslashreplace"))


def is_signed_by(run_folder: str, number: int, keys: Collection[str]) -> bool:
    """Whether the signature file of that number names one of these keys."""
    if keys:
        from oversight.store.signing.sshsig import key_in, key_text

        with suppress(OSError, UnicodeDecodeError):
            signature = read_bytes(decision_path(run_folder, number) + ".sig", 1024 * 1024)
            return key_text(key_in(signature.decode()) or b"") in keys
    return False


def digest_at(path: str) -> str | None:
    with suppress(OSError, UnicodeDecodeError):
        return file_digest(read_bytes(path, 1024 * 1024).decode())
    return None


class DecisionFiles:
    """The digests of the files in one decisions folder, read again only when they change."""

    def __init__(self, run_folder: str) -> None:
        self.folder = os.path.join(run_folder, "decisions")
        self._read: dict[str, tuple[int, str | None]] = {}

    def digests(self, unread_to: int = 0) -> dict[str, str | None]:
        """The files of decisions up to `unread_to` are only listed."""
        known, self._read = self._read, {}
        for name in names_in(self.folder):
            if not name.endswith((".json", ".json.sig")) or name.startswith("."):
                continue
            if (stem := name.partition(".")[0]).isdecimal() and 0 < int(stem) <= unread_to:
                self._read[name] = (0, None)
            else:
                path = f"{self.folder}/{name}"
                with suppress(OSError):
                    changed = os.lstat(path).st_ctime_ns
                    is_same = name in known and known[name][0] == changed
                    self._read[name] = known[name] if is_same else (changed, digest_at(path))
        return {name: digest for name, (_, digest) in self._read.items()}
