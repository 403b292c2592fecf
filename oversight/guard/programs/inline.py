"""Inline code in other languages. Its calls are found by name, and their literals read."""

import re
from collections.abc import Iterator

from oversight.guard.command import Command
from oversight.guard.findings import UNKNOWN, is_secret_name
from oversight.guard.hosts import host_of, is_trusted, judge_fetch, named
from oversight.guard.rules import code as rules
from oversight.i18n.message import msg

_LONGEST_CALL = 2000
_MOST_CALLS = 300
_MOST_BINDINGS = 3


class _Code:
    """Source with its strings and comments lifted out, so that quoted prose matches nothing."""

    def __init__(self, text: str, language: str, home: str) -> None:
        self.literals: list[str] = []
        self.ticked: list[str] = []
        self._home = home
        pattern = rules.LITERALS.get(language, rules.OTHER_LITERALS)
        self.text = re.sub(pattern, self._lift, text.replace("§", ""), flags=re.DOTALL)

    def _lift(self, match: re.Match[str]) -> str:
        if match[0][0] in "#/":
            return ""
        quoted = match[0].lstrip("rRbBfF")
        width = 3 if quoted[:3] in ('"""', "'''") and len(quoted) > 5 else 1
        text = quoted[width:-width].replace("\\n", "\n").replace('\\"', '"').replace("\\'", "'")
        if quoted[0] == "`" or "f" in match[0][: -len(quoted)].lower():
            text = re.sub(r"\$?\{[^{}]*\}", UNKNOWN, text)
        self.ticked += [text] * (quoted[0] == "`")
        self.literals.append(text)
        return f"§{len(self.literals) - 1}§"

    def has(self, pattern: str) -> bool:
        return re.search(pattern, self.text, re.VERBOSE) is not None

    def calls(self, pattern: str) -> Iterator[tuple[str, list[str]]]:
        """Each call's name and arguments; a method's first is what it is called on."""
        for count, match in enumerate(re.finditer(pattern, self.text, re.VERBOSE)):
            before = self.text[max(0, match.start() - 300) : match.start()]
            after = self.text[match.end() : match.end() + _LONGEST_CALL].lstrip(" ")
            if count > _MOST_CALLS:
                yield match[0], [""]
                return
            if not after.startswith(("(", "§", "$", "glob")):
                continue  # imported or named, and not called
            arguments = _arguments(after)
            if before.endswith(".") and (match[0] in rules.METHODS or match[0] == "open"):
                receiver = _receiver(before[:-1])
                if receiver not in ("os", "fs", "io", "File", "gzip") and "require" not in receiver:
                    arguments = [receiver, *filter(None, arguments)]
            yield match[0], arguments

    def strings(self, expression: str, depth: int = 0) -> list[str]:
        """The literals in an expression, through variables; UNKNOWN for one that has none."""
        found: list[str] = []
        if re.search(rules.TEMPORARY, expression):
            return ["/tmp/tmp.??????"]
        expression = re.sub(rules.IMPORT, "", expression)
        expression = re.sub(rules.HOME, "§~§", expression)
        for number, name in re.findall(
            r"§(\d+|~)§|(?<![.\w])(\$?[A-Za-z_]\w*)\b(?![(.=])", expression
        ):
            if number:
                text = self._home if number == "~" else self.literals[int(number)]
                found.append(self._home if text == "HOME" else text)
            elif name not in ("True", "False", "true", "false", "None", "glob"):
                found += self._variable(name, depth)
        if not found and (receiver := re.match(r"\s*(\w+)\.", expression)):
            return self._variable(receiver[1], depth)
        return found or [UNKNOWN]

    def _variable(self, name: str, depth: int) -> list[str]:
        """What it holds, if every binding of it agrees."""
        name = re.escape(name)
        bound = rf"(?<![.\w]){name}\s*=(?!=)([^;\n]+)|\b{name}\s+(?:in|of)\s+([^;\n:]+)"
        values = re.findall(bound, self.text)
        values += [(made, "") for made in re.findall(rf"with\s([^\n]+)\sas\s+{name}\b", self.text)]
        is_followed = all(assigned or "glob" in looped for assigned, looped in values)
        if len(set(values)) > _MOST_BINDINGS or depth > 2 or not is_followed:
            return [UNKNOWN]
        meanings = {tuple(self.strings("".join(each), depth + 1)[:20]) for each in set(values)}
        return list(meanings.pop()) if len(meanings) == 1 else [UNKNOWN]

    def path(self, expression: str) -> str:
        path = "/".join(self.strings(expression))
        return self._home + path[1:] if path.startswith("~") else path


def _arguments(text: str) -> list[str]:
    is_enclosed, depth, arguments = text.startswith("("), 0, [""]
    for character in text[is_enclosed:]:
        depth += (character in "([{") - (character in ")]}")
        if depth < 0 or (not is_enclosed and character in ";\n"):
            break
        if character == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += character
    return arguments


def _receiver(text: str) -> str:
    depth = 0
    for start in range(len(text) - 1, -1, -1):
        character = text[start]
        depth += (character in ")]") - (character in "([")
        if depth < 0 or (depth == 0 and not (character.isalnum() or character in "_.([§")):
            return text[start + 1 :]
    return text


