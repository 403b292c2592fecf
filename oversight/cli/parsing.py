"""Parses the command line, and gives its help and its complaints in the user's language."""

import argparse
import io
import re
from contextlib import redirect_stderr, redirect_stdout, suppress

from oversight.api.commands.parser import build_parser
from oversight.api.workspaces import follow_language_of
from oversight.cli.console import write, write_error
from oversight.i18n.language import is_english
from oversight.i18n.translation import tr


def parse(argv: list[str]) -> argparse.Namespace:
    """Exits as argparse does. The language is looked up only once there is something to say."""
    args = argparse.Namespace()
    follow_language_of(lambda: args.folder)
    with redirect_stdout(out := io.StringIO()), redirect_stderr(out), suppress(SystemExit):
        return build_parser(argv).parse_args(argv, args)
    # Help and suggestions need every command.
    parser = build_parser()
    if not is_english():
        _translate(parser)
    out, err = io.StringIO(), io.StringIO()
    try:
        with redirect_stdout(out), redirect_stderr(err):
            return parser.parse_args(argv)
    finally:
        for said, show in ((out, write), (err, write_error)):
            if said.getvalue():
                show("\n".join(tr(line) for line in said.getvalue().split("\n")))


def _translate(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = _WideFormatter
    parser.description = tr(parser.description or "")
    parser.epilog = "\n".join(map(tr, (parser.epilog or "").split("\n")))
    for action in parser._actions:
        for each in (action, *getattr(action, "_choices_actions", ())):
            each.help = each.help and tr(each.help)
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                _translate(command)


class _WideFormatter(argparse.HelpFormatter):
    """Wraps by cells, and also between Chinese characters, which take two each."""

    def _split_lines(self, text: str, width: int) -> list[str]:
        from rich.cells import cell_len

        lines = [""]
        for word in re.findall(r"(?:[!-~]+|.)[，。；：、）]* *", text):
            if lines[-1] and cell_len(lines[-1] + word.rstrip()) > width:
                lines.append("")
            lines[-1] += word
        return [line.rstrip() for line in lines]

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        rows = (row for line in text.split("\n") for row in self._split_lines(line, width))
        return "\n".join(indent + row for row in rows)
