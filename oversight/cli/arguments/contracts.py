from oversight.cli.arguments.kit import Commands


def add_contracts(commands: Commands) -> None:
    pass
