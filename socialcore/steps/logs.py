"""Finding a failed job's message again, after Snakemake has scrolled it away. Standard library."""

from pathlib import Path

ERROR_MARK = "socialcore: error: "


def errors_since(results: Path, start: float) -> list[str]:
    logs = [log for log in results.glob("*/logs/**/*.log") if log.stat().st_mtime >= start]
    messages = {log.read_text(encoding="utf-8").partition(ERROR_MARK)[2].strip() for log in logs}
    return [ERROR_MARK + message for message in sorted(messages) if message]
