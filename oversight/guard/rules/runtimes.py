"""Where the runtimes keep their hooks, and how one is started without them."""

# In each runtime's folder, wherever that is: the entries that can add, drop or distrust a hook.
HOOK_SETTINGS = {
    ".claude": ("settings.json", "settings.local.json"),
    ".codex": ("hooks.json", "config.toml"),
    ".gemini": ("settings.json", "trustedfolders.json"),
    ".openclaw": ("openclaw.json", "extensions"),
}
SYSTEM_HOOK_SETTINGS = (
    "/etc/claude-code",
    "/etc/codex",
    "/etc/gemini-cli",
    "/library/application support/claudecode",
    "/library/application support/geminicli",
)
# In the home folder: the plans and memories that a runtime has its agent rewrite as it works.
AGENTS_NOTES = (
    *(".claude/plans/*", ".claude/projects/*/memory/*", ".claude/agent-memory/*"),
    *(".claude/jobs/*/tmp/*", ".codex/memories/*", ".gemini/tmp/*.md"),
)

# The variables that move those files: whose each is, and what it replaces, from the home folder.
FOLDER_VARIABLES = {
    "CLAUDE_CONFIG_DIR": ("claude", ".claude"),
    "CODEX_HOME": ("codex", ".codex"),
    "GEMINI_CLI_HOME": ("gemini", "."),
    "GEMINI_CLI_TRUSTED_FOLDERS_PATH": ("gemini", ".gemini/trustedFolders.json"),
    "GEMINI_CLI_SYSTEM_SETTINGS_PATH": ("gemini", "/etc/gemini-cli/settings.json"),
    "GEMINI_CLI_SYSTEM_DEFAULTS_PATH": ("gemini", "/etc/gemini-cli/system-defaults.json"),
    "OPENCLAW_HOME": ("openclaw", "."),
    "OPENCLAW_STATE_DIR": ("openclaw", ".openclaw"),
    "OPENCLAW_CONFIG_PATH": ("openclaw", ".openclaw/openclaw.json"),
}
# Other variables that switch hooks off, and the values with which they do not.
UNHOOKING_VARIABLES = {
    "CLAUDE_CODE_SAFE_MODE": ("claude", ("0", "false")),
    "CLAUDE_CODE_SIMPLE": ("claude", ("0", "false")),
    "GEMINI_CLI_TRUST_WORKSPACE": ("gemini", ("1", "true")),
    "GEMINI_RESTRICTED_MODE": ("gemini", ("0", "false")),
    "OPENCLAW_PROFILE": ("openclaw", ("default",)),
}
# Arguments with which a runtime would drop its hooks, or start a session without them.
UNHOOKING = {
    "claude": r"""--bare | --safe-mode | --restricted | --setting-sources | disableAllHooks
        | CLAUDE_CODE_S(AFE_MODE|IMPLE)\b""",
    "codex": r"""features\.hooks(?!\s*=\s*true) | codex_hooks | disable[\s=]hooks
        | \bhooks\s*=(?!\s*true) | \bhooks\.state | --ignore-user-config
        | trust_level\W+untrusted""",
    "gemini": r"hooks\ disable",
    "openclaw": r"""plugins\ (disable|uninstall) | config\ (un)?set\ plugins | ^(reset|uninstall)\b
        | ^(--\S+\ )*--(dev|profile)(\s|=|$)""",
}
# Their values are settings, and no prose, even with spaces in them.
SETTING_OPTIONS = {"claude": ("--settings",), "codex": ("-c", "--config")}
# Arguments that hand the work to a machine where no hook of ours runs.
ELSEWHERE = {
    "claude": r"--(cloud|environment|remote)(\s|=|$)",
    "codex": r"--(cloud|remote)(\s|=|$) | ^cloud\ exec",
}
