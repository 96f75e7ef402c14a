import os
import subprocess
import sys

import pandas as pd
import pytest

from socialcore.common.files import atomic
from socialcore.common.tables import read_table, write_table


def test_text_stays_text_in_a_spreadsheet_and_comes_back_whole(tmp_path):
    table = pd.DataFrame({"face": ["001", "=1+1", "'=x", "NA", "-5"], "@trait": [1, -2, 3, 4, 5.5]})
    write_table(tmp_path / "t.csv", table)
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert lines[:3] == ["face,'@trait", "001,1", "'=1+1,-2"]
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.csv"), table)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def fail():
        with atomic(tmp_path / "a.txt") as scratch:
            scratch.write_text("half")
            raise OSError("disk full")

    (tmp_path / "a.txt").write_text("whole")
    with pytest.raises(OSError, match="disk full"):
        fail()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]


def test_a_printed_table_is_utf8_in_any_locale(save):
    file = save("face,温暖\nZoë,1.5\nb,2.5\nc,4.25\n")
    command = [sys.executable, "-m", "socialcore", "ratings", file]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert {"face,温暖", "Zoë,1.5"} <= set(printed.decode().splitlines())