def judge_code(command: Command, language: str, text: str) -> None:
    code = _Code(text, language, command.files.paths.home)
    for _, arguments in code.calls(r"\bchdir\b"):
        command.files = command.files.at(code.path(arguments[0]))
    _judge_processes(command, code, language)
    _judge_files(command, code)
    _judge_network(command, code)
    if code.has(rules.OUR_INSIDES):
        command.findings.deny(msg("calls oversight's insides, which can act for the boss"))
    is_imported = language == "node" and any(
        each.startswith(rules.SERVICE_PACKAGES) for each in code.literals
    )
    is_client = is_imported or code.has(rules.SERVICE_LIBRARIES)
    is_client = is_client and not re.search(rules.PRETENDING, text)
    if code.has(rules.DESTROYING) or (is_client and code.has(rules.SERVICE_DELETIONS)):
        command.ask("irreversible", msg("runs code that deletes stored data"))
    elif is_client and code.has(rules.SERVICE_CHANGES) and not code.has(rules.MESSAGING):
        command.ask("external", msg("runs code that changes something on a remote service"))
    if code.has(rules.EVALUATING) and re.search(rules.DECODING, text):
        command.findings.ask("uncertain", msg("runs code that it first decodes or downloads"))
    printed = re.findall(rules.PRINTING_VARIABLE, code.text, re.VERBOSE)
    names = [name or code.literals[int(number)] for number, name in printed]
    if code.has(rules.DUMPING) or any(map(is_secret_name, names)):
        command.ask("privacy", msg("prints environment variables that may hold secrets"))
    for _, arguments in code.calls(rules.QUERYING) if ":memory:" not in text else ():
        from oversight.guard.programs.databases import statement_effect

        if effect := statement_effect(code.strings(arguments[0])[0], is_remote=False):
            command.ask(*effect)


def _judge_processes(command: Command, code: _Code, language: str) -> None:
    for script in code.ticked if language in ("perl", "ruby", "php") else ():
        command.run_script(script)
    pattern = rules.RUNNING + r"|(?<![.\w])exec\b" * (language != "python")
    if {"child_process", "node:child_process", "os"}.intersection(code.literals):
        pattern += rules.RUNNING_ON_IMPORT
    if language == "python" and code.has(r"from\ subprocess\ import"):
        pattern += r"|(?<![.\w])(?:run|call)\b"
    for _, arguments in code.calls(pattern):
        given = [each for each in arguments if not re.match(r"\s*(\w+\s*=|\{|\(|function)", each)]
        expression = ",".join(given).replace("sys.executable", f"§{len(code.literals)}§")
        code.literals.append("python")
        words = code.strings(expression)
        folder = re.search(r"\b(?:cwd|chdir)\s*[=:]([^,}]+)", ",".join(arguments))
        there = command.files.at(code.path(folder[1]) if folder else ".")
        if "[" in expression or (len(words) > 1 and " " not in words[0]):
            command.run(words, there)
        else:
            command.run_script("".join(words), files=there)


def _judge_files(command: Command, code: _Code) -> None:
    files = command.files
    for _, arguments in code.calls(rules.DELETING_TREES):
        files.delete(code.path(arguments[0]), deep=True)
    for _, arguments in code.calls(rules.DELETING):
        files.delete(code.path(arguments[0]), deep="recursive" in "".join(arguments))
    for name, arguments in code.calls(rules.WRITING):
        is_adding = "APPEND" in code.text or any(text in ("a", "a+") for text in code.literals)
        replaces = "write" in name.lower() or "put" in name
        files.write(code.path(arguments[0]), replaces=replaces and not is_adding)
    for name, arguments in code.calls(rules.COPYING):
        program = "cp" if "copy" in name or "cp" in name else "mv"
        command.run([program, "--", *map(code.path, arguments[:2])])
    for name, arguments in code.calls(rules.OPENING):
        mode = "".join(code.strings(arguments[1])) if "open" in name and arguments[1:] else ""
        if mode.strip("bt+") in ("w", "a", "x") or mode == "r+":
            files.write(code.path(arguments[0]), replaces="w" in mode)
        elif mode in ("<", ">", ">>"):  # Perl's three arguments
            (files.read if mode == "<" else files.write)(code.path(arguments[-1]))
        else:
            files.read(code.path(arguments[0]))
    for _, arguments in code.calls(rules.SOCKETS):
        for argument in filter(None, arguments[:2]):
            files.use_socket(code.path(argument))
    for text in code.literals:
        if text.endswith("boss_key") and " " not in text:
            files.read(f"{UNKNOWN}/boss_key")


def _judge_network(command: Command, code: _Code) -> None:
    urls = [text for text in code.literals if text.startswith(("http://", "https://"))]
    hosts = [host_of(url) for url in urls]
    hosts += [text for text in code.literals if text in ("localhost", "127.0.0.1")]
    outside = [host for host in hosts if not is_trusted(host, command.setting)]
    is_local = bool(hosts) and not outside
    has_method = {"POST", "PUT", "PATCH", "DELETE"}.intersection(map(str.upper, code.literals))
    is_online = code.has(rules.NETWORK) or bool(rules.CLIENTS.intersection(code.literals))
    is_sending = is_online and (has_method or code.has(rules.SENDING))
    if (is_sending or code.has(rules.MESSAGING)) and not is_local:
        where = named(outside[0]) if outside else msg("another machine")
        command.ask("external", msg("runs code that sends data to {0}", where))
    elif is_online:
        for url in urls:
            judge_fetch(url, command.files)
