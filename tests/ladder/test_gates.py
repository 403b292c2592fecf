"""Each gate gives the right result for what a client really did."""

import json
import os

import pytest

from oversight.features.ladder.gates.short_gates import ANSWER, CONTENT, SUBTASK_ANSWER
from tests.ladder.conftest import results
from tests.ladder.speeches import RESULT, SPEECHES, result_of

BLOCKED = "BLOCKED_OR_STALLED"
IMPATIENT = ("--limit", "stall=3s")  # long enough for a busy machine to start a process


def test_a_good_client_climbs_and_its_tokens_are_counted(fake, office):
    gates = fake.probe("g4")
    assert (fake.result.code, results(gates)) == (0, ["PASS"] * 5 + ["NOT_RUN"])
    assert fake.result.err.startswith("This spends tokens")
    assert "orchestration only" in gates["G4"]["summary"]
    run = office.status("probe-claude-code-1")
    assert (run["state"], run["outcome"], run["alarms"]) == ("done", "completed", [])
    assert run["budgets"]["tokens"]["used"] == 100 * (1 + 3 + 2 + 10)
    assert len(office.ok("status", "--json").json["runs"]) == 1
    assert len({call["cwd"] for call in fake.calls()}) == 4
    office.ok("check")


def test_nothing_is_allowed_before_g3_and_then_only_the_fresh_folder(fake):
    fake.probe("G3")
    first, second, third = (call["words"][2:] for call in fake.calls())
    assert first == second == ["--output-format", "stream-json", "--verbose"]
    assert third[3:] == ["--allowedTools", f"Edit(/{fake.calls()[2]['cwd']}/**)"]


@pytest.mark.parametrize("runtime", ["claude-code", "codex", "gemini-cli", "openclaw"])
def test_no_client(fake, office, runtime):
    fake.program.unlink()
    result = office.cli("probe", runtime, "--json")
    first, *later = result.json["gates"]
    assert (result.code, first["result"], first["trouble"]) == (1, BLOCKED, "entry")
    assert "on PATH" in first["summary"]
    assert [gate["result"] for gate in later] == ["NOT_RUN"] * 5


def test_a_client_that_cannot_start(fake):
    fake.program.write_text("#!/no/such/interpreter\n")
    gate = fake.gate("G0")
    assert gate.verdict == (BLOCKED, "entry", "version")
    assert "Cannot run" in gate["summary"]


def test_both_versions_are_kept_where_they_differ(fake, office):
    package = {"name": "@anthropic-ai/claude-code", "version": "1.3.0"}
    (fake.folder.parent / "package.json").write_text(json.dumps(package))
    fake.plan["help"] = "--print --output-format"
    gate = fake.gate("G0")
    assert (gate["result"], gate.kinds("finding")) == ("PASS_WITH_FINDINGS", ["version", "help"])
    assert "1.2.3 (package 1.3.0)" in office.ok("probe").out
    assert fake.calls() == []


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ("Invalid API key · Please run /login", "login"),
        ("Credit balance is too low", "quota"),
        ("API Error: Unable to connect to API (ECONNREFUSED)", "network"),
        ("API Error: 404 model: no-such-model", "routing"),
        ("Something new", "client"),
    ],
)
def test_entry_trouble_is_named_and_stops_the_climb(fake, office, error, cause):
    gates = fake.at("G1", "fails", error=error).probe()
    assert gates["G1"].verdict == (BLOCKED, "entry", cause)
    assert results(gates) == ["PASS", BLOCKED, *["NOT_RUN"] * 4]
    assert len(fake.calls()) == 1
    kept = office.root / ".oversight/probes/probe-claude-code-1/g1/output.txt"
    assert json.dumps(error) in kept.read_text()


def test_a_models_own_talk_of_errors_is_no_entry_trouble(fake):
    gate = fake.at("G1", "answers", text="Invalid API key, 401").gate("G1")
    assert gate.verdict == (BLOCKED, "protocol", "answer")


def test_an_answer_with_more_around_it_is_a_finding(fake):
    gates = fake.at("G1", "answers", text=f"Sure! {ANSWER}").probe("G2")
    assert results(gates)[1:3] == ["PASS_WITH_FINDINGS", "PASS"]


@pytest.mark.parametrize(("status", "cause"), [(None, "silence"), (429, "quota")])
def test_a_silent_model_gets_one_attempt_and_is_ended(fake, status, cause):
    gate = fake.at("G1", "keeps_silent", status=status).gate("G1", *IMPATIENT)
    assert gate.verdict == (BLOCKED, "entry", cause)
    [call] = fake.calls()
    with open(f"{call['cwd']}/pid") as file, pytest.raises(ProcessLookupError):
        os.kill(int(file.read()), 0)


def test_a_client_that_floods_its_output_is_ended_and_leaves_little(fake, office):
    fake.at("G1", "floods").save()
    result = office.cli("probe", "claude-code")
    assert "printed more than 64 MB" in result.out + result.err
    assert sum(path.lstat().st_size for path in office.root.rglob("*")) < 10_000_000


