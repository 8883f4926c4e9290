"""The one error that users are meant to see."""


class KpeError(ValueError):
    """A fault in the user's input or settings. The message names the cause and the remedy."""
