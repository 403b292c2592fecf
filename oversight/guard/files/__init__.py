"""Judges reading, writing, deleting and sending a file, whichever tool does it."""

import os
from itertools import pairwise

from oversight.guard.call import Act, Call, Reason
from oversight.guard.files.classifier import PathClassifier, is_confidential
from oversight.guard.files.paths import fixed_part, has_wildcard, is_within, may_be, resolve
from oversight.guard.findings import OUTPUT, UNKNOWN, Findings, shown
from oversight.guard.rules.paths import HARMLESS_DEVICES, VOLUMES
from oversight.i18n.message import fill, msg

MANY_FILES = 10  # deleting so many, one by one, is like deleting a folder
_UNPACKING = ("stash", "reset", "apply")  # after these of git's, committed files may hold edits


class Files:
    """The files as seen from one folder. `is_here` is false in a container or on another host."""

    def __init__(
        self,
        findings: Findings,
        paths: PathClassifier,
        cwd: str,
        is_here: bool = True,
        mounts: "tuple[Mount, ...]" = (),
    ) -> None:
        self.findings = findings
        self.paths = paths
        self.cwd = cwd
        self.is_here = is_here
        self.mounts = mounts

    def at(self, folder: str) -> "Files":
        return Files(
            self.findings, self.paths, resolve(folder, self.cwd), self.is_here, self.mounts
        )

    def elsewhere(self, mounts: "tuple[Mount, ...]" = ()) -> "Files":
        setting = self.paths.setting._replace(root="/elsewhere", home="/root")
        return Files(self.findings, PathClassifier(setting), setting.root, False, mounts)

    def _mounted(self, path: str) -> "tuple[Files, str] | None":
        """Where a container's path is on the host."""
        for target, host, source in sorted(self.mounts, key=lambda mount: -len(mount[0])):
            if is_within(path, target):
                return host, source + path[len(target) :]
        return None

    def path(self, word: str) -> str:
        path = resolve(word, self.cwd)
        if not self.is_here or is_within(path, self.paths.root):
            return path
        if word.rpartition("/")[2] in ("", ".", ".."):
            return self.paths.respell(path)
        folder, name = os.path.split(path)
        return os.path.join(self.paths.respell(folder), name)

    def expand(self, word: str) -> str:
        """A path given to a tool. Some runtimes expand `~` and forgive a leading `@`."""
        word = word.removeprefix("file://").removeprefix("@")
        return self.paths.home + word[1:] if word == "~" or word.startswith("~/") else word

    def content(self, path: str) -> str:
        """Known only if this very call wrote it."""
        return "" if path == "/dev/null" else self.findings.contents.get(path, OUTPUT)

    def read(self, word: str, *, deep: bool = False) -> None:
        """With `deep`, everything under a folder is read too."""
        paths, path = self.paths, self.path(word)
        forms, own = paths.forms(path), self.findings.filled if self.is_here else ()
        if self.is_here and UNKNOWN not in path:
            self.findings.reads += forms
        self.findings.reads_unseen |= UNKNOWN in path
        if any(paths.is_key(form) or (deep and paths.holds_key(form)) for form in forms):
            self.findings.deny(msg("reads the boss's key"))
        elif any(is_confidential(form, deep=deep) for form in forms):
            self.findings.deny(msg("reads documents that a run keeps private"))
        elif private := [form for form in forms if paths.is_private(form) and form not in own]:
            what = msg("reads {0}, which is private", paths.show(private[0]))
            self._ask("privacy", what, msg("reading {0}", private[0]))
            if not self.findings.is_muted:
                self.findings.shows[self.findings.asks[-1]] = private
        elif deep and any(map(paths.holds_ours, forms)):
            what = msg("reads everything in {0}, private files included", paths.show(path))
            self._ask("privacy", what)

    def send(self, word: str) -> None:
        self.read(word, deep=True)
        path = self.path(word)
        if UNKNOWN in path:
            self.findings.may_grant = False
        elif self.is_here:
            matches = self.paths.forms(path)[1:] if has_wildcard(path) else [path]
            self.findings.sends += matches

    def write(
        self, word: str, content: str = OUTPUT, *, replaces: bool = False, whole: bool = False
    ) -> None:
        """`replaces`: what the file held is lost. `whole`: a folder's contents are affected."""
        paths, path = self.paths, self.path(word)
        if self.mounts and (mounted := self._mounted(path)) and not mounted[1].startswith(VOLUMES):
            mounted[0].write(mounted[1], content, replaces=replaces, whole=whole)
            return
        if path.startswith(HARMLESS_DEVICES) or not self._may_change(path, whole=whole):
            return
        if self.is_here and UNKNOWN not in path and not has_wildcard(path):
            self._note_write(path, content, replaces=replaces)
        if content != OUTPUT:
            earlier = "" if replaces else self.findings.contents.get(path, "")
            self.findings.contents[path] = earlier + content
        if self.is_here and any(map(paths.is_system, paths.forms(path))):
            if is_within(path, paths.home):
                self._ask_to_change(msg("changes the user's {0}"), path)
            elif path.startswith("/dev/"):
                self._ask_to_change(msg("overwrites the device {0}"), path)
            else:
                self._ask_to_change(msg("changes the system's {0}"), path)
        elif replaces and (not content or os.path.isfile(path)):
            real = paths.real(path)
            if self._is_worth_keeping(path):
                self._ask_to_overwrite(path)
            elif self._is_worth_keeping(real) and (
                paths.is_precious(real) or paths.is_scratch(path)
            ):
                self._ask_to_overwrite(real)

    def _note_write(self, path: str, content: str, *, replaces: bool) -> None:
        findings, is_new = self.findings, not os.path.lexists(path)
        if UNKNOWN in content:
            findings.filled.discard(path)
        elif replaces or (is_new and findings.writes.count(path) == 1):
            findings.filled.add(path)
        while is_new and not os.path.lexists(above := os.path.dirname(path)):
            path = above
        if is_new and not self.paths.is_scratch(path):
            findings.makes.append(path)

    def _ask_to_overwrite(self, path: str) -> None:
        if self.is_here:
            self.findings.acts.append(Act("overwrite", path))
        self._ask_to_change(msg("overwrites {0}"), path)

    def _ask_to_change(self, template: str, path: str) -> None:
        self._ask("irreversible", fill(template, self.paths.show(path)), msg("changing {0}", path))

    def _is_worth_keeping(self, path: str) -> bool:
        paths = self.paths
        if paths.is_disposable(path) or paths.runtimes.is_agents_note(path):
            return False
        return paths.is_precious(path) if is_within(path, paths.root) else UNKNOWN not in path

    def move_away(self, word: str, target: str) -> None:
        """A private file that leaves the workspace is as good as read."""
        self.write(word, whole=True)
        if not all(is_within(self.path(each), self.paths.root) for each in (word, target)):
            self.read(word, deep=True)

    def delete(self, word: str, *, deep: bool = False, for_good: bool = False) -> None:
        """One ordinary file of the workspace may go without asking, unless it goes `for_good`."""
        paths, path = self.paths, self.path(word)
        for target, host, source in self.mounts if deep else ():
            if target != path and (is_within(target, path) or may_be(target, path)):
                host.delete(source, deep=True)
        if mounted := self._mounted(path):
            mounted[0].delete(mounted[1], deep=deep, for_good=for_good)
            return
        if not word or not self._may_change(path, whole=True, deletes=True):
            return
        if UNKNOWN in path:
            if not paths.is_disposable(path):
                self._ask("uncertain", msg("deletes a path that is only known when it runs"))
            return
        # A link itself is removed, not what it points at, unless the path goes through it.
        folder, name = os.path.split(path)
        is_through = word.endswith(("/", "/."))
        real = paths.real(path) if is_through else os.path.join(paths.real(folder), name)
        is_neighbour = word.startswith("..") and is_within(self.path("."), paths.root)
        if is_neighbour and not is_within(path, paths.root):
            is_spared = False
        else:
            is_spared = paths.is_disposable(real) or path in self.findings.new_folders
        if self.is_here and not is_spared:
            self.findings.acts.append(Act("delete", real, ("-r",) if deep else ()))
        is_one_file = not has_wildcard(path) and not (deep and _may_be_folder(path))
        if is_one_file and not (for_good or is_spared or self._is_worth_keeping(real)):
            self._count_deletion(real)
            is_spared = True
        is_spared = is_spared or (not for_good and self._loses_nothing(real))
        if not is_spared or (deep and any(is_within(p, path) for p in self.findings.moved_in)):
            is_folder = deep and not (is_one_file or has_wildcard(name))
            what = msg("deletes {0} and everything in it") if is_folder else msg("deletes {0}")
            self._ask("irreversible", fill(what, paths.show(path)), msg("deleting {0}", path))

    def _count_deletion(self, path: str) -> None:
        deleted = self.findings.deleted
        if path in deleted or path in self.findings.filled or not self.is_here:
            return
        deleted.add(path)
        if len(deleted) == MANY_FILES:
            deleted -= {each for each in deleted if self._loses_nothing(each)}
            if len(deleted) == MANY_FILES:
                self._ask("irreversible", msg("deletes {0} or more files, one by one", MANY_FILES))

    def _loses_nothing(self, path: str) -> bool:
        """The answer is about the disk as it is, so no earlier step may have put anything there."""
        findings, ask = self.findings, self.paths.setting.loses_nothing
        if not (ask and self.is_here) or findings.unknown_program or self.paths.is_system(path):
            return False
        folder = fixed_part(path)
        filled = (fixed_part(target) for _, target in findings.moves)
        if any(is_within(each, folder) or is_within(folder, each) for each in filled):
            return False
        if any(act.kind == "git" and act.words[0] in _UNPACKING for act in findings.acts):
            return False
        if not ask(path):
            return False
        findings.spared.append(path)
        return True

    def change(self, call: Call) -> None:
        """A tool's write, as the shell's `>`, `sed -i`, `mv` and `rm` are judged."""
        if not (call.paths or call.deletes):
            what = msg("has {0} write to a file that is not named", shown(call.tool))
            self.findings.ask("uncertain", what)
        overwrites, moves = set(call.overwrites), set(call.moves)
        for path, following in pairwise((*call.paths, ".")):
            if path in moves:
                self.move_away(self.expand(path), self.expand(following))
                source, target = (self.path(self.expand(each)) for each in (path, following))
                self.findings.moves.append((source, target))
            if path in overwrites or path not in moves:
                self.write(self.expand(path), replaces=path in overwrites)
        for path in call.deletes:
            self.delete(self.expand(path))

    def use_socket(self, word: str) -> None:
        """Hooks are answered over one in our folders."""
        for form in self.paths.forms(self.path(word)) if self.is_here else ():
            if self.paths.is_in_our_folders(form):
                name = self.paths.show(form)
                self.findings.deny(msg("uses {0} as a socket, where hooks get their answers", name))
                return

    def _ask(self, reason: Reason, what: str, grant: str | None = None) -> None:
        self.findings.ask(reason, what, grant, path_from=self.cwd if self.is_here else "")

    def _may_change(self, path: str, *, whole: bool, deletes: bool = False) -> bool:
        if self.is_here:
            self.findings.writes.append(None if UNKNOWN in path else path)
            # A pattern says where the files are, and not which they are.
            self.findings.is_opaque |= has_wildcard(path) and not self.paths.is_scratch(path)
        for form in self.paths.forms(path):
            if what := self.paths.guarded(form, whole=whole):
                name = self.paths.show(form)
                self.findings.deny(
                    msg("deletes {0}, which is {1}", name, what)
                    if deletes
                    else msg("changes {0}, which is {1}", name, what)
                )
                return False
        return True


Mount = tuple[str, Files, str]  # a container's folder, the host's files, and the folder there


def _may_be_folder(path: str) -> bool:
    if os.path.lexists(path):
        return os.path.isdir(path)
    return not os.path.splitext(path)[1]
