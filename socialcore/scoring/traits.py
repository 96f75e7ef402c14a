"""The name under which the command line imports `list_traits`."""

from socialcore.scoring.scorer import list_traits as list_traits
