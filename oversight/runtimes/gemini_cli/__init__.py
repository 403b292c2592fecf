"""Gemini CLI."""

from oversight.runtimes import Runtime

RUNTIME = Runtime(
    name="gemini-cli",
    title="Gemini CLI",
    program="gemini",
    package="@google/gemini-cli",
    resume="gemini --resume",
    tells_agents_apart=False,  # a sub-agent's payloads look exactly like its parent's
    carries_context=frozenset({"session_start", "prompt", "result"}),
    halt=(
        "A halt refuses every call, prompt and model request of the agent and its sub-agents, "
        "which cannot be told apart. It cannot end a command that is already running."
    ),
    unguarded_causes=(
        "It reads its hooks only when it starts, and skips them in a folder that you have not "
        "trusted or when hooksConfig turns them off. Run `oversight doctor`, then start it again."
    ),
)
