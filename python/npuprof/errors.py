"""What the package raises and warns of."""


class Error(Exception):
    """Nothing could be read or written. The message names the file and the cause."""


class DamageWarning(UserWarning):
    """Damaged input cost some data; the rest is there."""
