"""The one exception that users are meant to read."""


class SocialcoreError(Exception):
    """Bad input or a missing resource. Shown without a traceback, so it names cause and cure."""
