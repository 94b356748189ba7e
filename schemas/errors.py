"""The error that users are meant to read."""


class InputError(Exception):
    """The input cannot be used. The message names the file, the cause and the remedy."""
