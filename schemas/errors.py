"""The errors that users are meant to read."""


class InputError(Exception):
    """The input cannot be used. The message names the file, the cause and the remedy."""


class ChoiceNeeded(InputError):
    """The work is kept and waits for a choice. The message names the options that make it."""
