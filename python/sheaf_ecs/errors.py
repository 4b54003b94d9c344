"""The exceptions. Each message names the cause and, after `help:`, the remedy.

A file that cannot be read or written raises the usual `OSError`.
"""


class SheafError(Exception):
    """The base of all of Sheaf's exceptions."""


class MissingError(SheafError, LookupError):
    """An entity is dead or lacks a component, or no type has the name."""


class DataError(SheafError, ValueError):
    """A value or a definition does not fit."""


class QueryError(SheafError, ValueError):
    """The text of a query is wrong, or running it costs too much."""


class SaveError(SheafError):
    """A file is not a save, or is one that cannot be loaded."""


class ViewError(SheafError):
    """A NumPy view or a chunk was kept too long."""


class BusyError(SheafError):
    """A world was used from inside a call that was already using it."""


class SweepError(SheafError):
    """Some runs of a sweep failed. The others were written, and a new call tries these again."""
