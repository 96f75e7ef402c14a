"""How large a rating table may be."""

from socialcore.common.errors import SocialcoreError

MAX_BYTES = 2_000_000_000  # of a file, a folder of files, or what a zip or workbook unpacks to
MAX_RATINGS = 20_000_000
MAX_CELLS = 200_000_000
MAX_JSON = 200_000_000
MAX_LINE = 20_000_000


def refuse_above(limit: int, amount: int, what: str, source: object) -> None:
    if amount > limit:
        raise SocialcoreError(
            f"{source} is too large: the limit is {limit:,} {what}. Remove the columns that are "
            "not needed, split it by trait, or give a table of means."
        )
