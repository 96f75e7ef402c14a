"""The arguments of the functions that make stimuli and tasks, and their commands' options."""

import inspect

import numpy as np
import pytest
import torch

import socialcore
from socialcore import SocialcoreError
from socialcore.cli import select, stimuli, task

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
