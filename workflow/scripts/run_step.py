"""Every rule's script: call the library function that `params.step` names."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))  # in a checkout, the library is not installed

from socialcore.steps.runner import run_step

job = globals()["snakemake"]
arguments = dict([*job.input.items(), *job.output.items(), *job.params.items()])
sys.exit(run_step(arguments.pop("step"), arguments, Path(job.log[0]), job.threads))
