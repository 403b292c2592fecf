import time

import pytest


@pytest.fixture(autouse=True)
def utc():
    """The screen shows local time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()
