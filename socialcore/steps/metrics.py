"""metrics.csv: every fit's scores in one table."""

from pathlib import Path

from socialcore.files import write_text


def gather_metrics(scores: list[Path], metrics: Path) -> None:
    tables = [path.read_text(encoding="utf-8").partition("\n") for path in scores]
    write_text(metrics, tables[0][0] + "\n" + "".join(rows for _, _, rows in tables))
