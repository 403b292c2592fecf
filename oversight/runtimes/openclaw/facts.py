"""What the guard must know about OpenClaw."""

from oversight.guard.runtime_facts import RuntimeFacts

FACTS = RuntimeFacts(
    programs=("openclaw",),
    folder=".openclaw",
    hook_settings=("openclaw.json", "extensions"),
    folder_variables={
        "OPENCLAW_HOME": ".",
        "OPENCLAW_STATE_DIR": ".openclaw",
        "OPENCLAW_CONFIG_PATH": ".openclaw/openclaw.json",
    },
    unhooking_arguments=r"""plugins\ (disable|uninstall) | config\ (un)?set\ plugins
        | ^(reset|uninstall)\b | ^(--\S+\ )*--(dev|profile)(\s|=|$)""",
    unhooking_variables={"OPENCLAW_PROFILE": ("default",)},
    sending_commands="openclaw message send|broadcast",
    profile_folder_prefix=".openclaw-",
    private_entries=("credentials",),
)
