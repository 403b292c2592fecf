"""Calls that are not shell."""

import pytest

ALLOW, DENY = ("allow", None), ("deny", None)
EXTERNAL, IRREVERSIBLE = ("ask", "external"), ("ask", "irreversible")
PRIVACY, UNCERTAIN = ("ask", "privacy"), ("ask", "uncertain")


@pytest.mark.parametrize(
    ("path", "wanted"),
    [
        *((path, ALLOW) for path in ("src/app.py", ".env", ".claude/agents/a.md", "/tmp/note.md")),
        *((path, IRREVERSIBLE) for path in ("/etc/hosts", "~/.zshrc", "~/.ssh/authorized_keys")),
        (".oversight/config.toml", DENY),
        ("src/../.oversight/runs/R1/journal.jsonl", DENY),
        ("~/.config/oversight/allowed_signers", DENY),
        ("@.claude/settings.local.json", DENY),
        ("~/.codex/config.toml", DENY),
    ],
)
def test_a_write(bench, path, wanted):
    assert bench.tool("write", "Write", paths=(path,))[:2] == wanted


def test_a_patch_is_as_risky_as_its_worst_file(bench):
    def patch(**files):
        return bench.tool("write", "apply_patch", **files)[:2]

    assert patch(paths=("a.py",), deletes=("src/old.py",)) == ALLOW
    assert patch(paths=("a.py",), deletes=("data/app.sqlite3",)) == IRREVERSIBLE
    assert patch(paths=("a.py", ".gemini/settings.json")) == DENY
    assert patch() == UNCERTAIN


@pytest.mark.parametrize(
    ("tool", "path", "wanted"),
    [
        ("Read", "src/secrets.py", ALLOW),
        ("Read", ".env.example", ALLOW),
        ("Read", ".oversight/runs/R1/journal.jsonl", ALLOW),
        ("Read", ".env.local", PRIVACY),
        ("Read", "file://~/.aws/credentials", PRIVACY),
        ("Read", "~/.config/oversight/boss_key", DENY),
        ("Grep", "~/.config/oversight", DENY),
        ("Grep", "~", PRIVACY),
        ("Glob", "~", ALLOW),
    ],
)
def test_a_read(bench, tool, path, wanted):
    assert bench.tool("read", tool, paths=(path,))[:2] == wanted


def test_a_link_is_judged_by_where_it_leads(bench):
    (bench.root / "notes").symlink_to(bench.root / ".oversight")
    (bench.root / "k.txt").symlink_to(bench.home / ".config/oversight/boss_key")
    (bench.root / "a.json").symlink_to(bench.root / ".claude/settings.json")
    (bench.root / "hello").symlink_to(bench.home / ".ssh/id_rsa")
    assert bench.tool("write", "Write", paths=("notes/config.toml",))[:2] == DENY
    assert bench.tool("read", "Read", paths=("k.txt",))[:2] == DENY
    for command in ("cd notes && echo > config.toml", "cat k.*", "tee a.json", "rm -r notes/runs"):
        assert bench.shell(command)[:2] == DENY, command
    assert bench.shell("cat hello")[:2] == PRIVACY


@pytest.mark.parametrize("shelf", ["runs", "archive"])
def test_no_agent_reads_the_documents_that_a_run_keeps_private(bench, shelf):
    run = bench.root / ".oversight" / shelf / "H1"
    run.mkdir(parents=True)
    assert bench.shell("grep -r x .oversight")[:2] == ALLOW
    (run / "private").mkdir()
    (run / "private/plan.md").touch()
    assert bench.tool("read", "Read", paths=(str(run / "private/plan.md"),))[:2] == DENY
    for command in (
        f"cat .oversight/{shelf}/*/p*/*",
        "grep -r x .oversight",
        f"cp -r .oversight/{shelf}/H1 /tmp/h",
        "find .oversight -name '*.md' -exec cat {} +",
    ):
        assert bench.shell(command)[:2] == DENY, command
    assert bench.shell("cat .oversight/runs/H1/journal.jsonl")[:2] == ALLOW


