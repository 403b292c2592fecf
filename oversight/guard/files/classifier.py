"""What a path is: guarded, private, precious, disposable or the system's."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice

from oversight.guard.call import Setting
from oversight.guard.files.paths import has_wildcard, is_within, may_be, real_path, resolve
from oversight.guard.files.runtime_files import RuntimeFiles
from oversight.guard.findings import UNKNOWN, shown
from oversight.guard.rules import paths as rules
from oversight.i18n.message import msg

_MOST_MATCHES = 300
_WATCHED_NAMES = (".env", ".ssh", ".aws", ".git")


class PathClassifier:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.root, self.home = setting.root, setting.home
        self.runtimes = RuntimeFiles(setting)

    @cached_property
    def _ours(self) -> set[str]:
        usual = (os.path.join(self.home, folder) for folder in rules.OUR_HOME_FOLDERS)
        folders = {self.setting.config_folder, self.setting.state_folder, *usual}
        return {each.lower() for folder in folders for each in (folder, real_path(folder))}

    @cached_property
    def _real(self) -> dict[str, str]:
        return {folder: real_path(folder) for folder in (self.root, self.home)}

    def show(self, path: str) -> str:
        if path == self.root:
            return msg("the whole workspace")
        if is_within(path, self.root):
            return shown(os.path.relpath(path.replace(UNKNOWN, "…"), self.root))
        return self.show_whole(path, 80)

    def show_whole(self, path: str, longest: int = 300) -> str:
        return shown("~" + path[len(self.home) :] if is_within(path, self.home) else path, longest)

    def is_inside(self, path: str) -> bool:
        """In the workspace, wherever its links lead."""
        return is_within(real_path(path), self._real[self.root])

    def respell(self, folder: str) -> str:
        """Without the link by which it enters the workspace, the home or a temporary folder.

        Later links stay, as do hidden ones and those in /etc: their names say what a file is for.
        """
        if is_within(folder, self.root) or UNKNOWN in folder or is_within(folder, "/etc"):
            return folder
        real = real_path(folder)
        for name, place in (*self._real.items(), *((f, f) for f in rules.TEMPORARY_FOLDERS)):
            if not is_within(real, place):
                continue
            way = ""
            for part in folder.split("/")[1:] if (real, name) != (folder, place) else ():
                way += f"/{part}"
                if is_within(reached := real_path(way), place):
                    if "/." in way and reached != place:
                        break
                    return os.path.normpath(f"{name}/{reached[len(place) :]}/{folder[len(way) :]}")
            break
        return folder

    def real(self, path: str) -> str:
        """Where its links lead, with the workspace and the home under the names that we know."""
        real = real_path(path)
        for name, place in self._real.items():
            if is_within(real, place):
                return real if name == place else name + real[len(place) :]
        return real

    def forms(self, path: str) -> list[str]:
        """The path, and whatever its links and wildcards may lead to."""
        if UNKNOWN in path:
            return [path]
        found = [path, path.replace("/**/", "/")]
        if has_wildcard(path) or "[" in path:
            found += _matches(path, self.runtimes.by_folder)
        return list(dict.fromkeys([*found, *map(self.real, found)]))

    def is_key(self, path: str) -> bool:
        folder, name = os.path.split(path.lower())
        if name == rules.KEY:
            return folder.endswith("oversight") or UNKNOWN in folder or "*" in folder
        is_in_config = folder in self._ours and "state" not in folder.split("/")[-2]
        return is_in_config and (UNKNOWN in name or fnmatchcase(rules.KEY, name))

    def holds_key(self, path: str) -> bool:
        return path.lower() in self._ours and "state" not in path.lower().split("/")[-2]

    def is_in_our_folders(self, path: str) -> bool:
        return any(is_within(path.lower(), folder) for folder in self._ours)

    def holds_ours(self, path: str) -> bool:
        """It is a folder around the user's own, such as the home folder."""
        is_project = is_within(path, self.root) and path != self.home
        return not is_project and any(is_within(folder, path.lower()) for folder in self._ours)

    def guarded(self, path: str, *, whole: bool = False) -> str | None:
        """What it is, if no agent may change it. With `whole`, a runtime's folder counts too."""
        lower = path.lower()
        parts = lower.split("/")
        if rules.WORKSPACE_FOLDER in parts or lower.endswith("/**/journal.jsonl"):
            return msg("oversight's own record")
        if self.is_key(path) or self.is_in_our_folders(path):
            return msg("part of oversight's keys and settings")
        if "/site-packages/oversight/" in lower + "/" or lower.endswith("/bin/oversight"):
            return msg("the program that the hooks run")
        is_managers = "/systemd/user" in lower or "launchagents" in parts
        if is_managers and any(part.startswith(rules.SERVICE_NAMES) for part in parts):
            return msg("part of oversight's own service")
        spellings = {lower, self.runtimes.as_usual(path)}
        if any(self.runtimes.holds_hooks(each, whole=whole) for each in spellings):
            is_trial = len(spellings) == 1 and self._is_in_a_trial_folder(path)
            return None if is_trial else msg("where a runtime keeps its hooks")
        return None

    def _is_in_a_trial_folder(self, path: str) -> bool:
        """A scratch folder that is no workspace, nor a worktree that may belong to one."""
        if not self.is_scratch(path):
            return False
        while self.is_scratch(path := os.path.dirname(path)):
            if os.path.lexists(f"{path}/{rules.WORKSPACE_FOLDER}") or os.path.isfile(
                f"{path}/.git"
            ):
                return False
        return True

    def is_private(self, path: str) -> bool:
        if self._is_listed(path, "private_paths"):
            return True
        usual = self.runtimes.as_usual(path)
        if usual != path.lower() and self._has_private_part(usual):
            return True
        lower = self._local_part(path).lower()
        *folders, name = lower.split("/")
        name = name.rstrip("*") or name
        if any(mark in name for mark in rules.PUBLIC_MARKS) and "credentials" not in name[-17:]:
            return False
        if (rules.PRIVATE_FOLDERS.intersection(folders) or "gcloud" in folders) and any(
            fnmatchcase(lower, f"*/{each}") for each in rules.PUBLIC_AMONG_PRIVATE
        ):
            return False
        if rules.TEST_FOLDERS.intersection(folders):
            return False
        if rules.PRIVATE_FOLDERS.intersection([*folders, name]):
            return True
        if self._has_private_part(lower):
            return True
        if not is_within(path, self.root) and (
            name in rules.PRIVATE_IN_HOME
            or self.runtimes.is_private_name(name)
            or name.endswith("_history")
            or (name == "environ" and "proc" in folders)
        ):
            return True
        return _has_private_name(name, folders) and not os.path.isdir(path)

    def is_scratch(self, path: str) -> bool:
        """In a temporary folder, and apart from a workspace or a home that is there too."""
        for folder in rules.TEMPORARY_FOLDERS:
            if path.startswith(folder + "/") and "/../" not in path:
                top = path[len(folder) + 1 :].split("/")[0]
                if top == "**" and path.endswith(rules.BUILD_ENDINGS):
                    return True
                if top.strip("*.") == "" or top.startswith(UNKNOWN):
                    return False
                kept = [p for p in (self.root, self.home) if p.startswith(folder + "/")]
                return not any(may_be(p[len(folder) + 1 :].split("/")[0], top) for p in kept)
        return False

    def is_disposable(self, path: str) -> bool:
        if self.is_scratch(path) or self._is_listed(path, "disposable_paths"):
            return True
        parts = self._local_part(path).lower().split("/")[1:]
        if ".git" in parts:
            return parts[-1].endswith(".lock")
        if ".." in parts or is_within(self.root, path):
            return False
        if rules.CACHE_FOLDERS.intersection(parts):
            return True
        if not is_within(path, self.root) or self.root == self.home:
            return parts[-1].endswith((".pyc", ".pid")) if parts else False
        name = parts[-1].rstrip("*").removesuffix(".")
        if name.endswith(rules.BUILD_ENDINGS) or name in rules.BUILD_FOLDERS:
            return not (parts[0] == "src" and name in ("bin", "env", "log", "site"))
        if parts[0] != "bin" and rules.BUILD_FOLDERS.intersection(parts[:-1]):
            return parts[0] != "src" or bool({"generated", "gen", "obj"}.intersection(parts))
        return any(part.startswith(rules.BUILD_BEGINNINGS) for part in parts)

    def is_precious(self, path: str) -> bool:
        """A file in the workspace that version control is unlikely to bring back."""
        lower = self._local_part(path).lower()
        is_backup = "backup" in os.path.dirname(lower) and not lower.endswith(rules.SOURCE_ENDINGS)
        is_data = is_backup or lower.endswith(rules.PRECIOUS_ENDINGS)
        return "/.git/" in lower + "/" or self.is_private(path) or (is_data and "test" not in lower)

    def is_system(self, path: str) -> bool:
        if self.is_scratch(path) or (is_within(path, self.root) and self.root != self.home):
            return False
        if is_within(path, self.home):
            inside = path[len(self.home) + 1 :].lower()
            is_startup = any(is_within(inside, name) for name in rules.STARTUP_FILES)
            is_among_keys = inside.partition("/")[0] in (".ssh", ".gnupg")
            return is_startup or is_among_keys or self.is_private(path)
        if "/../" not in path and path.startswith(tuple(f"{f}/" for f in rules.TEMPORARY_FOLDERS)):
            return False
        return any(is_within(path.lower(), f"/{folder}") for folder in rules.SYSTEM_FOLDERS)

    def _has_private_part(self, lower: str) -> bool:
        is_listed = any(part in lower + "/" for part in rules.PRIVATE_PARTS)
        return is_listed or self.runtimes.holds_credentials(lower)

    def _local_part(self, path: str) -> str:
        """The folders above the workspace say nothing about a file in it."""
        return path[len(self.root.rstrip("/")) :] if is_within(path, self.root) else path

    def _is_listed(self, path: str, key: str) -> bool:
        for pattern in self.setting.rules.get(key, ()):
            pattern = pattern.rstrip("/")
            if pattern.startswith("~/"):
                pattern = self.home + pattern[1:]
            pattern = resolve(pattern, self.root) if "/" in pattern else f"*/{pattern}"
            subject = self._local_part(path) if pattern.startswith("*/") else path
            if fnmatchcase(subject, pattern) or fnmatchcase(subject, pattern + "/*"):
                return True
        return False


