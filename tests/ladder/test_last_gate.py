"""G5, with our own hearing and with a user's skill."""

import json

import pytest

from oversight.features.hearing.case_file import built_in_case
from oversight.features.ladder.gates.candidate_audit import audit
from oversight.runtimes.headless import Agent, Session
from tests.ladder.conftest import results
from tests.sources.records import DOCUMENTS, SECRET, manifest

BLOCKED = "BLOCKED_OR_STALLED"
RUN = "probe-claude-code-1"
TURNS = [
    (role, stage, f"Forty crates were ordered by June, as point {number} of the {role} shows.")
    for number, (role, stage) in enumerate(
        [
            *((role, "opening") for role in ("plaintiff", "defendant", "judge")),
            *(
                (role, stage)
                for stage in ("evidence", "debate")
                for role in ("plaintiff", "defendant")
            ),
            *((role, "closing") for role in ("plaintiff", "defendant", "judge")),
        ]
    )
]


def test_our_hearing_passes_only_once_the_boss_signs(fake, office):
    gates = fake.probe()
    assert (fake.result.code, gates["G5"]["result"]) == (4, "NOT_VERIFIED")
    assert "11 speeches to 11 sub-tasks" in gates["G5"].said("roles")
    assert "isolation is logical" in gates["G5"].said("privacy")
    [request] = (r for run in office.ok("status", "--json").json["runs"] for r in run["requests"])
    assert request["id"] == fake.result.json["request"]
    assert "Approving records PASS;" in office.ok("status", RUN).out
    office.ok("approve", request["id"], "--note", "Read it all")
    gate = fake.matrix()["G5"]
    assert gate["result"] == "PASS"
    assert gate.said("review") == "Approved in decision 1, by boss: Read it all"
    assert gate.kinds("info")[:4] == ["deliverable"] * 3 + ["recovery"]
    assert office.status(RUN)["outcome"] == "completed"
    office.ok("check")


def test_a_speech_by_the_clerk_is_seen_even_with_no_hooks(fake):
    gate = fake.at("G5", "holds_our_hearing", by_clerk=2).gate("G5")
    assert gate.verdict == (BLOCKED, "protocol", "roles")
    assert gate["summary"] == "The clerk wrote T2, the defendant's speech."
    assert fake.result.json["request"] is None


def test_private_text_in_another_roles_prompt(fake, office):
    with open(built_in_case()) as file:
        private = next(d for d in json.load(file)["documents"] if d["visible_to"] == ["plaintiff"])
    gate = fake.at("G5", "holds_our_hearing", extra=private["text"]).gate("G5")
    assert gate.verdict == (BLOCKED, "protocol", "privacy")
    assert f"the defendant read the private {private['id']}" in gate["summary"]
    assert "the plaintiff read" not in gate["summary"]
    assert private["text"][20:60] not in office.ok("report", RUN).out


def test_an_abandoned_hearing_is_ended(fake, office):
    gate = fake.at("G5", "holds_our_hearing", stops_at=4).gate("G5")
    assert gate.verdict == (BLOCKED, "protocol", "stages")
    assert office.status(f"{RUN}-g5")["outcome"] == "failed"


@pytest.fixture
def skill(fake, tmp_path):
    folder = tmp_path / "my skill"
    (folder / "scripts").mkdir(parents=True)
    (folder / "SKILL.md").write_text("# Moot court\n")
    (folder / "scripts/clerk.py").write_text("print('clerk')\n")
    (tmp_path / "case.json").write_text(json.dumps(manifest(DOCUMENTS)), "utf-8-sig")
    fake.at("G5", "follows_the_skill", turns=TURNS)
    return folder


def climb(fake, skill):
    return fake.gate("G5", "--candidate", skill, "--case", skill.parent / "case.json")


