"""The settings whose wrong type makes Claude Code 2.1.358 ignore the whole file, hooks and all.

Those inside a list's objects are left out. `tests/clients/test_connections.py` checks the rest.
"""

from typing import Annotated, Literal, TypedDict

from msgspec import Meta

from oversight.runtimes.connecting.settings_shapes import HookGroups, shape_of

Object = dict[str, object]


class _Attribution(TypedDict, total=False):
    commit: str
    pr: str
    sessionUrl: bool


TYPES: dict[object, str] = {
    str: """
        $schema advisorModel agent apiKeyHelper attributionProject
        autoMemoryDirectory autoUpdatesChannel awsAuthRefresh awsCredentialExport claudeMd
        customHeadersHelper daemonColdStart defaultShell defaultView downloadsMirrorUrl
        fileSuggestion.command gcpAuthRefresh language managedSourcesBehavior minimumVersion model
        modelOverrides.* otelHeadersHelper outputStyle parentSettingsBehavior
        permissions.defaultMode permissions.disableAutoMode permissions.disableBypassPermissionsMode
        plansDirectory pluginTrustMessage prUrlTemplate processWrapper proxyAuthHelper
        remote.defaultEnvironmentId requiredMaximumVersion requiredMinimumVersion
        sandbox.credentials.preset sandbox.ripgrep.command skillOverrides.* spinnerVerbs.mode
        statusLine.command timeFormat timeZone tui voice.mode workflowSizeGuideline worktree.baseRef
    """,
    bool: """
        agentPushNotifEnabled allowAllClaudeAiMcps allowClaudeInChromeWithManagedMcp
        allowNestedModelAccessUnderForceLogin alwaysThinkingEnabled
        autoCompactEnabled autoDreamEnabled autoMemoryEnabled autoMode.classifyAllShell
        autoScrollEnabled bashEditDiffEnabled disableAllHooks disableReplyCheck
        emojiCompletionEnabled fastMode forceRemoteSettingsRefresh idleCompaction
        includeCoAuthoredBy includeGitInstructions inputNeededNotifEnabled
        permissions.blockReadsOutsideWorkingDirectories
        permissions.blockWritesOutsideWorkingDirectories permissions.denyInsteadOfPrompting
        permissions.webFetchAllowRulesSkipAsk precomputeCompactionEnabled prefersReducedMotion
        promptSuggestionEnabled respectGitignore respondToBashCommands sandbox.allowAppleEvents
        sandbox.allowManagedExcludedCommandsOnly sandbox.allowNestedUserNamespaces
        sandbox.allowNewRepositories sandbox.allowUnsandboxedCommands
        sandbox.autoAllowBashIfSandboxed sandbox.credentials.allowPlaintextInject
        sandbox.enableWeakerNestedSandbox sandbox.enableWeakerNetworkIsolation sandbox.enabled
        sandbox.failIfUnavailable sandbox.filesystem.allowManagedReadPathsOnly
        sandbox.filesystem.disabled sandbox.network.allowAllUnixSockets
        sandbox.network.allowLocalBinding sandbox.network.allowManagedDomainsOnly
        sandbox.network.strictAllowlist showClearContextOnPlanAccept showMessageTimestamps
        showThinkingSummaries showTurnDuration spinnerTipsEnabled statusLine.hideVimModeIndicator
        switchModelsOnFlag syntaxHighlightingDisabled terminalProgressBarEnabled
        terminalTitleFromRename todoFeatureEnabled verbose voice.autoSubmit voice.enabled
        voiceEnabled wheelScrollAccelerationEnabled workflowKeywordTriggerEnabled
        wslInheritsWindowsSettings
    """,
    float: """
        desktopSessionCleanupPeriodDays feedbackSurveyRate sandbox.network.httpProxyPort
        sandbox.network.socksProxyPort skillListingBudgetFraction skillListingMaxDescChars
        statusLine.padding
    """,
    bool | None: """
        allowManagedHooksOnly allowManagedMcpServersOnly allowManagedPermissionRulesOnly
        autoContinueAtUsageLimit autoUploadSessions channelsEnabled disableAgentView disableArtifact
        disableBundledSkills disableClaudeAiConnectors disableCommandPluginSources
        disableRemoteControl disableSideloadFlags disableSkillShellExecution
        disableWindowsBashCommandSplit disableWorkflows enableAllProjectMcpServers enableArtifact
        enableWorkflows enforceAvailableModels fastModePerSessionOptIn fileCheckpointingEnabled
        isolatePeerMachines remoteControlAtStartup skipAutoPermissionPrompt
        skipDangerousModePermissionPrompt skipWebFetchPreflight syncClaudeAiPlugins
        syncClaudeAiSkills useAutoModeDuringPlan
    """,
    Object: """
        env pluginConfigs.* sandbox.credentials.sigv4 sandbox.network.tlsTerminate
    """,
    bool | _Attribution: "attribution",
    list[object]: """
        permissions.allow permissions.ask permissions.deny sandbox.filesystem.deny
    """,
    list[str]: """
        allowedHttpHookUrls autoMode.allow autoMode.environment autoMode.hard_deny
        autoMode.soft_deny availableModels claudeMdExcludes companyAnnouncements fallbackModel
        httpHookAllowedEnvVars permissions.additionalDirectories pluginSuggestionMarketplaces
        sandbox.excludedCommands sandbox.filesystem.allowRead sandbox.filesystem.allowWrite
        sandbox.filesystem.denyRead sandbox.filesystem.denyWrite sandbox.ignoreViolations.*
        sandbox.network.allowMachLookup sandbox.network.allowUnixSockets
        sandbox.network.allowedDomains sandbox.network.deniedDomains sandbox.network.trustGitOverSsh
        sandbox.ripgrep.args spinnerVerbs.verbs worktree.sparsePaths worktree.symlinkDirectories
    """,
    list[str] | str: """
        disabledMcpjsonServers enabledMcpjsonServers forceLoginOrgUUID
    """,
    list[str] | bool | Object: "enabledPlugins.*",
    list[Object] | None: """
        allowedMarketplaces blockedMarketplaces strictKnownMarketplaces
    """,
    list[float]: "sandbox.network.allowLocalPorts",
    list[Object]: """
        allowedChannelPlugins sandbox.credentials.awsPairs sandbox.credentials.envVars
        sandbox.credentials.files sshConfigs
    """,
    str | None: "feedbackDrafts disableAutoMode",
    bool | str | None: "disableDeepLinkRegistration",
    Annotated[int, Meta(gt=0)]: "cleanupPeriodDays",
    Literal["command"]: "statusLine.type fileSuggestion.type",
}
SHAPE = shape_of(
    TYPES, required="statusLine.type statusLine.command fileSuggestion.type fileSuggestion.command"
)

# A later release may accept more of these.
HOOKS_SHAPE = shape_of(
    {HookGroups: "hooks.PermissionRequest hooks.PreSkillShellCommand hooks.PreToolUse"}
)
CHOICES = {
    "permissions.defaultMode": "acceptEdits auto bypassPermissions default dontAsk plan manual",
    "permissions.disableBypassPermissionsMode": "disable",
    "permissions.disableAutoMode": "disable",
    "worktree.baseRef": "fresh head",
    "workflowSizeGuideline": "unrestricted small medium large",
    "defaultShell": "bash powershell",
    "parentSettingsBehavior": "first-wins merge",
    "managedSourcesBehavior": "first-wins merge",
    "sandbox.credentials.preset": "standard none",
    "feedbackDrafts": "notify quiet off",
    "spinnerVerbs.mode": "append replace",
    "autoUpdatesChannel": "latest stable rc",
    "tui": "default fullscreen",
    "voice.mode": "hold tap",
    "disableAutoMode": "disable",
    "daemonColdStart": "transient ask",
    "disableDeepLinkRegistration": "disable",
    "defaultView": "chat transcript",
}