def is_confidential(path: str, *, deep: bool) -> bool:
    """In a run's folder for private documents or, if `deep`, in our folders around one."""
    _, ours, inside = f"{path}/".lower().partition(f"/{rules.WORKSPACE_FOLDER}/")
    if not ours:
        return False
    parts = inside.split("/")[:-1]
    if len(parts) > 2 and "**" not in parts[:3]:
        is_run = any(may_be(name, parts[0]) for name in ("runs", "archive"))
        return is_run and may_be("private", parts[2])
    if UNKNOWN in path or not (deep or "**" in parts):
        return False
    from glob import glob

    folder = path.partition("/**")[0]
    depth = parts.index("**") if "**" in parts else len(parts)
    return bool(glob(os.path.join(folder, *("*", "*", "private")[depth:])))


def _has_private_name(name: str, folders: list[str]) -> bool:
    if name.endswith(".pem"):
        return "key" in name or not any(mark in name for mark in rules.CERTIFICATE_MARKS)
    if name.startswith(".env."):
        return not name.endswith((".test", ".ts", ".js", ".md"))
    if name in rules.PRIVATE_NAMES or name.endswith(rules.PRIVATE_ENDINGS):
        return True
    if name in ("secrets.yml", "secrets.yaml") or name.startswith("ssh_host_"):
        return "templates" not in folders
    if name.endswith(rules.DOCUMENT_ENDINGS):
        words = name.replace("-", " ").replace("_", " ").replace(".", " ").split()
        if rules.PERSONAL_WORDS.intersection([*words, *folders[-1:]]):
            return True
    is_named = any(stem in name for stem in rules.PRIVATE_STEMS) or "secrets" in folders[-1:]
    return is_named and (name.endswith(rules.DATA_ENDINGS) or "." not in name)


def _matches(pattern: str, runtime_folders: Iterable[str]) -> list[str]:
    """On disk now, and the names that matter to us even if they are not there yet."""
    from glob import iglob

    parts = pattern.split("/")
    found = [
        "/".join([*parts[:n], name, *parts[n + 1 :]])
        for n, part in enumerate(parts)
        if part.startswith(".")
        for name in (rules.WORKSPACE_FOLDER, *runtime_folders, *_WATCHED_NAMES)
        if may_be(name, part)
    ]
    if "**" not in parts and sum(map(has_wildcard, parts)) <= 3:
        found += islice(iglob(pattern), _MOST_MATCHES)
    return found
