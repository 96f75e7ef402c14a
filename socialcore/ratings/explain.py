"""A reading, written out for the person who must judge it."""

from socialcore.ratings.ambiguity import config_lines
from socialcore.ratings.apply import Ratings

_LAYOUTS = {
    "means": "a table of means",
    "trials": "single ratings",
    "face_columns": "a row a rater and a column a face",
    "rater_columns": "a row a face and a column a rater",
}


def explanation(ratings: Ratings) -> str:
    reading = ratings.reading
    rows = [("column", "role", "face", "trait", "rater"), *reading.each_column()]
    cells = [[" ".join(cell.split())[:50] for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    source = f" ({reading.platform})" if reading.platform else ""
    return "\n".join(
        [
            f"Read as {_LAYOUTS[reading.layout]}{source}, from {len(reading.table):,} rows.",
            f"It gives {ratings.summary()}.",
            "",
            *("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells),
            "",
            "These lines in the study's config pin this reading:",
            *(f"    {line}" for line in config_lines(reading.keys or {"layout": reading.layout})),
            "",
        ]
    )
