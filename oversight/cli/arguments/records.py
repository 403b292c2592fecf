from oversight.cli.arguments.kit import Commands


def add_records(commands: Commands) -> None:
    pass
