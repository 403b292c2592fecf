"""What Claude's `usage.iterations` bills beyond a response's own counts."""

import pytest

from oversight.store.config.prices import cost_of
from tests.runtimes.transcripts import SONNET, Reader, append, claude_response, totals

OPUS = "claude-opus-4-7"


def step(kind, sent, output, **fields):
    return {"type": kind, "input_tokens": sent, "output_tokens": output, **fields}


def response(second, sent, output, *steps, **fields):
    uncached = {"cache_creation_input_tokens": 0, "cache_read_input_tokens": 0}
    usage = {"input_tokens": sent, "iterations": steps, **uncached}
    return claude_response(second, output, name="m", usage=usage, **fields)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "s.jsonl"


@pytest.fixture
def reader(path):
    return Reader("claude-code", "s", path)


@pytest.mark.parametrize("sent", [20, 10], ids=["summed", "of the first step"])
def test_an_advisor_counts_under_its_own_model(reader, path, sent):
    advice = step("advisor_message", 90_000, 4000, model=OPUS)
    append(path, response(1, sent, 400, step("message", 10, 100), advice, step("message", 10, 300)))
    assert reader.read() == (90_020, 0, 0, 4400)
    assert reader.outputs_by("model") == {SONNET: 400, OPUS: 4000}
    assert sum(map(cost_of, reader.usage)) == pytest.approx(0.55606)


def test_many_steps_count_once_however_often_they_are_written(reader, path, office):
    steps = [step("advisor_message", 1000, 10, model=OPUS)] * 6 + [step("compaction", 500, 5)]
    append(path, response(1, 1, 1))
    for second in (2, 3, 4):
        reader.read()
        append(path, response(second, 1, 2, *steps, step("message", 1, 2)))
    imported = office.ok("import", "claude-code", path, "--json").json["usage"]
    assert totals(reader.usage) == totals([imported]) == (6501, 0, 0, 67)


@pytest.mark.parametrize(("output", "billed"), [(0, {OPUS: 9}), (3, {OPUS: 9, SONNET: 3})])
def test_a_declined_attempt_is_billed_if_it_wrote_anything(reader, path, output, billed):
    steps = step("message", 50, output, model=SONNET), step("fallback_message", 50, 9, model=OPUS)
    append(path, response(1, 50, 9, *steps, model=OPUS))
    reader.read()
    assert reader.outputs_by("model") == billed


def test_steps_do_not_add_up_to_a_long_context(reader, path):
    append(path, response(1, 300_000, 0, *[step("message", 150_000, 0)] * 2))
    reader.read()
    assert sum(map(cost_of, reader.usage)) == pytest.approx(0.9)
