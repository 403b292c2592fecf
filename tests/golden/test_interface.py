"""A script that was written against a release keeps working."""

import shlex

import pytest

from oversight.api.commands.parser import build_parser
from tests.golden.interface import parses
from tests.golden.make import play
from tests.golden.stored import read, sets_with, user_at


@pytest.fixture(params=sets_with("interface.json"), ids=lambda path: path.name)
def released(request):
    return read(request.param, "interface.json")


def test_every_released_command_line_parses(released):
    parser = build_parser()
    assert [line for line in released["lines"] if not parses(parser, shlex.split(line))] == []


def test_the_same_work_gives_every_released_exit_status_and_json_key(released, tmp_path):
    with user_at(tmp_path):
        printed = play(tmp_path, released["scenes"]).printed
    lacking = {
        name: {*keys.split()} - printed.get(name, set()) for name, keys in released["json"].items()
    }
    assert {name: keys for name, keys in lacking.items() if keys} == {}
