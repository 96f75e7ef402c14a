"""The benchmarks' throughputs, as one MLflow run each time they are measured.

    python -m benchmarks.throughput .benchmarks/*/0001_socialcore.json

That logs figures which were saved on a machine without MLflow.
"""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from socialcore.common.files import digest, read_json
from socialcore.tracking.location import tracking_uri
from socialcore.tracking.runs import Runs
from socialcore.tracking.store import open_experiment


def record_throughput(results: Path, saved: Mapping[str, Any]) -> str:
    """`saved` is pytest-benchmark's JSON. Returns the store's URI."""
    machine, commit = saved["machine_info"], saved["commit_info"]
    params = {
        "commit": commit.get("id"),
        "uncommitted_changes": commit.get("dirty"),
        "cpu": machine["cpu"].get("brand_raw"),
        "cores": machine["cpu"].get("count"),
        "bfloat16": "avx512_bf16" in machine["cpu"].get("flags", []),
        "gpu": next(filter(None, (b["extra_info"].get("gpu") for b in saved["benchmarks"])), None),
        "system": f"{machine['system']} {machine['machine']}, Python {machine['python_version']}",
    }
    results.mkdir(exist_ok=True)
    with open_experiment(results, tracking_uri(results), "_benchmarks") as experiment:
        runs, when = Runs(experiment), saved["datetime"]
        if digest(when) not in runs.finished:
            with runs.start(digest(when), when[:16], {}, params, saved["metrics"]):
                pass
    return tracking_uri(results)


if __name__ == "__main__":
    for file in sys.argv[1:]:
        print(f"Logged to {record_throughput(Path('results'), read_json(Path(file)))}")
