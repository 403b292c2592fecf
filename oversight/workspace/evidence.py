"""Files given as evidence: pinning them, and reading them for the boss."""

import hashlib
import os

from oversight.core.errors import OversightError
from oversight.core.events import Data
from oversight.store.files import naming, reader

LARGEST_SHOWN = 256 * 1024
LARGEST_EVIDENCE = 1024**3


def _inside(root: str, path: str) -> str:
    """The real path of a file, which neither `..` nor a link may lead out of the workspace."""
    real = os.path.realpath(path) if "\0" not in path else "/"
    if os.path.commonpath((root, real)) != root:
        raise OversightError(f"{path} is outside the workspace {root}")
    return real


def _digest(path: str) -> str:
    with naming(path, "read"), reader(path) as file:
        if os.fstat(file.fileno()).st_size > LARGEST_EVIDENCE:
            raise OversightError(f"{path} is larger than 1 GiB. Give a summary of it instead.")
        return hashlib.file_digest(file, "sha256").hexdigest()


def pin(root: str, path: str) -> Data:
    real = _inside(root, path)
    return {"path": os.path.relpath(real, root), "sha256": _digest(real)}


def read_evidence(root: str, path: str, pinned: str | None) -> tuple[str, str]:
    """The file's text, and a remark on whatever the reader should know about it."""
    real = _inside(root, os.path.join(root, path))
    with naming(real, "read"), reader(real) as file:
        content = file.read(LARGEST_SHOWN + 1)
    remarks = []
    if pinned and _digest(real) != pinned:
        remarks.append("changed since it was given")
    if b"\0" in content:
        content = b""
        remarks.append("not a text file")
    elif len(content) > LARGEST_SHOWN:
        remarks.append(f"first {LARGEST_SHOWN // 1024} KB")
    return content[:LARGEST_SHOWN].decode("utf-8-sig", "replace"), "; ".join(remarks)
