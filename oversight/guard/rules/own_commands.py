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
