import os

import pytest

from tests.golden.stored import SCRATCH, scratch


@pytest.fixture
def same_place():
    """Where the sets were recorded, with the environment of their user."""
    if os.path.realpath(SCRATCH) != str(SCRATCH):
        pytest.skip(f"{SCRATCH} is behind a link here, so it is another place")
    with scratch() as folder:
        yield folder
