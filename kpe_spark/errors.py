"""The one error that users are meant to see."""

from collections.abc import Sequence


class KpeError(ValueError):
    """A fault in the user's input or settings. The message names the cause and the remedy."""


class NoTextColumn(KpeError):
    """A table has none of the columns that were looked for. `names` are those that it has."""

    names: Sequence[str] = ()
