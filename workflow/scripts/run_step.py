"""The script of every rule that has one: call the job that `params.step` names."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))  # in a checkout, the library is not installed

from socialcore.workflow.launcher import request_of
from socialcore.workflow.runner import run_step

sys.exit(run_step(*request_of(globals()["snakemake"])))
