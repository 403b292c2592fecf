"""What the guard must know about Gemini CLI."""

from oversight.guard.runtime_facts import RuntimeFacts

FACTS = RuntimeFacts(
    programs=("gemini", "gemini-cli"),
    folder=".gemini",
    hook_settings=("settings.json", "trustedfolders.json"),
    folder_variables={
        "GEMINI_CLI_HOME": ".",
        "GEMINI_CLI_TRUSTED_FOLDERS_PATH": ".gemini/trustedFolders.json",
        "GEMINI_CLI_SYSTEM_SETTINGS_PATH": "/etc/gemini-cli/settings.json",
        "GEMINI_CLI_SYSTEM_DEFAULTS_PATH": "/etc/gemini-cli/system-defaults.json",
    },
    unhooking_arguments=r"hooks\ disable",
    unhooking_variables={
        "GEMINI_CLI_TRUST_WORKSPACE": ("1", "true"),
        "GEMINI_RESTRICTED_MODE": ("0", "false"),
    },
    system_settings=("/etc/gemini-cli", "/library/application support/geminicli"),
    agent_notes=("tmp/*.md",),
    project_variables=("GEMINI_PROJECT_DIR",),
)
