"""One package for each agent runtime: `hooks`, `usage`, `connection` and `headless`."""

from importlib import import_module
from types import ModuleType
from typing import Literal

RUNTIMES = ("claude-code", "codex", "gemini-cli", "openclaw")


def part_of(
    runtime: str,
    part: Literal["hooks", "usage", "usage_history", "connection", "headless", "recent", "turns"],
) -> ModuleType:
    """Only the part asked for is loaded, because a hook pays for every import."""
    return import_module(f"oversight.runtimes.{runtime.replace('-', '_')}.{part}")
