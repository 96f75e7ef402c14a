"""What may be given as photos, and what becomes of anything else."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

from socialcore.common.errors import SocialcoreError
from socialcore.faces.decode import decode
from socialcore.faces.find import each_photo, open_photo, read

NAMES = ["a.jpg", "b.jpg"]


def statuses(photos):
    return [read(photo).status for photo in each_photo(photos)]


@pytest.mark.parametrize("empty", [None, "", np.nan, np.float32("nan"), pd.NA])
def test_an_empty_cell_is_one_row_and_never_the_working_folder(empty, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (8, 8)).save("a.png")
    assert statuses(empty) == [read(empty).status] == ["no photo given"]
    assert statuses(["a.png", empty]) == ["ok", "no photo given"]
    assert statuses(pd.DataFrame({"file": ["a.png", empty]})) == ["ok", "no photo given"]
    blank = pd.DataFrame({"path": [empty] * 3})
    assert statuses(blank) == statuses(blank.to_numpy()) == ["no photo given"] * 3
    with pytest.raises(SocialcoreError, match="no photo given"):
        open_photo(empty)


@pytest.mark.parametrize(
    "photos",
    [
        np.array(NAMES),
        np.array(NAMES)[:, None],
        np.array(NAMES, object)[:, None],
        pd.Series(NAMES),
        pd.DataFrame({"path": NAMES}),
        pd.DataFrame({"age": [20, 30], "file": NAMES}),
        dict.fromkeys(NAMES).keys(),
    ],
)
def test_a_column_of_paths_is_a_list_of_photos(photos):
    assert list(each_photo(photos)) == NAMES


@pytest.mark.parametrize("table", [np.array, pd.DataFrame])
def test_a_table_of_several_columns_is_refused(table):
    with pytest.raises(SocialcoreError, match="needs one column"):
        list(each_photo(table([NAMES, NAMES])))


@pytest.mark.parametrize(
    "foreign",
    [torch.zeros(8, 8, 3), torch.tensor(torch.nan), 3, 2.5, io.BytesIO(b"a\nb"), bytearray(2)],
)
def test_a_foreign_type_is_named_with_what_is_accepted(foreign):
    for use in (statuses, lambda one: statuses(["a.jpg", one]), decode, open_photo):
        with pytest.raises(SocialcoreError, match=f"type {type(foreign).__name__}. Give a path"):
            use(foreign)


@pytest.mark.parametrize(
    "array", [np.zeros((8, 8, 3)), np.zeros((3, 8, 8), np.uint8), np.zeros(8, np.uint8)]
)
def test_an_array_that_is_no_picture_has_a_status(array):
    assert statuses(array) == statuses([array]) == ["not a uint8 array of height × width × RGB"]


def test_a_stack_has_a_row_for_each_picture():
    assert statuses(np.zeros((2, 8, 8, 3), np.uint8)) == ["ok", "ok"]
    assert statuses(np.zeros((0, 8, 3), np.uint8)) == ["empty image"]


def test_a_name_too_long_for_a_path_has_a_status():
    assert len(statuses(["x" * 5000, Path("x" * 5000)])) == 2