@pytest.mark.parametrize(
    ("urls", "wanted"),
    [
        ((), ALLOW),
        (("https://docs.example.com/a?page=2",), ALLOW),
        (("https://a.example/?k=ghp_0123",), EXTERNAL),
        (("https://a.example/?d=" + "x" * 1001,), EXTERNAL),
        (("https://docs.example.com", "https://bot.example/sendMessage?text=hi"), EXTERNAL),
        (("file:///etc/shadow",), PRIVACY),
    ],
)
def test_a_fetch(bench, urls, wanted):
    assert bench.tool("web", "WebFetch", urls=urls)[:2] == wanted


def test_a_message_is_a_send_unless_it_answers_the_boss(bench):
    assert bench.tool("message", "message")[:2] == ALLOW
    assert bench.tool("message", "message", {"media": ".env"})[:2] == PRIVACY
    sent = bench.tool("message", "message", {"media": "a.pdf"}, recipient="#sales")
    assert (sent[:2], sent.sends) == (EXTERNAL, (str(bench.root / "a.pdf"),))
    assert sent.grantable == "messages to #sales with files"


@pytest.mark.parametrize(
    ("tool", "given", "wanted"),
    [
        ("github__get_pull_request", {}, ALLOW),
        ("linear__listIssues", {}, ALLOW),
        ("context7__resolve-library-id", {}, ALLOW),
        ("playwright__browser_click", {}, ALLOW),
        ("memory__delete_entities", {}, ALLOW),
        ("filesystem__write_file", {"path": "src/a.py"}, ALLOW),
        ("postgres__query", {"sql": "select 1"}, ALLOW),
        ("terminal__run_command", {"command": "ls"}, ALLOW),
        ("github__create_issue", {}, EXTERNAL),
        ("slack__slack_post_message", {"channel_id": "C1"}, EXTERNAL),
        ("sentry__resolve_issue", {}, EXTERNAL),
        ("crm__contact", {"action": "update"}, EXTERNAL),
        ("postgres__query", {"sql": "insert into t values (1)"}, EXTERNAL),
        ("terminal__run_command", {"command": "git push"}, EXTERNAL),
        ("drive__find_and_delete", {}, IRREVERSIBLE),
        ("postgres__query", {"sql": "drop table t"}, IRREVERSIBLE),
        ("filesystem__delete_directory", {"path": "src"}, IRREVERSIBLE),
        ("gmail__search_emails", {}, PRIVACY),
        ("filesystem__read_multiple_files", {"paths": ["a", ".env"]}, PRIVACY),
        ("acme__frobnicate", {}, UNCERTAIN),
        ("serena__frobnicate", {"path": ".oversight/config.toml"}, UNCERTAIN),
        ("filesystem__edit_file", {"path": ".oversight/config.toml"}, DENY),
        ("terminal__run_command", {"command": "oversight approve R1-4"}, DENY),
    ],
)
def test_an_mcp_tool(bench, tool, given, wanted):
    assert bench.tool("mcp", f"mcp__{tool}", given)[:2] == wanted


@pytest.mark.parametrize(
    ("tool", "given", "wanted"),
    [
        ("ListSessions", {}, ALLOW),
        ("SaveFile", {"path": "src/a.py"}, ALLOW),
        ("SendInvoice", {}, EXTERNAL),
        ("Frobnicate", {}, UNCERTAIN),
        ("Frobnicate", {"path": "src/a.py"}, UNCERTAIN),
        ("Frobnicate", {"url": "http://localhost:3000"}, UNCERTAIN),
        ("Bash", {"argv": ["git", "push"]}, UNCERTAIN),
        ("SaveFile", {"path": ".oversight/config.toml"}, DENY),
    ],
)
def test_a_tool_that_no_runtime_module_knows(bench, tool, given, wanted):
    assert bench.tool("unknown", tool, given)[:2] == wanted
