import pytest

from oversight.runtimes.transcripts.prompts import own_words

WORDS = "Rename the cart module"
FACTS = '\n```json\n{"sender": "me"}\n```\n\n'


@pytest.mark.parametrize(
    "prompt",
    [
        f"<ide_opened_file>cart.py</ide_opened_file> <ide_selection>x\ny</ide_selection>{WORDS}",
        f"<system-reminder>\nBe brief.\n</system-reminder>\n{WORDS}",
        f"{WORDS}\n<system-reminder>It is Monday.</system-reminder>",
        f"<environment_context>\n<cwd>/shop</cwd>\n</environment_context>\n{WORDS}",
        f"# Context from my IDE setup:\n\n## Tabs:\n- a\n\n## My request for Codex:\n{WORDS}\n",
        f"\n# Files mentioned by the user:\n\n## a: /a\n\n## My request for Codex:\n{WORDS}",
        f"<hook_context>You work in run R1.</hook_context>\n\n{WORDS}",
        f"{WORDS}\n--- Content from referenced files ---\nContent from @a:\nx",
        f"Here is the user's editor context as a JSON object.{FACTS}{WORDS}",
        f"[Mon 2026-05-04 10:00 UTC] {WORDS}",
        f"System: [10:00] Exec finished\n\nSender (untrusted metadata):{FACTS}{WORDS}",
        f"Conversation info: ⟦openclaw:ctx⟧{FACTS}History: ⟦openclaw:ctx⟧\nme: hi\n\n{WORDS}",
        f"<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>\nx\n<<<END_OPENCLAW_INTERNAL_CONTEXT>>>\n{WORDS}",
        f"<ide_selection>{'x' * 100_000}</ide_selection>{WORDS}",
    ],
    ids=lambda prompt: prompt[:24],
)
def test_what_a_runtime_adds_is_left_out(prompt):
    assert own_words(prompt) == WORDS


@pytest.mark.parametrize(
    "prompt",
    [
        "<task-notification>\n<status>completed</status>\n</task-notification>",
        '<teammate-message teammate_id="a">Done</teammate-message>',
        "<local-command-stdout>Bye</local-command-stdout>",
        "<bash-stdout>a</bash-stdout><bash-stderr></bash-stderr>",
        "[Request interrupted by user for tool use]",
        "# AGENTS.md instructions for /shop\n\n<INSTRUCTIONS>Be brief.</INSTRUCTIONS>",
        "<user_instructions>Be brief.</user_instructions>",
        "# Context from my IDE setup:\n\n## Active file: a",
        "[Mon 2026-05-04 10:00 UTC] [OpenClaw heartbeat poll]",
    ],
)
def test_a_prompt_that_nobody_typed_has_no_words(prompt):
    assert own_words(prompt) == ""


@pytest.mark.parametrize(
    "prompt",
    [
        "<cart-total>3</cart-total> is drawn twice",
        "Why does <system-reminder> show in the log?",
        "[urgent] Fix the cart",
        "# Plan\n## My request for Codex:\nis in the ticket",
        "Warmup",
    ],
)
def test_the_users_own_markup_stays(prompt):
    assert own_words(prompt) == prompt


def test_a_slash_command_reads_as_it_was_typed():
    parts = {"message": "review is running…", "name": "/review", "args": "the cart"}
    prompt = "\n".join(f"<command-{tag}>{text}</command-{tag}>" for tag, text in parts.items())
    assert own_words(prompt) == "/review the cart"
