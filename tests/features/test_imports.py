import subprocess
import sys

import pytest


def imported_by(module):
    code = f"import sys; old = set(sys.modules); import {module}; print(*set(sys.modules) - old)"
    names = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    return {name.partition(".")[0] for name in names}


def test_the_catalogue_needs_only_the_standard_library():
    assert imported_by("socialcore.features.catalogue") - sys.stdlib_module_names == {"socialcore"}


@pytest.mark.parametrize("module", ["features.extractors", "faces.templates"])
def test_neither_dlib_nor_opencv_is_imported_before_it_is_used(module):
    assert not imported_by(f"socialcore.{module}") & {"dlib", "cv2"}
