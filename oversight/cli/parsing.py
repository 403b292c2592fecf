"""Parses the command line, and gives its help and its complaints in the user's language."""

import argparse
import io
import re
from contextlib import redirect_stderr, redirect_stdout, suppress

from oversight.api.commands.parser import build_parser
from oversight.api.workspaces import follow_language_of
from oversight.cli.console import write, write_error
from oversight.i18n.language import is_english
from oversight.i18n.message import msg
from oversight.i18n.translation import tr

# What argparse says by itself, each found by its English.
_ARGPARSE = {
    text: text
    for text in (
        msg("options"),
        msg("positional arguments"),
        msg("show this help message and exit"),
        msg("show program's version number and exit"),
        msg("{0}: error: {1}\n", "%(prog)s", "%(message)s"),
        msg("argument {0}: {1}", "%(argument_name)s", "%(message)s"),
        msg("the following arguments are required: {0}", "%s"),
        msg("one of the arguments {0} is required", "%s"),
        msg("unrecognized arguments: {0}", "%s"),
        msg("not allowed with argument {0}", "%s"),
        msg("ignored explicit argument {0}", "%r"),
        msg("expected one argument"),
        msg("invalid {0} value: {1}", "%(type)s", "%(value)r"),
    )
}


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
    gettext, vars(argparse)["_"] = vars(argparse)["_"], _shown
    try:
        with redirect_stdout(out), redirect_stderr(err):
            return parser.parse_args(argv)
    finally:
        vars(argparse)["_"] = gettext
        for said, show in ((out, write), (err, write_error)):
            if said.getvalue():
                show(said.getvalue())


def _shown(text: str | None) -> str | None:
    return text and tr(_ARGPARSE.get(text, text))


def _translate(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = _WideFormatter
    parser.description, parser.epilog = _shown(parser.description), _shown(parser.epilog)
    for group in parser._action_groups:
        group.title = _shown(group.title)
    for action in parser._actions:
        for each in (action, *getattr(action, "_choices_actions", ())):
            each.help = _shown(each.help)
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                _translate(command)


class _WideFormatter(argparse.HelpFormatter):
    """Wraps by cells, and also between Chinese characters, which take two each."""

    def format_help(self) -> str:
        """Last, since argparse indents by counting characters, and adds each heading's colon."""
        text = super().format_help().replace("usage: ", tr(msg("usage: ")), 1)
        return re.sub(r"(?m)^(\S.*):$", lambda heading: tr(msg("{0}:", heading[1])), text)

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
