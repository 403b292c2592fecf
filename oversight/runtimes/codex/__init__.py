"""Codex CLI."""

from oversight.runtimes import Runtime

RUNTIME = Runtime(
    name="codex",
    title="Codex",
    program="codex",
    package="@openai/codex",
    resume="codex resume",
    tells_agents_apart=True,
    carries_context=frozenset({"session_start", "prompt", "call", "result", "agent_start"}),
    halt=(
        "A halt refuses every call and prompt. It cannot end a turn, so the model spends tokens "
        "until it gives up, nor end or see what is typed into a command that is already running."
    ),
    unguarded_causes=(
        "It skips hooks that you have not trusted, and any change to them undoes that trust. "
        "Start `codex` there and trust them when it asks. If it does not ask, run `oversight "
        "doctor`."
    ),
)
