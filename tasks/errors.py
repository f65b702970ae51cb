"""Errors whose message is written for the user."""


class FramesiftError(Exception):
    """A failure that one line explains; the command line prints it without a traceback."""


class UsageError(FramesiftError, ValueError):
    """The caller asked for something that makes no sense; the command line exits with 2."""


class UnreadableSourceError(FramesiftError):
    """The file itself is at fault: it is empty, damaged, past a limit or of an unknown format."""


class NothingToMatchError(FramesiftError):
    """The query has no features."""
