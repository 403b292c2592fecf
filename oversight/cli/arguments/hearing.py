from oversight.cli.arguments.kit import Commands


def add_hearing(commands: Commands) -> None:
    pass
