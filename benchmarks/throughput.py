"""The benchmarks' throughputs, as one MLflow run each time they are measured."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from socialcore.common.files import digest
from socialcore.tracking.location import tracking_uri
from socialcore.tracking.runs import Runs
from socialcore.tracking.store import open_experiment


def record_throughput(results: Path, metrics: Mapping[str, float], saved: Mapping[str, Any]) -> str:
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
        with runs.start(digest(when), when[:16], {}, params, metrics):
            return tracking_uri(results)
