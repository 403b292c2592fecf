"""Markdown files that we keep among the user's own, and can tell from anybody else's.

The last line names the run, with a digest of the rest. A file that somebody has edited no longer
matches it, and from then on is theirs.
"""

import os
from contextlib import suppress
from hashlib import sha256

from oversight.store.files import naming, read_bytes, replacing

_LARGEST = 16 * 1024 * 1024
_OPENING, _CLOSING = b"<!-- rendered by oversight: ", b" -->\n"


def _sealed(body: bytes, owner: bytes) -> bytes:
    digest = sha256(body + owner).hexdigest()[:16].encode()
    return body + _OPENING + owner + b" " + digest + _CLOSING


def renderer_of(path: str) -> str | None:
    """The run that wrote this file, if it is still as that run left it."""
    with suppress(OSError):
        content = read_bytes(path, _LARGEST)
        body, _, last = content.rpartition(_OPENING)
        owner = last.partition(b" ")[0]
        if content == _sealed(body, owner) and not os.path.islink(path):
            return owner.decode(errors="replace")
    return None


def write_rendered(folder: str, names: list[str], owner: str, text: str) -> str | None:
    """Write to the first of `names` that is ours, else to the first that is free, and say which."""
    content = _sealed(text.encode(errors="backslashreplace") + b"\n", owner.encode())
    paths = [os.path.join(folder, name) for name in names]
    with naming(paths[0], "write"):
        for path in paths:
            if renderer_of(path) == owner:
                if read_bytes(path, _LARGEST) != content:
                    name = f".{os.urandom(4).hex()}.{os.path.basename(path)}"
                    with replacing(path, name) as draft, open(draft, "xb") as file:
                        file.write(content)
                return path
        os.makedirs(folder, exist_ok=True)
        for path in paths:
            with suppress(FileExistsError), open(path, "xb") as file:
                file.write(content)
                return path
    return None
