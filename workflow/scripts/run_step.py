"""What every job's shell command runs: run_step.py LIBRARY_FOLDER JOB_FILE."""

import os
import sys
from contextlib import suppress
from pathlib import Path

# A job's environment need not have socialcore. A checkout comes first. An installed wheel comes
# last, since the libraries beside it must not hide the environment's own.
sys.path.insert(0, str(Path(__file__).parents[2]))
sys.path.append(sys.argv[1])

from socialcore.workflow.launcher import launch

if __name__ == "__main__":
    os.environ["OPENCV_FOR_THREADS_NUM"] = os.environ["OMP_NUM_THREADS"]  # Snakemake sets that one
    with suppress(KeyboardInterrupt):
        sys.exit(launch(Path(sys.argv[2])))
    sys.exit(130)
