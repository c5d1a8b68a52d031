"""The one exception that means "the user can mend this"."""


class UserError(ValueError):
    """Bad input or flags. The message is one line: the file, the place, the cause and the cure."""
