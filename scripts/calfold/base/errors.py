"""The one exception that users see."""


class InputError(ValueError):
    """A fault in the user's data, config or command. Its text is the whole message."""
