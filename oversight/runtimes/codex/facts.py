"""What the guard must know about Codex."""

from oversight.guard.runtime_facts import RuntimeFacts

FACTS = RuntimeFacts(
    programs=("codex",),
    folder=".codex",
    hook_settings=("hooks.json", "config.toml"),
    folder_variables={"CODEX_HOME": ".codex"},
    unhooking_arguments=r"""features\.hooks(?!\s*=\s*true) | codex_hooks | disable[\s=]hooks
        | \bhooks\s*=(?!\s*true) | \bhooks\.state | --ignore-user-config
        | trust_level\W+untrusted""",
    setting_options=("-c", "--config"),
    remote_arguments=r"--(cloud|remote)(\s|=|$) | ^cloud\ exec",
    system_settings=("/etc/codex",),
    profile_settings_suffix=".config.toml",
    private_entries=("auth.json",),
    agent_notes=("memories/*",),
)
