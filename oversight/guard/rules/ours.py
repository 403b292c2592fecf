"""Which of oversight's own commands an agent may use. Every other one is the boss's."""

# By first word, or by first two for a command in a group.
AGENT_COMMANDS = frozenset(
    {
        *("start", "step", "reject", "fail", "ask", "wait", "spend", "note", "brief"),
        *("status", "log", "check", "doctor", "explain", "grant list"),
        *("packet send", "packet ack", "submit", "rollback", "instructions"),
        *("case file", "case rule", "case review", "case confirm"),
        *("contract new", "contract scan", "contract verify", "contract gate", "contract list"),
        *("contract take", "contract amend", "hearing", "completion"),
    }
)

SIGNING_NAMESPACE = "oversight"

# Arguments with which a runtime would drop its hooks, or start a session without them.
UNHOOKING = {
    "claude": ("--bare", "disableAllHooks", "--setting-sources"),
    "codex": ("features.hooks", "codex_hooks", "disable hooks"),
    "gemini": ("hooks disable",),
    "openclaw": (
        *("plugins disable", "plugins uninstall", "config set plugins", "config unset plugins"),
    ),
}
