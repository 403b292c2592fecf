"""SHA-256 without starting OpenSSL, which would be a twentieth of a hook's work.

The standard library's `random` avoids it in the same way.
"""

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hashlib import _Hash

_BUILT_IN = "_sha256" if sys.version_info < (3, 12) else "_sha2"
_bytes_left = 128 * 1024  # past this, OpenSSL's greater speed pays for its start


@cache
def _constructor(module: str) -> Callable[[bytes], Any]:
    try:
        constructor: Callable[[bytes], Any] = import_module(module).sha256
    except ImportError:
        return _constructor("hashlib")
    return constructor


def sha256(data: bytes) -> "_Hash":
    global _bytes_left
    _bytes_left -= len(data)
    digest: _Hash = _constructor(_BUILT_IN if _bytes_left > 0 else "hashlib")(data)
    return digest
