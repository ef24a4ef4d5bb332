class InputError(ValueError):
    """Something the user gave is wrong. The message names the place and the cause.

    The command line prints it without a traceback, and exits 2.
    """
