"""Claude Code."""

from oversight.runtimes import Runtime

RUNTIME = Runtime(
    name="claude-code",
    title="Claude Code",
    program="claude",
    package="@anthropic-ai/claude-code",
    resume="claude --resume",
    tells_agents_apart=True,
    carries_context=frozenset(
        {"session_start", "prompt", "call", "result", "model", "agent_start"}
    ),
    halt=(
        "A halt refuses every call and prompt, and ends the turn of the agent and its sub-agents. "
        "It cannot end a command that is already running."
    ),
    unguarded_causes=(
        "It skips hooks under --safe-mode, --bare or disableAllHooks, and when a settings file "
        "has lost them or holds an invalid value. Run `oversight doctor`, then start it again."
    ),
)
