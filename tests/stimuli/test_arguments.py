"""The arguments of the functions that make stimuli and tasks, and their commands' options."""

import inspect
import json
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pytest
import torch

import socialcore
from socialcore import SocialcoreError
from socialcore.cli import select, stimuli, task
from socialcore.common.arguments import checked

USUAL = {
    "average": {"photos": "a.png", "output": "out.png"},
    "morph": {"first": "a.png", "last": "b.png", "output": "out"},
    "transform": {"photos": "a.png", "start": "a.png", "end": "b.png", "output": "out"},
    "prepare": {"photos": "a.png", "output": "out"},
    "edit_photos": {"photos": "a.png", "trait": "happy", "output": "out"},
    "select": {"tables": "a.csv", "trait": "happy", "count": 1},
    "write_task": {"photos": "a.png", "traits": "happy", "output": "out"},
}
COMMANDS = {
    "edit_photos": stimuli.edit,
    "select": select.select,
    "write_task": task.task,
    **{
        name: getattr(stimuli, name)
        for name in ("average", "morph", "transform", "prepare", "measure")
    },
}


@pytest.mark.parametrize("function", USUAL)
@pytest.mark.parametrize(
    "wrong", [None, 2.5, torch.zeros(3, 8, 8)], ids=["None", "number", "tensor"]
)
def test_a_wrong_type_gets_a_plain_error(function, wrong, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in USUAL[function]:
        with pytest.raises(SocialcoreError, match=f"`{name}` cannot be|as paths"):
            getattr(socialcore, function)(**USUAL[function] | {name: wrong})
    assert not list(tmp_path.iterdir())


def test_numpys_numbers_and_lists_will_do(photos, tmp_path):
    pair = photos / "001.png", photos / "002.png"
    table = socialcore.morph(*pair, tmp_path / "out", steps=np.int64(2), size=[128, 160])
    assert len(table) == 2


@checked
def received(
    count: int | None = None,
    size: tuple[int, int] | None = None,
    by: float | Sequence[float] = (),
    traits: str | Sequence[str] = (),
    match: Mapping[str, float] | None = None,
    grey: bool = False,
):
    return locals()


@pytest.mark.parametrize(
    ("name", "given", "plain"),
    [
        *(("count", ten, 10) for ten in (10.0, np.int32(10), np.float32(10), np.array(10))),
        ("size", [128.0, np.int64(160)], (128, 160)),
        ("size", np.array([128.0, 160.0]), (128, 160)),
        ("by", 1, 1),  # a batch records its levels as they were given
        ("by", 1.0, 1.0),
        ("by", [np.float32(0.5), np.int64(1)], (0.5, 1)),
        ("by", range(2), (0, 1)),
        ("by", np.array([[0.5], [1]]), (0.5, 1.0)),
        *(
            ("traits", kind(["a", "b"]), ("a", "b"))
            for kind in (tuple, iter, np.array, pd.Series, pd.Index, pd.Categorical)
        ),
        ("match", {"age": np.float32(0.5)}, {"age": 0.5}),
        *(("grey", yes, True) for yes in (1, np.True_)),
    ],
)
def test_a_function_gets_plain_values(name, given, plain):
    assert repr(received(**{name: given})[name]) == repr(plain)


@pytest.mark.parametrize(
    ("name", "given"),
    [("count", 2.5), ("count", "10"), ("count", np.nan), ("grey", "no"), ("size", (1, 2.5))],
)
def test_no_value_is_changed_to_fit_its_type(name, given):
    with pytest.raises(SocialcoreError, match=f"`{name}` cannot be"):
        received(**{name: given})


def test_whole_floats_as_r_passes_them(photos, tmp_path, home):
    traits = (trait for trait in ["kind"])
    socialcore.write_task(photos, traits, tmp_path / "task", scale=[1.0, 9.0], faces_each=2.0)
    text = (tmp_path / "task" / "settings.js").read_text()
    settings = json.loads(text.removeprefix("const SETTINGS = ").removesuffix(";\n"))
    assert repr([settings[key] for key in ("scale", "facesEach")]) == "[[1, 9], 2]"
    assert settings["traits"] == ["kind"]


def test_tables_may_come_from_a_glob(save):
    folder = save("face,trust\na,1\nb,2\n").parent
    assert len(socialcore.select(folder.glob("*.csv"), "trust", 1).faces) == 2


def test_measure_refuses_what_it_cannot_use(drawings, tmp_path):
    with pytest.raises(SocialcoreError, match="`sheet` cannot be 3"):
        socialcore.measure(drawings[0], sheet=3)
    with pytest.raises(SocialcoreError, match="`write_templates` needs photos that are files"):
        socialcore.measure(drawings[0], write_templates=tmp_path)


@pytest.mark.parametrize("function", COMMANDS)
def test_a_command_passes_on_its_functions_names_and_defaults(function):
    arguments = inspect.signature(getattr(socialcore, function)).parameters
    options = inspect.signature(COMMANDS[function]).parameters
    converted = {"transform": {"shape_only", "colour_only"}, "select": {"copy", "sheet"}}
    assert options.keys() - arguments.keys() == converted.get(function, set())
    for name in options.keys() & arguments.keys():
        if default := stimuli.arguments({name: options[name].default}):
            assert default[name] == arguments[name].default, name
