"""The SLURM profile, as its executor's own code reads it. No cluster is asked."""

import logging
from pathlib import Path
from types import SimpleNamespace

import pytest
from snakemake_executor_plugin_slurm.partitions import get_best_partition, read_partition_file

ROOT = Path(__file__).parents[2]
PARTITIONS = "workflow/profiles/slurm/partitions.yaml"


@pytest.mark.parametrize(("gpu", "partition"), [(0, "short"), (1, "gpu")])
def test_only_a_job_that_needs_a_gpu_goes_to_its_partition(gpu, partition):
    resources = {"gpu": gpu, "mem_mb": 3000, "runtime": 120}
    job = SimpleNamespace(name="extract_features", threads=8, resources=resources)
    partitions = read_partition_file(ROOT / PARTITIONS)
    assert get_best_partition(partitions, job, logging.getLogger()) == partition


def test_the_profile_names_the_option_that_reads_them():
    from snakemake.cli import get_argument_parser

    line = (ROOT / PARTITIONS).with_name("config.yaml").read_text().splitlines()[-1]
    option, value = line.removeprefix("# ").split(": ")
    parsed = get_argument_parser().parse_args([f"--{option}", value])
    assert str(parsed.slurm_partition_config) == PARTITIONS
