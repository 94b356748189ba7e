"""The `cracktwin` program."""

from twin_plugin.cli.commands import app
from twin_plugin.cli.fe import fe

app.command()(fe)
