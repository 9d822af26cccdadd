"""The real coding agents, in a scratch home, with telemetry off and a model on loopback."""

import json
import os
import select
import shutil
import signal
import subprocess
import termios
import time
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
PROGRAMS = CACHE / "counterfoil" / "coding-agents" / "node_modules" / ".bin"


class Agent:
    def __init__(self, folder, model):
        self.home, self.work, self.model = folder / "home", folder / "work", model
        for made in (self.home, self.work, folder / "tmp"):
            made.mkdir(parents=True)
        node = Path(shutil.which("node") or "/usr/bin/node").resolve().parent
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "PATH": f"{node}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            **self.prepare(),
        }

    def write(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)

    def run(self, *command):
        return subprocess.run(
            command,
            cwd=self.work,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )

    def turn(self, prompt, calls):
        self.model.calls = list(calls)
        done = self.run(PROGRAMS / self.program, *self.options, prompt)
        assert not self.model.calls, done.stdout + done.stderr
        return done


class ClaudeCode(Agent):
    host, program = "claude-code", "claude"
    options = (
        "--allowedTools=Bash,Read,Write,Edit,Grep,Glob,Monitor,mcp__notes",
        "--permission-mode=acceptEdits",
        "-p",
    )

    def prepare(self):
        return {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "made-up",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }

    def shell(self, command):
        return "Bash", {"command": command}

    def create(self, path, text):
        return "Write", {"file_path": str(path), "content": text}


class Codex(Agent):
    host, program = "codex", "codex"
    options = ("exec", "--skip-git-repo-check", "--sandbox", "danger-full-access")

    def prepare(self):
        self.write(
            ".codex/config.toml",
            'model = "gpt-5.5"\nmodel_provider = "scripted"\ncheck_for_update_on_startup = false\n'
            "[analytics]\nenabled = false\n[feedback]\nenabled = false\n"
            "[features]\nplugins = false\napps = false\n"
            f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{self.model.url}/v1"\n'
            'wire_api = "responses"\nenv_key = "SCRIPTED_KEY"\n',
        )
        return {"SCRIPTED_KEY": "made-up"}

    def shell(self, command):
        return "exec_command", {"cmd": command, "login": False}

    def create(self, path, text):
        return "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch\n"


class Gemini(Agent):
    host, program = "gemini", "gemini"
    options = ("--yolo", "--model", "gemini-2.5-flash", "-p")

    def prepare(self):
        settings = {
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        self.write(".gemini/settings.json", json.dumps(settings))
        return {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": "made-up",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def create(self, path, text):
        return "write_file", {"file_path": str(path), "content": text}

    def turn_on_a_screen(self, prompt, call):
        """Ends when the model has the call's result."""
        self.model.calls, deadline = [call], time.monotonic() + 200
        screen, terminal = os.openpty()
        termios.tcsetwinsize(terminal, (40, 120))
        command = [PROGRAMS / self.program, "--model", "gemini-2.5-flash", "-i", prompt]
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        options = {"cwd": self.work, "env": self.environment, "start_new_session": True}
        with subprocess.Popen(command, **ends, **options) as process:
            try:
                while "functionResponse" not in self.model.heard and time.monotonic() < deadline:
                    if select.select([screen], [], [], 0.1)[0]:
                        os.read(screen, 65536)
            finally:
                os.killpg(process.pid, signal.SIGKILL)
                os.close(screen)
                os.close(terminal)


AGENTS = {agent.host: agent for agent in (ClaudeCode, Codex, Gemini)}
