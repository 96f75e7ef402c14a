"""All that a user waits for, at default settings, on a small input and on one ten times as large.

    pytest benchmarks/test_survey.py --survey [--against=CHECKOUT] [-k prepare]

A command is timed from its start to its end. A Python function is timed in a process that has
imported it and has made no call yet. The photos are AMFD's.
"""

import os
import shutil
from functools import cache
from pathlib import Path

import pytest

from benchmarks import survey

pytestmark = pytest.mark.survey
FEW = 5
SIZES = [1, 10]
EDIT = "edit photos --trait trustworthy --output made"
# Each has the count of photos in its small input, its command and its call.
ON_PHOTOS = {
    "score": (FEW, "score photos", "load_model().score('photos')"),
    "rank": (FEW, "rank photos --trait happy", None),
    "embed": (FEW, None, "embed('photos')"),
    "measure": (FEW, "measure photos", "measure('photos')"),
    "prepare": (FEW, "prepare photos --output made", "prepare('photos', 'made')"),
    "average": (FEW, "average photos --output made.png", "average('photos', 'made.png')"),
    "transform": (
        2,
        "transform photos --from neutral --to smiling --output made",
        "transform('photos', 'neutral', 'smiling', 'made')",
    ),
    "edit": (1, EDIT, "edit_photos('photos', 'trustworthy', 'made')"),
    "task": (FEW, "task photos --trait kind --output made", "write_task('photos', 'kind', 'made')"),
}
ON_LARGE_PHOTOS = {"score": 2, "measure": 2, "prepare": 2, "average": 2, "task": 2}
ON_A_STUDY = {
    "init": ("init new --images photos --ratings ratings.csv --identity person", None),
    "check": ("check ratings.csv photos", "check('photos', 'ratings.csv')"),
    "fit": (None, "fit('photos', 'ratings.csv', identity='person')"),
    "select": (
        "select ratings.csv --trait warm --count 4 --match smart=0.5",
        "select('ratings.csv', 'warm', 4, {'smart': 0.5})",
    ),
    "restore": ("restore", None),
    "run_with_nothing_to_do": ("run", None),
    "clean": ("clean", None),
}
AIMS = {"prepare": 2, "average": 2}
INTERFACES = ["command", "python"]


def ways(table):
    """Return each name with the interfaces that it has."""
    return [
        (name, interface)
        for name, entry in table.items()
        for interface, line in zip(INTERFACES, entry[-2:], strict=True)
        if line
    ]


@pytest.fixture(scope="module")
def data():
    if not os.environ.get("SOCIALCORE_DATA"):
        pytest.skip("needs AMFD and London: set SOCIALCORE_DATA")
    return Path(os.environ["SOCIALCORE_DATA"]).absolute()


@pytest.fixture(scope="module")
def photos(data):
    return sorted((data / "amfd" / "images").iterdir())


@pytest.fixture(scope="module")
def checkouts(pytestconfig, tmp_path_factory):
    log = tmp_path_factory.mktemp("log") / "python.log"
    roots = {"socialcore": Path(__file__).parents[1], "baseline": pytestconfig.option.against}
    return {side: survey.Checkout(root, log) for side, root in roots.items() if root}


@pytest.fixture
def checkout(checkouts, side):
    return checkouts.get(side) or pytest.skip("name a checkout to compare with, with --against=DIR")


@pytest.fixture
def time(measure, checkout, side):
    def run(path, folder, interface, lines, items, unit="photos", reach=None):
        """Time the command or the call of `lines` once, in the folder."""
        path = f"{path}/{interface}/{items}"
        line = lines[INTERFACES.index(interface)]
        once = {"items": items, "unit": unit, "reach": reach, "rounds": 1, "warm": False}
        if interface == "command":
            return measure(path, side, lambda: checkout.command(folder, line), **once)
        with checkout.python(folder) as python:
            python(f"from socialcore import {line.partition('(')[0]}")
            return measure(path, side, lambda: python(line), **once)

    return run


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    """Return the one folder that the tests of a side share for a study."""
    return cache(lambda side, name: tmp_path_factory.mktemp(f"{side}-{name}"))


@pytest.fixture
def finished(checkout, folder_of, side, data):
    def study(faces):
        folder = folder_of(side, faces)
        if not (folder / "results").exists():
            survey.write_study(data / "amfd", folder, faces)
            checkout.command(folder, "run")
        return folder

    return study


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(("name", "interface"), ways(ON_PHOTOS))
def test_photos(time, name, interface, size, photos, tmp_path):
    count, *lines = ON_PHOTOS[name]
    survey.copy_photos(photos[: count * size], tmp_path / "photos")
    survey.copy_photos(photos[:FEW], tmp_path / "neutral")
    survey.copy_photos(photos[110 : 110 + FEW], tmp_path / "smiling")
    time(name, tmp_path, interface, lines, count * size, reach=AIMS.get(name))


