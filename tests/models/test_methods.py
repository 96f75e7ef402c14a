import subprocess
import sys
from pathlib import Path

import pytest

from socialcore.models.methods import fit_names, method_of, solver_of


def test_the_methods_import_with_the_standard_library_alone():
    command = [sys.executable, "-S", "-c", "import socialcore.models.methods"]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)


@pytest.mark.parametrize("fit", fit_names(["geometry"]))
def test_each_method_has_a_solver_unless_it_is_fine_tuned(fit):
    if fit.endswith("-finetuned"):
        assert not method_of(fit).solver
    else:
        assert callable(solver_of(fit))