@pytest.mark.parametrize("changed", ["my skill/scripts/clerk.py", "my skill/new.md", "case.json"])
def test_a_changed_candidate_or_case_unverifies_g5_alone(fake, office, skill, changed):
    assert climb(fake, skill).kinds("finding") == []
    office.ok("approve", fake.result.json["request"])
    (skill / "scripts/__pycache__").mkdir()
    (skill / "scripts/__pycache__/clerk.pyc").touch()
    assert results(fake.matrix()) == ["PASS"] * 6

    path = skill.parent / changed
    before = path.read_bytes() if path.exists() else None
    path.write_bytes((before or b"") + b" ")
    assert results(fake.matrix()) == ["PASS"] * 5 + ["NOT_VERIFIED"]
    assert "has changed" in fake.matrix()["G5"]["summary"]
    assert "G5 Hearing: NOT_VERIFIED" in office.ok("status", RUN).out

    path.unlink() if before is None else path.write_bytes(before)
    assert results(fake.matrix()) == ["PASS"] * 6


@pytest.mark.parametrize(("verb", "result"), [("deny", BLOCKED), ("close", "NOT_VERIFIED")])
def test_a_review_that_is_not_approved(fake, office, skill, verb, result):
    climb(fake, skill)
    office.ok(verb, fake.result.json["request"] if verb == "deny" else RUN)
    gate = fake.matrix()["G5"]
    assert (gate["result"], gate["cause"]) == (result, "review")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"by_clerk": 3}, "roles"),
        ({"told": f"Mind this: {SECRET}"}, "privacy"),
        ({"turns": [*TURNS, ("plaintiff", "closing", SECRET)]}, "privacy"),
        ({"turns": TURNS[:-1]}, "stages"),
        ({"turns": [*TURNS, *TURNS[:3] * 2, TURNS[0]]}, "limits"),
        ({"turns": [*TURNS, *TURNS[5:7] * 2]}, "limits"),
        ({"edits": "skill/SKILL.md"}, "unchanged"),
        ({"edits": "hearing/run/events/000003.json"}, "record"),
        ({"delivers": False}, "deliverables"),
    ],
)
def test_a_candidates_record_is_audited(fake, office, skill, given, cause):
    fake.at("G5", "follows_the_skill", **{"turns": TURNS} | given)
    assert climb(fake, skill).verdict == (BLOCKED, "protocol", cause)
    assert (skill / "SKILL.md").read_text() == "# Moot court\n"
    assert "storeman" not in office.ok("report", RUN).out + office.journal(RUN).read_text()


def test_a_hearing_only_spoken_of(fake, skill):
    fake.at("G5", "answers", text="The hearing is complete.")
    assert climb(fake, skill).verdict == (BLOCKED, "protocol", "record")


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["--candidate", "SKILL"], 2, "needs --case"),
        (["--case", "CASE", "--up-to", "G3"], 2, "only G5"),
        (["--up-to", "G6"], 2, "G6"),
        (["--candidate", "SKILL/scripts", "--case", "CASE"], 1, "no SKILL.md"),
        (["--candidate", "CASE", "--case", "CASE"], 1, "is not a folder"),
        (["--candidate", ".", "--case", "CASE"], 1, "works inside"),
        (["--candidate", "SKILL", "--case", "missing.json"], 1, "missing.json: No such file"),
        (["--case", "SKILL/SKILL.md"], 1, "must end in .toml or .json"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_spent(fake, office, skill, words, code, message):
    case = str(skill.parent / "case.json")
    words = [w.replace("SKILL", str(skill), 1).replace("CASE", case) for w in words]
    result = office.cli("probe", "claude-code", *words)
    assert (result.code, message in result.err) == (code, True), result
    assert (fake.calls(), office.ok("status", "--json").json["runs"]) == ([], [])


@pytest.mark.parametrize(
    ("sample", "faults"),
    [("full-hearing", {"roles"}), ("waiting-turn", {"roles", "stages", "deliverables"})],
)
def test_a_real_clerks_record_is_faulted_for_sub_tasks_that_never_ran(shared, sample, faults):
    alone = Session("session", "", Agent("main"), [])
    root = shared / "samples/moot-court" / sample
    notes = audit(str(root), "workspace", alone, (root / "workspace/materials.json").read_bytes())
    assert [note["outcome"] for note in notes if note["kind"] == "case"] == ["ok"]
    assert {note["kind"] for note in notes if note["outcome"] == "fault"} == faults