@pytest.fixture(scope="module")
def large_photos(photos, tmp_path_factory):
    survey.enlarge_photos(photos[:20], folder := tmp_path_factory.mktemp("large") / "photos")
    return sorted(folder.iterdir())


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", ON_LARGE_PHOTOS)
def test_12_megapixels(time, name, size, large_photos, tmp_path):
    survey.copy_photos(large_photos[: (count := ON_LARGE_PHOTOS[name] * size)], tmp_path / "photos")
    time(f"{name}_12mp", tmp_path, "command", ON_PHOTOS[name][1:], count)


@pytest.mark.parametrize("line", ["explain PHOTO --trait happy", "edit PHOTO --trait happy"])
@pytest.mark.parametrize("megapixels", [1, 12])
def test_one_photo(time, line, megapixels, photos, large_photos, tmp_path):
    photo = photos[0] if megapixels == 1 else large_photos[0]
    line = f"{line.replace('PHOTO', repr(str(photo)))} --output made.png"
    time(f"{line.split()[0]}_{megapixels}mp", tmp_path, "command", [line], 1)


@pytest.mark.parametrize("steps", [3, 30])
@pytest.mark.parametrize("interface", INTERFACES)
def test_morph(time, interface, steps, photos, tmp_path):
    for photo, name in zip(photos, ["a.jpg", "b.jpg"], strict=False):
        shutil.copy(photo, tmp_path / name)
    lines = [f"morph a.jpg b.jpg --output made --steps {steps}"]
    lines.append(f"morph('a.jpg', 'b.jpg', 'made', steps={steps})")
    time("morph", tmp_path, interface, lines, steps, "steps")


@pytest.mark.parametrize("count", [100_000, 1_000_000])
@pytest.mark.parametrize("interface", INTERFACES)
def test_ratings(time, interface, count, tmp_path):
    survey.write_trials(tmp_path / "trials.csv", count)
    lines = ["ratings trials.csv", "read_ratings('trials.csv')"]
    time("ratings", tmp_path, interface, lines, count, "ratings")


@pytest.mark.parametrize("line", ["--help", "traits"])
def test_without_input(time, line, tmp_path):
    time(line.strip("-"), tmp_path, "command", [line], 1, "runs")


@pytest.mark.parametrize("faces", [20, 200])
def test_workflow(time, faces, data, folder_of, side):
    survey.write_study(data / "amfd", folder := folder_of(side, faces), faces)
    time("run", folder, "command", ["run"], faces)


@pytest.mark.parametrize("faces", [20, 200])
@pytest.mark.parametrize(("name", "interface"), ways(ON_A_STUDY))
def test_finished_study(time, name, interface, faces, finished):
    time(name, finished(faces), interface, ON_A_STUDY[name], faces)


@pytest.mark.parametrize("count", [FEW, 10 * FEW])
def test_registered_model(measure, side, checkout, count, finished, photos):
    """From the registry to the scores, in a process that has imported MLflow."""
    with checkout.python(finished(20)) as python:
        python("import mlflow, pandas; mlflow.set_tracking_uri('sqlite:///results/mlflow.db')")
        python(f"images = [open(f, 'rb').read() for f in {list(map(str, photos[-count:]))}]")
        line = "mlflow.pyfunc.load_model('models:/socialcore-mine@champion')"
        line += ".predict(pandas.DataFrame({'image': images}))"
        path = f"registered/python/{count}"
        measure(path, side, lambda: python(line), count, "photos", rounds=1, warm=False)


@pytest.fixture
def london(checkout, folder_of, side, data):
    """A folder with a copy of London, and a config with all the defaults."""
    folder = folder_of(side, "london")
    if not (folder / "london").exists():
        shutil.copytree(data / "london", folder / "london", copy_function=shutil.copyfile)
        (folder / "config.yaml").write_text("{study: london, studies: {london: {folder: london}}}")
    return folder


def test_london_from_nothing(time, london):
    time("london", london, "command", ["run"], 102, reach=1 / 0.8)


def test_london_after_a_changed_rating(time, checkout, london):
    checkout.command(london, "run")
    survey.change_a_rating(london / "london" / "london_faces_ratings.csv")
    time("london_changed", london, "command", ["run"], 102, reach=1 / 2)


@pytest.mark.parametrize("line", ["score", "rank --trait happy"])
def test_londons_cached_photos(time, line, checkout, london):
    checkout.command(london, "run")
    path = f"{line.split()[0]}_cached"
    time(path, london, "command", [f"{line} london/neutral_front"], 102, reach=10)


@pytest.mark.parametrize("traits", [5, 50])
def test_recording_traits(time, traits, checkout, data, tmp_path):
    """The run's last job alone, with Snakemake's own start."""
    survey.write_many_traits(data / "amfd", tmp_path, traits)
    line = "run --config features=[geometry]"
    checkout.command(tmp_path, f"{line} --omit-from track_fits")
    time("recording", tmp_path, "command", [line], traits, "traits", reach=2)
