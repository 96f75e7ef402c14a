"""The one exception and the one warning that users are meant to read."""


class SocialcoreError(Exception):
    """Bad input or a missing resource. Shown without a traceback, so it names cause and cure."""


class SocialcoreWarning(UserWarning):
    """A result that was made, but is likely to mislead."""
