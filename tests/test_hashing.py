import hashlib

import pytest

from oversight.core import hashing


@pytest.mark.parametrize("built_in", [hashing._BUILT_IN, "a_module_that_this_python_lacks"])
def test_the_digest_is_the_same_before_and_after_the_switch_to_openssl(monkeypatch, built_in):
    monkeypatch.setattr(hashing, "_BUILT_IN", built_in)
    monkeypatch.setattr(hashing, "_bytes_left", 100)
    for data in (b"", b"a" * 99, b"b" * 1000):
        assert hashing.sha256(data).hexdigest() == hashlib.sha256(data).hexdigest()