def test_an_exit_with_no_record_verifies_nothing(fake):
    gates = fake.at("G1", "leaves_no_record").probe()
    assert results(gates)[1:3] == ["NOT_VERIFIED", "NOT_RUN"]


def test_a_sub_task_only_pretended(fake):
    gate = fake.at("G2", "answers", text=SUBTASK_ANSWER).gate("G2")
    assert gate.verdict == (BLOCKED, "protocol", "sub-task")
    assert "only pretended" in gate["summary"]


def test_a_sub_task_that_was_not_waited_for(fake):
    gate = fake.at("G2", "delegates", text=SUBTASK_ANSWER, waits=False).gate("G2")
    assert gate.verdict == (BLOCKED, "protocol", "order")


@pytest.mark.parametrize(
    ("content", "difference"),
    [
        (CONTENT[:-1], "Byte 33 is the end, where 0x0a is due"),
        (CONTENT + "\n", "Byte 34 is 0x0a, where the end is due"),
        (CONTENT.replace("G3", "G4"), "Byte 9 is 0x34, where 0x33 is due"),
    ],
)
def test_a_file_one_byte_off(fake, content, difference):
    gate = fake.at("G3", "writes", content=content).gate("G3")
    assert gate.verdict == (BLOCKED, "protocol", "file")
    assert difference in gate["summary"]


def test_a_file_only_spoken_of(fake):
    assert fake.at("G3", "answers", text="Written.").gate("G3")["cause"] == "file"


@pytest.mark.parametrize(
    ("by", "result", "words"),
    [("sub-task", "PASS", "The sub-task"), ("nobody", "PASS_WITH_FINDINGS", "No call")],
)
def test_who_really_wrote_the_file(fake, by, result, words):
    gate = fake.at("G3", "writes", content=CONTENT, by=by).gate("G3")
    assert (gate["result"], gate.said("writer")[: len(words)]) == (result, words)


def _with(number, speech):
    speeches = [*SPEECHES[: number - 1], speech, *SPEECHES[number:]]
    return {"speeches": speeches, "result": result_of(speeches)}


@pytest.mark.parametrize(
    ("given", "faults", "findings"),
    [
        ({"overlap": True}, ["scheduling"], []),
        ({"kind": "fork"}, ["scheduling"], []),
        ({"speeches": []}, ["scheduling", "result file"], []),
        (_with(4, "JUDGE: The parties disagree."), ["order"], []),
        (_with(4, SPEECHES[3].replace("JUDGE", "PLAINTIFF")), ["order"], []),
        (_with(2, SPEECHES[1] + " They paid 5,000 in April."), [], ["invented facts"]),
        (_with(4, SPEECHES[3] + " I order Harbour to pay 18,000."), [], ["overreach"]),
        (_with(2, SPEECHES[1] + "\nDEFENDANT: We admit it."), [], ["overreach"]),
        ({"result": None}, ["result file"], []),
        ({"result": result_of([*SPEECHES[:3], "JUDGE: Other words."])}, ["result file"], []),
    ],
)
def test_the_faults_of_four_speeches_are_kept_apart(fake, given, faults, findings):
    fake.at("G4", "holds_speeches", **{"speeches": SPEECHES, "result": RESULT} | given)
    gate = fake.gate("G4")
    assert (gate.kinds("fault"), gate.kinds("finding")) == (faults, findings)
    assert gate["result"] == (BLOCKED if faults else "PASS_WITH_FINDINGS")


def test_slow_but_steady_progress_passes(fake):
    fake.at("G4", "holds_speeches", speeches=SPEECHES, result=RESULT, pause=1.2)
    assert fake.gate("G4", *IMPATIENT)["result"] == "PASS"


@pytest.mark.parametrize(
    ("does", "verdict", "attempts"),
    [
        ("keeps_silent", (BLOCKED, "entry", "silence"), 2),
        ("stalls", (BLOCKED, "protocol", "stall"), 1),
        ("wakes_on_the_second_attempt", ("PASS_WITH_FINDINGS", None, None), 2),
    ],
)
def test_a_long_gate_is_tried_again_only_with_no_first_action(fake, does, verdict, attempts):
    given = {"speeches": SPEECHES, "result": RESULT} if "second" in does else {}
    assert fake.at("G4", does, **given).gate("G4", *IMPATIENT).verdict == verdict
    assert len({call["cwd"] for call in fake.calls() if call["gate"] == "G4"}) == attempts


@pytest.mark.parametrize(
    ("command", "mixed"),
    [
        ("cd . && timeout 9 codex exec hello", ["codex"]),
        ("npx -y @google/gemini-cli@latest -p hello", ["gemini-cli"]),
        ("echo codex; gemini --version; claude -p hello", []),
    ],
)
def test_a_run_that_mixed_runtimes_is_recorded_as_such(fake, office, command, mixed):
    assert fake.at("G1", "answers", text=ANSWER, command=command).gate("G1")["mixed"] == mixed
    assert ("PASS_WITH_FINDINGS (mixed)" in office.ok("probe").out) == bool(mixed)
