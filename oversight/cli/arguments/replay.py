from oversight.cli.arguments.kit import Commands


def add_replay(commands: Commands) -> None:
    pass
