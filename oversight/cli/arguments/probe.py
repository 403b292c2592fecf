from oversight.cli.arguments.kit import Commands


def add_probe(commands: Commands) -> None:
    pass
