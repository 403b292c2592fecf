import json
import subprocess
import sys
from datetime import UTC, datetime

import genai_prices
import pytest
from genai_prices.data import providers

from oversight.store.config import prices
from oversight.store.config.prices import cost_of

SONNET = "claude-sonnet-4-5"
MOMENTS = [
    datetime(2025, 3, 1, 0, 10, tzinfo=UTC),
    datetime(2026, 11, 30, 23, 59, 59, tzinfo=UTC),
    datetime(2026, 12, 1, tzinfo=UTC),
    datetime(2027, 6, 1, 8, tzinfo=UTC),
]
SHAPES = [
    (7, 0, 0, 0, 3),
    (100, 5000, 2000, 194_900, 900),
    (101, 5000, 0, 194_900, 900),
    (10**6, 9, 9, 9, 9),
]


@pytest.fixture(autouse=True)
def forgetful(monkeypatch):
    monkeypatch.setattr(prices, "_schedules", {})


def response(model=SONNET, **fields):
    counts = {"input": 1000, "cache_write": 2000, "cache_read": 30_000, "output": 400}
    return {"agent": None, "model": model, **counts, **fields}


def by_the_library(usage, **options):
    counted = genai_prices.Usage(
        input_tokens=usage["input"] + usage["cache_write"] + usage["cache_read"],
        cache_write_tokens=usage["cache_write"],
        cache_write_1h_tokens=usage.get("cache_write_1h", 0),
        cache_read_tokens=usage["cache_read"],
        output_tokens=usage["output"],
    )
    return pytest.approx(
        float(genai_prices.calc_price(counted, usage["model"], **options).total_price)
    )


@pytest.mark.parametrize("provider", ["anthropic", "openai", "google", "deepseek", "perplexity"])
def test_every_model_costs_what_the_library_says(provider):
    models = next(p.models for p in providers if p.id == provider)
    names = [model.id for model in models if model.is_match(model.id)]
    assert names
    for name in names:
        for moment in MOMENTS:
            for shape in SHAPES:
                kinds = ("input", "cache_write", "cache_write_1h", "cache_read", "output")
                counts = dict(zip(kinds, shape, strict=True))
                usage = response(name, provider=provider, at=moment.timestamp(), **counts)
                expected = by_the_library(
                    usage, provider_id=provider, genai_request_timestamp=moment
                )
                assert cost_of(usage) == expected, usage


def test_fast_mode_has_its_own_price():
    models = next(p.models for p in providers if p.id == "anthropic")
    name = next(m.id for m in models for v in m.price_variants or () if "speed" in v.when)
    usage = response(name, speed="fast")
    assert cost_of(usage) == by_the_library(usage, price_context={"speed": "fast"})
    assert cost_of(usage) > cost_of(response(name))


def test_a_correction_is_priced_in_its_responses_tier():
    first = response(input=300_000, output=1)
    rest = response(input=0, cache_write=0, cache_read=0, output=999, context=332_000)
    assert cost_of(first) + cost_of(rest) == by_the_library(first | {"output": 1000})


@pytest.mark.parametrize(
    "usage",
    [response(f"anthropic/{SONNET}"), response(SONNET.upper()), response(provider="my-proxy")],
)
def test_a_model_is_known_however_it_is_named(usage):
    assert cost_of(usage) == by_the_library(response())


@pytest.mark.parametrize(
    "usage",
    [
        *map(response, ["scripted", "", "../../x", "\ud800", "claude-of-the-future"]),
        response("deepseek-chat", provider="ollama"),
    ],
)
def test_an_unknown_price_stays_unknown(usage):
    assert cost_of(usage) is None


def in_a_new_process(usage):
    """The cost, and whether the library was loaded to find it."""
    code = (
        "import json, sys; from oversight.store.config.prices import cost_of;"
        f"print(json.dumps([cost_of({usage!r}), 'genai_prices' in sys.modules]))"
    )
    return json.loads(subprocess.check_output([sys.executable, "-c", code]))


@pytest.mark.parametrize("model", [SONNET, "scripted"])
def test_only_the_first_hook_loads_the_library(model):
    cost = cost_of(response(model))
    assert in_a_new_process(response(model)) == [cost, False]


def test_a_damaged_copy_of_the_rates_is_made_again(home):
    right = cost_of(response())
    [kept] = (home / "state/oversight/prices").iterdir()
    kept.write_bytes(kept.read_bytes().replace(b"15.0", b"0.01"))
    assert in_a_new_process(response()) == [right, True]


def test_an_upgrade_of_the_library_outdates_the_copy(monkeypatch):
    monkeypatch.setattr(prices, "_mark", lambda table: [1, 2])
    right = cost_of(response())
    assert in_a_new_process(response()) == [right, True]


def test_prices_are_found_where_no_copy_can_be_kept(home):
    (home / "state").write_text("a file where the folder should be")
    assert cost_of(response()) == by_the_library(response())
