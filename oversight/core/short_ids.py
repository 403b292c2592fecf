"""A session's id cut short, as git does a commit's."""

import re
from collections.abc import Iterable
from functools import lru_cache

SESSION_ID = r"([a-z]+-[0-9a-f]{4})[0-9a-f]{6}"


@lru_cache(maxsize=1024)
def short_id(run_id: str) -> str:
    """Any other id stays whole."""
    match = re.fullmatch(SESSION_ID, run_id)
    return match[1] if match else run_id


def whole_id(typed: str, ids: Iterable[str]) -> str:
    """The one id that is shown as `typed`, or else `typed` itself."""
    found = {each for each in ids if short_id(each) == typed.lower()}
    return found.pop() if len(found) == 1 else typed
