"""Errors whose text is one sentence for the user."""


class TrayError(Exception):
    """Something failed. The command line exits with 1."""


class WrongInputError(TrayError):
    """The request itself is wrong. The command line exits with 2."""
