"""The `oversight` command."""

import sys


def main() -> None:
    argv = sys.argv[1:]
    # The form that `connect` writes runs before every tool call, so it skips the parser.
    if argv[:1] == ["hook"] and len(argv) in (2, 4) and argv[2:3] in ([], ["-C"]):
        from oversight.cli.hook import hook_process

        hook_process(argv[1], argv[3] if len(argv) == 4 else None)
    from oversight.cli.main import run

    sys.exit(run(argv))


if __name__ == "__main__":
    main()
