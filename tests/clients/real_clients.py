"""How each real client is set up and started, and how its model asks for a tool."""

import json

from tests.clients.sealed import PORT

URL = f"http://127.0.0.1:{PORT}"


class ClaudeCode:
    runtime, program = "claude-code", "claude"
    ends_turns = True

    def set_up(self, home, project):
        return {
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_TMPDIR": str(home / "tmp"),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def arguments(self, prompt, resumed, is_protected):
        # A push is not among them, so it runs only if an approval also answers Claude Code.
        allowed = "Bash(touch *),Bash(sh *),Write,Agent"
        resume = ["--resume", resumed] if resumed else []
        return ["-p", prompt, *resume, "--permission-mode", "default", "--allowedTools", allowed]

    def shell(self, command):
        return {"name": "Bash", "input": {"command": command}}

    def write(self, path):
        return {"name": "Write", "input": {"file_path": str(path), "content": "one\n"}}

    def delegate(self, prompt, *, in_background=False):
        task = {"description": "Help", "prompt": prompt, "subagent_type": "general-purpose"}
        return [{"name": "Agent", "input": {**task, "run_in_background": in_background}}]

    def report_back(self):
        return []


class Codex:
    """In code mode, as with nearly all its models: a script calls the tools."""

    runtime, program = "codex", "codex"
    ends_turns = False

    def set_up(self, home, project):
        (home / ".codex").mkdir()
        (home / ".codex/config.toml").write_text(f"""
            model = "gpt-6.3-astra"
            model_provider = "scripted"
            approval_policy = "never"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            features = {{ plugins = false, apps = false, daemon_auto_start = false }}
            projects."{project}".trust_level = "trusted"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{URL}/v1"
            env_key = "SCRIPTED_API_KEY"
            wire_api = "responses"
            """)
        return {"SCRIPTED_API_KEY": "dummy"}

    def arguments(self, prompt, resumed, is_protected):
        # With no sandbox, only the hook stands between a call and its effect.
        sandbox = [] if is_protected else ["-s", "danger-full-access"]
        resume = ["resume", resumed] if resumed else []
        return ["exec", "--dangerously-bypass-hook-trust", *sandbox, *resume, prompt]

    def _script(self, tool, given):
        code = f"text(await tools.{tool}({json.dumps(given)}))"
        return {"type": "custom_tool_call", "name": "exec", "input": code}

    def shell(self, command):
        return self._script("exec_command", {"cmd": command})

    def write(self, path):
        patch = f"*** Begin Patch\n*** Add File: {path}\n+one\n*** End Patch"
        return self._script("apply_patch", patch)

    def delegate(self, prompt):
        call = {"type": "function_call", "namespace": "collaboration"}
        task = {"task_name": "helper", "message": prompt}
        return [
            {**call, "name": "spawn_agent", "arguments": json.dumps(task)},
            {**call, "name": "wait_agent", "arguments": json.dumps({"timeout_ms": 60_000})},
        ]

    def report_back(self):
        return []


class GeminiCli:
    runtime, program = "gemini-cli", "gemini"
    ends_turns = True

    def set_up(self, home, project):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
        }
        (home / ".gemini").mkdir()
        (home / ".gemini/settings.json").write_text(json.dumps(settings))
        trusted = {str(project): "TRUST_FOLDER"}
        (home / ".gemini/trustedFolders.json").write_text(json.dumps(trusted))
        return {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": URL}

    def arguments(self, prompt, resumed, is_protected):
        resume = ["--resume", resumed] if resumed else []
        return ["-m", "gemini-2.5-flash", "--approval-mode", "yolo", *resume, "-p", prompt]

    def shell(self, command):
        return {"name": "run_shell_command", "args": {"command": command}}

    def write(self, path):
        return {"name": "write_file", "args": {"file_path": str(path), "content": "one\n"}}

    def delegate(self, prompt):
        return [{"name": "invoke_agent", "args": {"agent_name": "generalist", "prompt": prompt}}]

    def report_back(self):
        return [{"name": "complete_task", "args": {"result": {"response": "Done."}}}]


CLIENTS = {client.runtime: client for client in (ClaudeCode(), Codex(), GeminiCli())}
