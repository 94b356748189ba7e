"""`python -m twin_plugin` is the `cracktwin` command."""

from twin_plugin.cli.commands import app

app(prog_name="cracktwin")
