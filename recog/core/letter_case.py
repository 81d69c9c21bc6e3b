"""The warning for data that a written file would fit, but for upper and lower case."""

from recog.core.errors import RecogError


class CaseWarning(RecogError, UserWarning):
    """Rows would fit better with case ignored. A grammar that classifies them raises it."""
