"""The `oversight` command."""

import sys


def main() -> None:
    argv = sys.argv[1:]
    if argv[:1] == ["hook"]:
        from oversight.cli.hook import hook_process, read_line

        # The forms that `connect` writes run before every tool call, so they skip the parser.
        if line := read_line(argv[1:]):
            hook_process(line)
    from oversight.cli.main import run

    sys.exit(run(argv))


if __name__ == "__main__":
    main()
