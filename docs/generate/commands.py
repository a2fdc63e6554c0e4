"""The reference of commands, from their own help."""

import click

from mldf.cli import main

_INTRODUCTION = """\
# Command reference

What `mldf COMMAND --help` prints, gathered by `make docs`. [The guide](../cli.md) has examples."""


def page() -> str:
    top = click.Context(main, info_name="mldf", terminal_width=84, **main.context_settings)
    parts = [_INTRODUCTION]
    for name in main.list_commands(top):
        command = main.get_command(top, name)
        assert command is not None
        text = command.get_help(click.Context(command, top, info_name=name))
        parts += [f"## mldf {name}", f"```text\n{text}\n```"]
    return "\n\n".join(parts) + "\n"
