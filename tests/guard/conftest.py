import pytest

from tests.guard.corpus import Bench


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
