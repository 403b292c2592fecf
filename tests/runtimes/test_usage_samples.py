"""What real clients wrote, against what their model server billed."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.runtimes.transcripts import Reader, append, totals

CASES = [
    *(f"claude-code/{c}" for c in ("plain", "resumed", "compacted", "subagent-parallel")),
    *(f"codex/{c}" for c in ("plain", "resumed", "subagent-parallel")),
    *(f"gemini-cli/{c}" for c in ("plain", "subagent", "auto-model")),
    *(f"openclaw/{c}" for c in ("plain", "subagent", "fork-and-delete")),
]
FOLDERS = {"claude-code": "projects", "codex": "sessions", "gemini-cli": "chats"}


def billed(case):
    counts = json.loads((case / "expected.json").read_text())["totals"]
    if "cached_input_tokens" in counts:
        cached = counts["cached_input_tokens"]
        return counts["input_tokens"] - cached, 0, cached, counts["output_tokens"]
    if "input_uncached" in counts:
        return tuple(counts[k] for k in ("input_uncached", "cache_write", "cache_read", "output"))
    names = ("input", "cache_creation_input", "cache_read_input", "output")
    return tuple(counts[f"{name}_tokens"] for name in names)


def readers_of(runtime, case, copy):
    """A reader for each of the case's sessions, as its hooks named it."""
    if runtime == "openclaw":
        path = "agents/main/agent/openclaw-agent.sqlite"
        with closing(sqlite3.connect(f"file:{case / path}?immutable=1", uri=True)) as database:
            query = "SELECT session_id FROM session_windows WHERE session_key = 'agent:main:main'"
            [(session,)] = database.execute(query)
        return [Reader(runtime, f"agent:main:main#{session}", copy / path)]
    if runtime == "gemini-cli":
        [path] = case.glob("chats/*.jsonl")
        session = json.loads(path.read_text().splitlines()[0])["sessionId"]
        return [Reader(runtime, session, copy / "chats" / path.name)]
    transcripts, folder = {}, FOLDERS[runtime]
    for payload in map(json.loads, (case / "hooks.jsonl").read_text().splitlines()):
        inside = payload["transcript_path"].partition(f"/{folder}/")[2]
        transcripts.setdefault(payload["session_id"], copy / folder / inside)
    return [Reader(runtime, *pair) for pair in transcripts.items()]


def arriving(runtime, case, copy, step):
    """Copy the case bit by bit, pausing after each."""
    if runtime == "openclaw":
        shutil.copytree(case / "agents", copy / "agents", copy_function=shutil.copyfile)
        with closing(sqlite3.connect(next(copy.rglob("*.sqlite")))) as database:
            database.execute("PRAGMA ignore_check_constraints = ON")
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TEMP TABLE whole AS SELECT * FROM transcript_events")
            database.execute("DELETE FROM transcript_events")
            database.execute("CREATE TEMP TABLE later AS SELECT * FROM session_transcript_archives")
            database.execute("DELETE FROM session_transcript_archives")
            for (row,) in database.execute("SELECT rowid FROM whole").fetchall():
                copy_row = "INSERT INTO transcript_events SELECT * FROM whole WHERE rowid = ?"
                database.execute(copy_row, (row,))
                database.commit()
                yield
            database.execute("INSERT INTO session_transcript_archives SELECT * FROM later")
            database.commit()
            yield
        return
    for path in sorted(filter(lambda p: p.is_file(), (case / FOLDERS[runtime]).rglob("*"))):
        content = path.read_bytes()
        for start in range(0, len(content), step):
            append(copy / path.relative_to(case), content[start : start + step])
            yield


@pytest.fixture(params=CASES)
def sample(request, shared):
    return request.param.partition("/")[0], shared / "samples" / request.param


@pytest.mark.parametrize("step", [37, 10**6])
def test_the_readers_total_is_the_servers(sample, tmp_path, step):
    runtime, case = sample
    readers = readers_of(runtime, case, tmp_path)
    for _ in arriving(runtime, case, tmp_path, step):
        for reader in readers:
            reader.read()
    assert totals([entry for reader in readers for entry in reader.usage]) == billed(case)


def test_the_imported_total_is_the_servers(sample, office):
    runtime, case = sample
    result = office.ok("import", runtime, case, "--json").json
    assert (totals([result["usage"]]), result["problems"]) == (billed(case), [])
    assert office.ok("import", runtime, case, "--json").json["runs"] == []
    runs = office.ok("status", "--json").json["runs"]
    assert totals([run["usage"] for run in runs]) == billed(case)
    assert all(run["title"] and run["reach"] == "imported" for run in runs)
    assert max(agent["depth"] for run in runs for agent in run["agents"]) == (
        "subagent" in case.name or "fork" in case.name
    )


def test_importing_as_the_files_arrive_gives_the_same_total(sample, office, tmp_path):
    runtime, case = sample
    for _ in arriving(runtime, case, tmp_path / "copy", 2999):
        office.cli("import", runtime, tmp_path / "copy")
    runs = office.ok("status", "--json").json["runs"]
    assert totals([run["usage"] for run in runs]) == billed(case)
    assert len(runs) == len(readers_of(runtime, case, case))
    office.ok("check")
