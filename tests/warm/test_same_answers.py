"""Part of the hook's tests, again through a server. `pytest --warm` does so for all."""

from unittest import mock

import pytest

from oversight.api.warm.client import is_served
from tests.session import Session
from tests.test_held_calls import (  # noqa: F401
    session,
    test_a_halt_ends_the_wait,
    test_a_later_approval_is_passed_on_and_releases_one_identical_retry,
    test_a_watched_call_waits_for_the_answer,
    test_an_agent_whose_hook_was_killed_is_told_the_answer_when_it_resumes,
    test_an_ordinary_call_meets_no_objection_and_raises_no_request,
    test_the_wait_ends_in_a_no_when_its_time_is_up_or_the_boss_leaves,
)

pytestmark = pytest.mark.usefixtures("warm")


def test_the_switch_leaves_no_work_to_this_process(office):
    assert is_served()
    with mock.patch("oversight.api.hook._respond", side_effect=OSError):
        assert Session(office).call("ls").action == "pass"
