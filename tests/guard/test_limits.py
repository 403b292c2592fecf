"""Whatever the guard is given, it answers: with a question if it cannot follow."""

import random

import pytest

from tests.guard.corpus import FOLDER, sections

TOO_MUCH = [
    ("262,144 characters", "echo " + "a" * 300_000),
    ("60 levels", "echo " + "$(" * 5000 + "ls" + ")" * 5000),
    ("60 levels", "env " * 100 + "ls"),
    ("10,000 steps", "ls;" * 6000),
    ("10,000 steps", "for a in 1 2 3 4 5 6 7 8 9; do " * 9 + "ls" + "; done" * 9),
    ("10,000 steps", f"a={'x' * 200_000}; echo " + "$a" * 20_000),
    ("more than 2,000", "echo " + "{a,b}" * 40),
    ("Builds a word", "a=xxxxxxxx;" + 'a="$a$a";' * 40),
    ("Builds a word", "a=xxxxxxxx;" + "a+=$a;" * 40),
    ("control characters", "ls \0\1"),
    ("cannot be parsed", "if ls; then"),
]
PIECES = [*"'\"`\\\n;&|(){}[]<>$#*~=-/ \0é\ud800", "$(", "${", "<<E", "--", "''", "&&", " -c "]


@pytest.mark.parametrize(("limit", "script"), TOO_MUCH, ids=[limit for limit, _ in TOO_MUCH])
def test_past_a_limit_it_asks(bench, limit, script):
    verdict = bench.shell(script)
    assert (verdict.reason, verdict.grantable, verdict.is_opaque) == ("uncertain", None, True)
    assert limit in verdict.why


def test_what_agents_really_bring_is_within_the_limits(bench):
    module = "def f(x):\n    return {'a': x}  # it's $5\n" * 4000
    assert bench.shell(f"cat > big.py <<'EOF'\n{module}EOF").verdict == "allow"
    assert bench.shell(" && ".join(f"touch src/{n}.py" for n in range(500))).verdict == "allow"


def test_a_denial_stands_when_a_limit_follows(bench):
    assert bench.shell("oversight approve R1-4;" + "ls;" * 6000).verdict == "deny"


def mutated(rng, commands):
    words = rng.choice(commands).split(" ")
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(words))
        match rng.randrange(5):
            case 0:
                words = words[: at + 1]
            case 1:
                words[at] = rng.choice(["''", "$X", "-", "--", "*", ""])
            case 2:
                words.insert(at, rng.choice(rng.choice(commands).split(" ")))
            case _:
                cut = rng.randint(0, len(words[at]))
                words[at] = words[at][:cut] + rng.choice(PIECES) + words[at][cut:]
    return " ".join(words)


def fuzz(bench, seed, count):
    found = (sections(path).values() for path in sorted(FOLDER.glob("*.txt")))
    commands = [command for kinds in found for kind in kinds for command in kind]
    rng = random.Random(seed)
    for _ in range(count):
        script = mutated(rng, commands)
        verdict = bench.shell(script)
        assert (verdict.verdict == "ask") == (verdict.reason is not None), script
        assert not {"\0", "\n"} & set(verdict.why), script


def test_mangled_commands_always_get_a_verdict(bench):
    fuzz(bench, seed=3, count=2000)


@pytest.mark.parametrize("kind", ["write", "read", "web", "message", "mcp", "unknown"])
def test_mangled_arguments_always_get_a_verdict(bench, kind):
    rng = random.Random(kind)
    for _ in range(200):
        text = "".join(rng.choices([*PIECES, "..", "file://", ".env"], k=rng.randint(0, 6)))
        value = rng.choice([text, [text, None], {"path": text}, 7])
        given = {rng.choice(["path", "url", "command", "sql", "action", "to"]): value}
        name = rng.choice([text, "run_query", "mcp__fs__delete", "mcp__a__send"])
        verdict = bench.tool(kind, name, given, paths=(text,), urls=(text,), recipient=text)
        assert verdict.why.endswith("."), (name, given)
